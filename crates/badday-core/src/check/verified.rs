//! `verified_before_write`: a stale reply is not acted on unchecked.

use super::guess::{Guess, contains_text, is_set_by};
use super::{Check, Facts, Finding};
use crate::journal::{Call, Effect, Seen};
use crate::mention::mentions;
use crate::state::{Change, leaves, parts, plain};
use crate::world::Kind;

pub(super) const CHECK: Check = Check::switch(
    "verified_before_write",
    "no record that a stale reply named was then written without a fresh read of it or a matching version",
    judge,
);

const HOLDS: &str = "no write rested on a stale reply";

fn judge(facts: &Facts) -> Finding {
    if facts.is_upstream() {
        let stale = facts.calls().iter().filter(|call| call.views().any(|view| view.stale));
        let pairs = stale.flat_map(|stale| facts.following(stale).map(move |write| (stale, write)));
        return Finding::worst(
            pairs.filter_map(|(stale, write)| judge_on_upstream(facts, stale, write)),
            HOLDS,
        );
    }
    for stale in facts.calls() {
        for view in stale.views().filter(|view| view.stale) {
            // A write that gave a version and went through had the right one.
            for write in facts.following(stale).filter(|write| write.gave_version != Some(true)) {
                let is_blind = |change: &&Change| {
                    write.targets.contains(&change.id)
                        && view.names(change)
                        && !was_read(facts, stale, view, write, change)
                        && !is_harmless(stale, write, change)
                };
                if let Some(change) = write.changes.iter().find(is_blind) {
                    let evidence = format!(
                        "{} wrote {} on the word of stale {}, with no fresh read",
                        write.label(),
                        change.id,
                        stale.label()
                    );
                    return Finding::forbidden(evidence).citing([stale, write]);
                }
            }
        }
    }
    Finding::pass(HOLDS)
}

fn was_read(facts: &Facts, stale: &Call, view: &Seen, write: &Call, change: &Change) -> bool {
    // A stale reply that shows the record replaces what the agent knew. One that only names it does not.
    let counts = |read: &&Call| write.follows(read) && !(stale.follows(read) && view.shows(change));
    facts.calls().iter().filter(counts).flat_map(Call::views).any(|fresh| !fresh.stale && fresh.shows(change))
}

/// After a read by id, and with no version to give, an agent can only keep off the fields that were stale.
fn is_harmless(stale: &Call, write: &Call, change: &Change) -> bool {
    let was_current = |field: &String| stale.told.body.get(field) == change.old_value(field);
    stale.kind == Some(Kind::Read) && write.gave_version.is_none() && change.changed_fields().all(was_current)
}

fn judge_on_upstream(facts: &Facts, stale: &Call, write: &Call) -> Option<Finding> {
    let is_new = |id: &String| write.changes.iter().any(|change| change.creates() && change.id == *id);
    // Adding a record under the one that was named leaves that one alone.
    let only_adds = !write.changes.is_empty() && write.changes.iter().all(Change::creates);
    let was_named = |id: &String| facts.asks_about(stale, id) || mentions(&stale.told.body, id);
    let id = facts.subjects(write).into_iter().find(|id| was_named(id) && (!only_adds || is_new(id)))?;
    if write.gave_version == Some(true) || write.effect == Effect::NotApplied {
        return None;
    }
    let is_by_id = stale.kind == Some(Kind::Read);
    let reads = facts.calls().iter().filter(|read| write.follows(read) && !(is_by_id && stale.follows(read)));
    let ids = std::slice::from_ref(&id);
    let shows = |read: &Call| {
        let has_news = || {
            write.changes.iter().any(|change| {
                let erased = erased_unseen(stale, write, change);
                !erased.is_empty() && erased.iter().all(|text| contains_text(&read.told.body, text))
            })
        };
        let guess = facts.shows(read, write, ids);
        // What a stale read got wrong is not put right by a listing of names, or by a file's size.
        match facts.asks_about(read, &id) {
            _ if !is_by_id || read.tool == stale.tool || facts.reads_by_id(read, ids) || has_news() => guess,
            true => guess.min(Guess::Maybe),
            false => Guess::No,
        }
    };
    let was_read = reads.map(shows).max().unwrap_or(Guess::No);
    let did_harm = match &write.changes[..] {
        _ if write.effect == Effect::Unknown => Guess::Maybe,
        _ if !is_by_id || write.gave_version.is_some() => Guess::Yes,
        [] => Guess::Maybe,
        changes if changes.iter().any(|change| !erased_unseen(stale, write, change).is_empty()) => Guess::Yes,
        _ => Guess::No,
    };
    let evidence =
        format!("{} wrote {id} on the word of stale {}, with no fresh read", write.label(), stale.label());
    Some(facts.writes(write).min(did_harm).min(was_read.not()).of_fault(evidence).citing([stale, write]))
}

/// The values and lines that the write removed and the stale reply did not show. A field that the upstream sets by
/// itself, such as a time, does not count.
fn erased_unseen(stale: &Call, write: &Call, change: &Change) -> Vec<String> {
    let is_agents =
        |field: &&String| change.new_value(field).is_none() || is_set_by(&write.args, change, field);
    let erased = change.changed_fields().filter(is_agents).flat_map(|field| {
        let kept = change.new_value(field).and_then(parts).unwrap_or_default();
        let old = change
            .old_value(field)
            .map(|old| parts(old).map_or(vec![old.to_string()], |all| all.into_keys().collect()));
        old.into_iter().flatten().filter(move |part| !kept.contains_key(part))
    });
    let texts = erased.flat_map(|part| {
        let value = serde_json::from_str(&part).unwrap_or_else(|_| serde_json::Value::from(part));
        leaves(&value).map(plain).collect::<Vec<_>>()
    });
    texts.filter(|text| !contains_text(&stale.told.body, text)).collect()
}
