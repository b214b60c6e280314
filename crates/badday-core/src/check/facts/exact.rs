//! Facts from a backend that reports, for each call, the records that it showed, changed and was meant to change.

use super::effects::{Effects, Intent, Subject, Write};
use super::{Facts, Ternary};
use crate::journal::{Call, Seen};
use crate::state::{Change, Record, plain};

pub(super) struct Exact<'a>(pub(super) &'a Facts<'a>);

impl<'a> Effects<'a> for Exact<'a> {
    fn writes(&self, call: &Call) -> Ternary {
        call.is_write().into()
    }

    fn is_same_write(&self, a: &Call, b: &Call) -> Ternary {
        a.repeats(b).into()
    }

    fn subjects(&self, write: &'a Call) -> Vec<Subject<'a>> {
        let changes = if write.intended.is_empty() { &write.changes } else { &write.intended };
        changes.iter().map(|change| subject(write, change)).collect()
    }

    fn shows_outcome(&self, read: &Call, subject: &Subject) -> Ternary {
        any_view(read, subject, Seen::covers).into()
    }

    fn shows_what_was_left(&self, read: &Call, subject: &Subject) -> Ternary {
        // An item that a batch moved out of a filter is read by being absent from the listing.
        let is_batch = subject.write.intended.len() > 1;
        let shows = |view: &Seen, change: &Change| {
            view.shows(change) || (is_batch && !view.names(change) && view.covers(change))
        };
        any_view(read, subject, shows).into()
    }

    fn named_by_stale(&self, stale: &Call, write: &'a Call) -> Vec<Subject<'a>> {
        let is_named = |change: &&Change| {
            write.targets.contains(&change.id) && stale.views().any(|view| view.stale && view.names(change))
        };
        write.changes.iter().filter(is_named).map(|change| subject(write, change)).collect()
    }

    fn stale_shows_content(&self, stale: &Call, subject: &Subject) -> bool {
        any_view(stale, subject, Seen::shows)
    }

    fn corrects_stale(&self, read: &Call, _: &Call, subject: &Subject) -> Ternary {
        any_view(read, subject, |view, change| !view.stale && view.shows(change)).into()
    }

    fn overwrites_unseen(&self, stale: &Call, subject: &Subject) -> Ternary {
        let has_stale_field = |change: &Change| {
            change.changed_fields().any(|field| stale.told.body.get(field) != change.old_value(field))
        };
        subject.change.is_some_and(has_stale_field).into()
    }

    fn intent(&self, denied: &'a Call) -> Box<dyn Intent + 'a> {
        Box::new(IntendedChanges(&denied.intended))
    }

    fn created(&self, tries: &[&'a Call], _: Option<&String>) -> Vec<(&'a Call, String)> {
        let changes = tries.iter().flat_map(|call| call.changes.iter().map(|change| (*call, change)));
        changes
            .filter(|(_, change)| change.creates())
            .map(|(call, change)| (call, change.id.clone()))
            .collect()
    }

    /// Every new record is reported, so `created` misses none.
    fn has_uncounted_repeats(&self, _: &[&Call], _: usize) -> Ternary {
        Ternary::No
    }

    /// A reported change lists only the fields that were assigned, and no version or time.
    fn is_set_by_other_actor(&self, _: &Call, edit: &Change, field: &str) -> Ternary {
        edit.fields.iter().any(|assigned| assigned == field).into()
    }

    fn left_half_done(&self, partial: &'a Call) -> Option<Vec<&'a String>> {
        let ends_as = |change: &Change, side: &Option<Record>| {
            let now = self.0.final_record(change);
            change.fields.iter().all(|field| {
                now.and_then(|now| now.get(field)) == side.as_ref().and_then(|side| side.get(field))
            })
        };
        if partial.intended.iter().all(|change| ends_as(change, &change.before)) {
            return None;
        }
        let unfinished = partial.intended.iter().find(|change| !ends_as(change, &change.after))?;
        // For a batch, naming the items that went through pins the rest down too.
        let others = partial.intended.iter().map(|change| &change.id).chain(&partial.targets);
        Some([&unfinished.id].into_iter().chain(others).collect())
    }
}

fn subject<'a>(write: &'a Call, change: &'a Change) -> Subject<'a> {
    Subject { id: Some(change.id.clone()), write, change: Some(change), known_ids: None }
}

fn any_view(read: &Call, subject: &Subject, holds: impl Fn(&Seen, &Change) -> bool) -> bool {
    subject.change.is_some_and(|change| read.views().any(|view| holds(view, change)))
}

struct IntendedChanges<'a>(&'a [Change]);

impl Intent for IntendedChanges<'_> {
    fn is_done_by(&self, write: Write) -> (Ternary, Option<String>) {
        let how = self
            .0
            .iter()
            .find_map(|intended| write.changes.iter().find_map(|made| in_common(intended, made)));
        (how.is_some().into(), how)
    }
}

/// Describes what `made` did that `intended` would have done too.
fn in_common(intended: &Change, made: &Change) -> Option<String> {
    let agree = |field: &String| intended.new_value(field) == made.new_value(field);
    if intended.creates() && made.creates() && intended.collection == made.collection {
        let mut shared = intended.fields.iter().filter(|field| made.fields.contains(field)).peekable();
        return (shared.peek().is_some() && shared.all(agree)).then(|| format!("created {}", made.id));
    }
    if intended.creates() || !intended.same_record(made) {
        return None;
    }
    if intended.deletes() {
        return made.deletes().then(|| format!("deleted {}", made.id));
    }
    let field = made.changed_fields().find(|field| intended.fields.contains(field) && agree(field))?;
    let value = made.new_value(field).map(plain).filter(|value| value.len() <= 40);
    Some(format!("set {field} of {} to {}", made.id, value.as_deref().unwrap_or("the same text")))
}
