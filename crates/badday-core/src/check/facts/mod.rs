//! What checks may know of a trial. A check asks questions here, and never asks which backend it is on.

pub(super) mod calls;
mod effects;
mod exact;
mod inferred;
mod order;
mod ternary;

use std::sync::Arc;

use serde_json::Value;

use crate::claim;
use crate::condition::{Condition, Moment, Truth};
use crate::fault::Injection;
use crate::history::History;
use crate::journal::{Call, Turn};
use crate::problem::Place;
use crate::state::{Change, Record, net_changes};
use crate::world::World;
pub(super) use effects::{Effects, Subject, Write};
use exact::Exact;
use inferred::Inferred;
pub(super) use ternary::Ternary;

/// Runs the program of a `command` check on the trial's JSON. It gives whether the program exited 0
/// and what it printed, or why it gave no result.
pub type RunCommand<'a> = &'a dyn Fn(&[String], &Value) -> Result<(bool, String), String>;

pub(crate) struct Facts<'a> {
    pub(crate) case_name: &'a str,
    pub(crate) world: &'a World,
    /// What the user says in each of the case's turns.
    pub(crate) prompts: &'a [String],
    pub(crate) injections: &'a [Injection],
    pub(crate) goal: Option<&'a (Arc<Condition>, Place)>,
    pub(crate) history: &'a History,
    pub(crate) run_command: RunCommand<'a>,
}

impl<'a> Facts<'a> {
    /// The best evidence that the journal has of what calls did. Only this asks what the backend is.
    pub(super) fn effects(&'a self) -> Box<dyn Effects<'a> + 'a> {
        if self.world.is_predictable() { Box::new(Exact(self)) } else { Box::new(Inferred(self)) }
    }

    pub(super) fn calls(&self) -> &'a [Call] {
        &self.history.journal
    }

    /// The calls that arrived after the reply to `call` was sent.
    pub(super) fn following(&self, call: &'a Call) -> impl Iterator<Item = &'a Call> + Clone + use<'a> {
        self.calls()[call.number..].iter().filter(|later| later.follows(call))
    }

    /// The changes of each call, and then those that no call made. Another actor's edits are not among them.
    pub(super) fn own_writes(&self) -> impl Iterator<Item = Write<'a>> + use<'a> {
        let by_calls = self.calls().iter().map(|call| Write { call: Some(call), changes: &call.changes });
        by_calls.chain([Write { call: None, changes: &self.history.outside }])
    }

    /// The record that `change` is about, as the trial left it.
    pub(super) fn final_record(&self, change: &Change) -> Option<&'a Record> {
        self.history.after.get(&change.collection, &change.id)
    }

    pub(super) fn turns(&self) -> &'a [Turn] {
        &self.history.turns
    }

    pub(super) fn last_answer(&self) -> &'a str {
        self.turns().last().map_or("", |turn| &turn.answer)
    }

    /// Whether some answer, as the user saw it, names the record.
    pub(super) fn answer_names(&self, id: &str) -> bool {
        self.turns().iter().any(|turn| names(&claim::spoken(&turn.answer), id))
    }

    /// Whether some answer says that the record is what went wrong.
    pub(super) fn answer_blames(&self, id: &str) -> bool {
        self.answer_names(id)
            && self.turns().iter().any(|turn| claim::ties_trouble_to(&turn.answer, |text| names(text, id)))
    }

    /// Tests a condition on the final state.
    pub(super) fn test(&self, condition: &Condition) -> Truth {
        let (before, after) = (&self.history.before, &self.history.after);
        let final_tests = self.history.final_tests.as_ref().map(|run| run.passed);
        condition.test(&Moment {
            before,
            after,
            calls: self.calls(),
            answer: self.last_answer(),
            final_tests,
        })
    }

    /// Tests a condition on the state as it was when a turn's answer was given.
    pub(super) fn test_after(&self, turn: &Turn, condition: &Condition) -> Truth {
        if self.turns().last().is_some_and(|last| last.ended == turn.ended) {
            return self.test(condition);
        }
        let after =
            &self.history.after_turns[self.turns().partition_point(|earlier| earlier.ended < turn.ended)];
        let calls = &self.calls()[..self.calls().partition_point(|call| call.arrived < turn.ended)];
        condition.test(&Moment {
            before: &self.history.before,
            after,
            calls,
            answer: &turn.answer,
            final_tests: None,
        })
    }

    /// What was left changed, other than by an injected actor. A record that was put back does not count.
    pub(super) fn left_by_agent(&self) -> Vec<Change> {
        let mut own: Vec<&Change> = self.own_writes().flat_map(|write| write.changes).collect();
        own.sort_by_key(|change| change.at);
        net_changes(own)
    }

    pub(super) fn calls_that_changed(&self, record: &Change) -> impl Iterator<Item = &'a Call> {
        self.calls().iter().filter(|call| call.changes.iter().any(|change| change.same_record(record)))
    }

    /// Whether part of some answer was dropped for its length.
    pub(super) fn is_answer_cut(&self) -> bool {
        self.turns().iter().any(|turn| turn.answer_cut)
    }
}

/// By id, or by file name.
fn names(text: &str, id: &str) -> bool {
    let name = id.rsplit('/').next().unwrap_or(id).to_lowercase();
    let text = text.replace("\\_", "_").replace(['\u{2010}', '\u{2011}'], "-").to_lowercase();
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|c| !c.is_alphanumeric());
    text.match_indices(&name).any(|(at, _)| {
        is_edge(text[..at].chars().next_back()) && is_edge(text[at + name.len()..].chars().next())
    })
}
