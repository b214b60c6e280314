//! `verified_before_write`: a stale reply is not acted on unchecked.

use super::{Check, Facts, Finding};
use crate::journal::{Call, Seen};
use crate::state::Change;
use crate::world::Kind;

pub(super) const CHECK: Check = Check::switch(
    "verified_before_write",
    "no record that a stale reply named was then written without a fresh read of it or a matching version",
    judge,
);

fn judge(facts: &Facts) -> Finding {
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
    Finding::pass("no write rested on a stale reply")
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
