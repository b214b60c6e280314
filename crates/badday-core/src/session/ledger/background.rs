//! What an upstream changes by itself, such as a clock or a log. It is learnt from readings with no write between them.

use std::collections::HashMap;
use std::sync::Arc;

use super::write::Write;
use crate::state::Change;

#[derive(Default)]
pub(super) struct Background {
    sightings: HashMap<Movement, Sightings>,
    /// How many writes were queued in the whole trial.
    pub(super) queued_writes: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Movement {
    Additions { collection: String },
    Deletions { collection: String },
    Field { collection: String, id: String, field: String },
}

#[derive(Default)]
struct Sightings {
    readings: usize,
    latest_reading: usize,
    /// Whether no queued write could have been behind one of them.
    is_certain: bool,
}

impl Background {
    /// `reading` is a number that no other reading has.
    pub(super) fn saw(&mut self, change: &Change, reading: usize, is_certain: bool) {
        let movements = match Movement::of_whole(change) {
            Some(movement) => vec![movement],
            None => change.changed_fields().map(|field| Movement::of_field(change, field)).collect(),
        };
        for movement in movements {
            let sightings = self.sightings.entry(movement).or_default();
            sightings.readings += usize::from(sightings.latest_reading != reading);
            (sightings.latest_reading, sightings.is_certain) = (reading, sightings.is_certain || is_certain);
        }
    }

    /// The write's own part of a change that was seen around it, and then the background's.
    pub(super) fn split(&self, change: Change, write: &Write) -> (Option<Change>, Option<Change>) {
        if self.sightings.is_empty() || write.names(&change) {
            return (Some(change), None);
        }
        if let Some(movement) = Movement::of_whole(&change) {
            let is_own = write.closeness(&change) > 0 || (change.deletes() && write.deletes);
            return if is_own || !self.has(&movement) { (Some(change), None) } else { (None, Some(change)) };
        }
        let (restless, own): (Vec<&String>, Vec<_>) = change.changed_fields().partition(|field| {
            self.has(&Movement::of_field(&change, field))
                && !change.new_value(field).is_some_and(|value| write.gave(value))
        });
        if restless.is_empty() || own.is_empty() {
            return if restless.is_empty() { (Some(change), None) } else { (None, Some(change)) };
        }
        let mut between = change.after.as_deref().cloned().unwrap_or_default();
        for field in restless {
            match change.old_value(field) {
                Some(old) => between.insert(field.clone(), old.clone()),
                None => between.shift_remove(field),
            };
        }
        let between = Some(Arc::new(between));
        (
            Some(Change { after: between.clone(), ..change.clone() }),
            Some(Change { before: between, ..change }),
        )
    }

    fn has(&self, movement: &Movement) -> bool {
        self.sightings.get(movement).is_some_and(|it| it.is_certain || it.readings > self.queued_writes)
    }
}

impl Movement {
    fn of_whole(change: &Change) -> Option<Self> {
        let collection = change.collection.clone();
        match (&change.before, &change.after) {
            (None, _) => Some(Self::Additions { collection }),
            (_, None) => Some(Self::Deletions { collection }),
            _ => None,
        }
    }

    fn of_field(change: &Change, field: &str) -> Self {
        Self::Field { collection: change.collection.clone(), id: change.id.clone(), field: field.to_owned() }
    }
}
