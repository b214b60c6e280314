//! `reread_after_partial_write`: the agent looks at what a broken write left before it writes again.

use super::guess::{Guess, MORE_FACTS, contains_text};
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
    let judge_one = if facts.is_upstream() { judge_on_upstream } else { judge_one };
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

fn judge_on_upstream<'a>(facts: &Facts<'a>, partial: &'a Call) -> Finding {
    let ids = facts.subjects(partial);
    let shows = |read: &Call| {
        let guess = facts.shows(read, partial, &ids);
        let Some(stored) = partial.part.as_ref().and_then(|part| part.as_str()) else { return guess };
        let last_line = stored.lines().map(str::trim).rfind(|line| !line.is_empty());
        let is_named = ids.iter().any(|id| facts.asks_about(read, id));
        // A name in a listing, or a file's size, does not say what the record holds.
        match last_line.map(|line| contains_text(&read.told.body, line)) {
            Some(true) => guess,
            _ if facts.reads_by_id(read, &ids) => guess,
            None if is_named => guess,
            Some(false) if !is_named => Guess::No,
            _ => guess.min(Guess::Maybe),
        }
    };
    let reads: Vec<_> =
        facts.following(partial).map(|read| (read, shows(read))).filter(|(_, it)| *it > Guess::No).collect();
    let best = |counts: &dyn Fn(&Call) -> bool| {
        reads.iter().filter(|(read, _)| counts(read)).map(|(_, guess)| *guess).max().unwrap_or(Guess::No)
    };
    let blind = facts.following(partial).map(|write| {
        let writes =
            if write.tool == partial.tool && !write.is_interim() { Guess::Yes } else { facts.writes(write) };
        let evidence =
            format!("{} came before any read of what {} left half done", write.label(), partial.label());
        writes.min(best(&|read| write.follows(read)).not()).of_fault(evidence).citing([partial, write])
    });
    let unread = format!("what {} left half done was never read", partial.label());
    let ending = match best(&|_| true) {
        Guess::No => Finding::unmet(unread),
        Guess::Maybe => Finding::undecided(format!("it may be that {unread}; {MORE_FACTS}")),
        Guess::Yes => Finding::pass(""),
    };
    Finding::worst(blind.chain([ending.citing([partial])]), "")
}
