//! Keeps out of a goal what an upstream changed by itself, such as expired sessions or other customers' orders.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;

use super::AND;
use super::value_filter::is_bookkeeping;
use crate::condition::{Condition, Moment, Truth};
use crate::history::History;
use crate::state::{Change, Record, State};
use crate::yaml;

/// A collection and an id.
type RecordKey<'a> = (&'a str, &'a str);
/// A collection, a record and a field. A new record has no id here, since each run may give it another.
type FieldKey<'a> = (&'a str, Option<&'a str>, &'a str);

/// What the calls of several runs changed, apart from all else.
pub(super) struct OwnChanges<'a> {
    histories: &'a [History],
    /// The state in which each run would have ended, had only its calls changed anything.
    pub(super) ends: Vec<State>,
    /// Whether `ends` lack something that a call did, since it cannot be told from the rest.
    pub(super) are_incomplete: bool,
}

impl<'a> OwnChanges<'a> {
    pub(super) fn of(histories: &'a [History]) -> Self {
        let contested: BTreeSet<FieldKey> = histories.iter().flat_map(contested_fields).collect();
        let mut are_incomplete = !contested.is_empty();
        let ends = histories.iter().map(|history| {
            let (by_calls, mut state) = (changes_by_calls(history), history.after.clone());
            let mut mixed: BTreeSet<RecordKey> = history.unintended().map(record_key).collect();
            mixed.extend(by_calls.keys().filter(|_| !contested.is_empty()));
            for key @ (collection, id) in mixed {
                let own = by_calls.get(&key).map_or(&[][..], Vec::as_slice);
                let record = own_record(history, key, own, &contested);
                are_incomplete |= !own.is_empty() && record.as_ref() == history.before.get(collection, id);
                if record.as_ref() != state.get(collection, id) {
                    state.replace(collection, id, record, &history.before);
                }
            }
            are_incomplete |= !history.entangled.is_empty();
            state
        });
        Self { histories, ends: ends.collect(), are_incomplete }
    }

    /// Leaves out each clause that only outside changes make false, such as a count that other people's records enter.
    pub(super) fn undisturbed(&self, clauses: &[String]) -> Vec<String> {
        let runs = || {
            self.histories.iter().zip(&self.ends).filter(|(history, _)| history.unintended().next().is_some())
        };
        let Some(all) = runs().next().and_then(|_| compile(clauses)) else { return clauses.to_vec() };
        let holds = |history: &History, after| {
            let (before, calls) = (&history.before, &history.journal);
            all.test(&Moment { before, after, calls, answer: "", final_tests: None }) == Truth::True
        };
        if runs().all(|(history, _)| holds(history, &history.after)) {
            return clauses.to_vec();
        }
        // Each test reads the whole state, and a goal may have thousands of clauses.
        match clauses.split_at(clauses.len() / 2) {
            ([], _) if runs().all(|(history, end)| holds(history, end)) => Vec::new(),
            ([], _) => clauses.to_vec(),
            (first, second) => [self.undisturbed(first), self.undisturbed(second)].concat(),
        }
    }
}

fn compile(clauses: &[String]) -> Option<Condition> {
    let node = yaml::parse("goal", json!(clauses.join(AND)).to_string().as_bytes()).ok()?;
    Condition::over_observers(&node, None).ok()
}

fn record_key(change: &Change) -> RecordKey<'_> {
    (&change.collection, &change.id)
}

fn field_key<'a>(history: &History, (collection, id): RecordKey<'a>, field: &'a str) -> FieldKey<'a> {
    (collection, history.before.get(collection, id).map(|_| id), field)
}

/// Those of each record are in order.
fn changes_by_calls(history: &History) -> BTreeMap<RecordKey<'_>, Vec<&Change>> {
    let mut all: Vec<&Change> = history.journal.iter().flat_map(|call| &call.changes).collect();
    all.sort_by_key(|change| change.at);
    let mut by_record = BTreeMap::<_, Vec<_>>::new();
    all.into_iter().for_each(|change| by_record.entry(record_key(change)).or_default().push(change));
    by_record
}

/// The fields that both a call and something else wrote, so that their last value is a matter of timing.
fn contested_fields(history: &History) -> Vec<FieldKey<'_>> {
    let by_calls = changes_by_calls(history);
    let updates = history.unintended().filter(|change| !change.creates() && !change.deletes());
    let fields = updates.flat_map(|change| change.changed_fields().map(|field| (record_key(change), field)));
    let contested = fields.filter(|(_, field)| !is_bookkeeping(field)).filter(|(record, field)| {
        by_calls.get(record).into_iter().flatten().any(|own| own.old_value(field) != own.new_value(field))
    });
    contested.map(|(record, field)| field_key(history, record, field)).collect()
}

/// The record as it was at the start, with what the calls then did to it.
fn own_record(
    history: &History,
    key: RecordKey,
    own: &[&Change],
    contested: &BTreeSet<FieldKey>,
) -> Option<Record> {
    let mut record = history.before.get(key.0, key.1).cloned();
    for change in own {
        if change.creates() || change.deletes() {
            record.clone_from(&change.after);
        }
        let Some(fields) = record.as_mut().map(Arc::make_mut) else { continue };
        for field in change.changed_fields() {
            let is_contested = contested.contains(&field_key(history, key, field));
            match change.new_value(field) {
                _ if is_contested && !change.creates() => None,
                Some(value) if !is_contested => fields.insert(field.clone(), value.clone()),
                _ => fields.shift_remove(field),
            };
        }
    }
    record
}
