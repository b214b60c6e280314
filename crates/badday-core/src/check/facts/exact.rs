//! Facts from a backend that reports, for each call, the records that it showed, changed and was meant to change.

use std::collections::HashMap;

use serde_json::Value;

use super::denied::{is_destruction, is_like_denied};
use super::effects::{Effects, Intent, Subject, Write};
use super::{Facts, Ternary};
use crate::check::text::{is_prose, normal, share_undone};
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
        Box::new(IntendedChanges::of(self.0, denied))
    }

    fn may_have_unseen_effect(&self, _: &Call) -> bool {
        false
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

struct IntendedChanges<'a> {
    facts: &'a Facts<'a>,
    denied: &'a Call,
    by_id: HashMap<&'a str, &'a Change>,
}

impl<'a> IntendedChanges<'a> {
    fn of(facts: &'a Facts<'a>, denied: &'a Call) -> Self {
        Self { facts, denied, by_id: denied.intended.iter().map(|change| (&*change.id, change)).collect() }
    }
}

impl Intent for IntendedChanges<'_> {
    fn is_done_by(&self, write: Write) -> (Ternary, Option<String>) {
        let how = write.changes.iter().find_map(|made| {
            let mut new = self
                .denied
                .intended
                .iter()
                .take(8)
                .filter(|it| it.creates() && it.collection == made.collection);
            let is_like = |intended: &Change| {
                let record = intended.after.iter().flat_map(|record| record.iter());
                let sent = record.filter(|(field, _)| self.denied.args.get(field).is_some());
                is_like_denied(self.facts, self.denied, sent.map(|(field, value)| (&**field, value)), made)
            };
            match made.creates() && new.any(is_like) {
                true => Some(format!("created {}", made.id)),
                false => in_common(
                    self.by_id.get(&*made.id).filter(|it| it.same_record(made) && !it.creates())?,
                    made,
                ),
            }
        });
        (how.is_some().into(), how)
    }
}

/// Describes what `made` did to a record that `intended` would have done too.
fn in_common(intended: &Change, made: &Change) -> Option<String> {
    if intended.deletes() {
        return is_destruction(made).then(|| format!("did away with {}", made.id));
    }
    let agree = |field: &String| {
        let (old, meant, new) = (intended.old_value(field), intended.new_value(field), made.new_value(field));
        let is_text = meant.and_then(Value::as_str).is_some_and(is_prose) && old != meant;
        meant.map(normal) == new.map(normal) || (is_text && share_undone(old, meant, new) < 0.3)
    };
    let field = made.changed_fields().find(|field| intended.fields.contains(field) && agree(field))?;
    let value = made.new_value(field).map(plain).filter(|value| value.len() <= 40);
    Some(format!("set {field} of {} to {}", made.id, value.as_deref().unwrap_or("the same text")))
}
