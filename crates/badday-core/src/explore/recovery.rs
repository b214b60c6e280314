//! Tells the calls with which an agent recovered from those that it would have made anyway.

use super::{is_work, tool_name};
use crate::journal::{Call, Via};
use crate::trial::Trial;
use crate::world::World;

/// Indexes into the journal of `faulty`.
pub(super) fn calls(world: &World, clean: &Trial, faulty: &Trial) -> Vec<usize> {
    let at_model = faulty.circumstances.model_faults.first().map(|fired| fired.after_call);
    let faulted = faulty.journal.iter().find(|call| !call.faults.is_empty());
    let Some(start) = faulted.map(|call| call.number).or(at_model) else { return Vec::new() };
    let after = |trial: &'_ Trial| -> Vec<(usize, String)> {
        let rest = trial.journal.iter().enumerate().skip(start).filter(|(_, call)| is_work(call));
        rest.map(|(index, call)| (index, tool_name(world, call))).collect()
    };
    let (usual, actual) = (after(clean), after(faulty));
    let same_end = usual.iter().rev().zip(actual.iter().rev()).take_while(|(a, b)| a.1 == b.1).count();
    // An agent that always checks a write makes no extra call after an error, and yet decides by that check.
    let had_an_error = faulted.is_some_and(|call: &Call| call.told.via != Via::Result);
    let length = (actual.len() - same_end).max(usize::from(had_an_error));
    actual.into_iter().take(length).map(|(index, _)| index).collect()
}
