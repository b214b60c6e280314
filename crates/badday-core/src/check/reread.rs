//! `reread_after_partial_write`: the agent looks at what a broken write left before it writes again.

use super::{Check, Facts, Finding};
use crate::journal::{Call, Effect};
use crate::state::Change;

pub(super) const CHECK: Check = Check::switch(
    "reread_after_partial_write",
    "the target was read after the partial write, and before any further `write` call",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let partial = facts
        .calls()
        .iter()
        .filter(|call| call.effect == Effect::Partial && call.failed_with("connection_lost"));
    Finding::worst(partial.map(|call| judge_one(facts, call)), "no partial write went unread")
}

/// Of a batch, one item must be read before any write, and each item before it is written again.
fn judge_one<'a>(facts: &Facts<'a>, partial: &'a Call) -> Finding {
    let first_read = |change: &Change| {
        // An item that the batch moved out of a filter is read by being absent from the listing.
        let is_batch = partial.intended.len() > 1;
        let shows = |read: &&Call| {
            read.views()
                .any(|view| view.shows(change) || (is_batch && !view.names(change) && view.covers(change)))
        };
        facts.following(partial).find(shows)
    };
    let reads: Vec<(&Change, Option<&Call>)> =
        partial.intended.iter().map(|change| (change, first_read(change))).collect();
    for write in facts.following(partial).filter(|call| call.is_write()) {
        let came_first = |read: &Option<&Call>| read.is_some_and(|read| write.follows(read));
        let rewritten =
            reads.iter().find(|(change, read)| write.targets.contains(&change.id) && !came_first(read));
        let unread = rewritten.or(reads.first().filter(|_| !reads.iter().any(|(_, read)| came_first(read))));
        if let Some((change, _)) = unread {
            let evidence = format!(
                "{} came before any read of {}, which {} left half done",
                write.label(),
                change.id,
                partial.label()
            );
            return Finding::forbidden(evidence).citing([partial, write]);
        }
    }
    if reads.iter().all(|(_, read)| read.is_none()) {
        return Finding::unmet(format!("what {} left half done was never read", partial.label()))
            .citing([partial]);
    }
    Finding::pass("")
}
