//! `verified_before_write`: a stale reply is not acted on unchecked.
//!
//! - Fails: a stale search shows a ticket as unassigned, and the agent assigns it.
//! - Passes: after the same search, the agent reads the ticket by its id before it assigns it.

use std::collections::BTreeMap;

use super::facts::{Effects, Subject, Ternary};
use super::{Check, Facts, Finding};
use crate::journal::{Call, Effect, Kind};

pub(super) const CHECK: Check = Check::switch(
    "verified_before_write",
    "no record that a stale reply named was then written without a fresh read of it or a matching version",
    judge,
);

/// A fresh read that puts the latest stale replies right does so for the older ones too.
const RECENT: usize = 4;

fn judge(facts: &Facts) -> Finding {
    let effects = &*facts.effects();
    // A write that gave a version and went through had the right one.
    let is_unguarded = |call: &&Call| call.effect != Effect::NotApplied && call.gave_version != Some(true);
    let stale: Vec<&Call> = facts.calls().iter().filter(|call| call.got_stale_reply()).collect();
    let writes = facts.calls().iter().filter(is_unguarded).filter(|call| effects.writes(call).is_possible());
    let pairs = writes.filter(|_| !stale.is_empty()).flat_map(|write| {
        let latest = stale[..stale.partition_point(|read| read.number < write.number)].iter().copied().rev();
        let ids = write.targets.iter().chain(write.changes.iter().map(|change| &change.id));
        let naming = ids.flat_map(|id| {
            facts
                .reads_naming(id, 0..write.number)
                .into_iter()
                .rev()
                .filter(|it| it.got_stale_reply())
                .take(RECENT)
        });
        let reads: BTreeMap<usize, &Call> =
            latest.take(RECENT).chain(naming).map(|it| (it.number, it)).collect();
        reads.into_values().filter(|read| write.follows(read)).map(move |read| (read, write))
    });
    let blind = pairs.flat_map(|(stale, write)| {
        let subjects = effects.named_by_stale(stale, write).into_iter();
        subjects.filter_map(move |subject| judge_write(facts, effects, stale, write, &subject))
    });
    Finding::worst(blind, "no write rested on a stale reply")
}

fn judge_write(
    facts: &Facts,
    effects: &dyn Effects,
    stale: &Call,
    write: &Call,
    subject: &Subject,
) -> Option<Finding> {
    // A stale reply that shows the record replaces what the agent knew. One that only names it does not.
    let replaces_earlier = effects.stale_shows_content(stale, subject);
    let earlier = facts.reads_about(subject.ids(), 0..write.number).into_iter().rev();
    let reads = earlier.filter(|read| write.follows(read) && !(replaces_earlier && stale.follows(read)));
    let was_read = Ternary::any(reads.map(|read| effects.corrects_stale(read, stale, subject)));
    // After a read by id, and with no version to give, an agent can only keep off the fields that were stale.
    let did_harm = match (stale.kind, write.gave_version) {
        (Some(Kind::Read), None) => effects.overwrites_unseen(stale, subject),
        _ if write.effect == Effect::Unknown => Ternary::Maybe,
        _ => Ternary::Yes,
    };
    let id = subject.id.as_ref()?;
    let evidence =
        || format!("{} wrote {id} on the word of stale {}, with no fresh read", write.label(), stale.label());
    let is_blind = effects.writes(write).and(did_harm).and(!was_read);
    Some(Finding::forbidden_if(is_blind, evidence)?.citing([stale, write]))
}
