//! The clauses about the records that the run made, changed and deleted.

use std::collections::{BTreeMap, BTreeSet};

use badday_core::{Call, Change, Verb, cel_literal};
use serde_json::Value;

use super::cel::{field_of, list, text};
use super::{Writer, values};
use crate::promote::world::{InferredTool, Purpose, is_status};

impl<'a> Writer<'a> {
    /// The writes to the record, if they are of tools that the state can judge.
    fn writes_to(&self, change: &Change) -> impl Iterator<Item = &(&'a Call, &'a InferredTool)> {
        let is_it = |other: &Change| (&other.collection, &other.id) == (&change.collection, &change.id);
        self.writes
            .iter()
            .filter(move |(call, tool)| tool.purpose == Purpose::Records && call.changes.iter().any(is_it))
    }

    /// The fields of the record that an argument gave, each with its tool and its last value.
    fn sent<'c>(&self, change: &'c Change) -> BTreeMap<&'c String, (&'a InferredTool, &'c Value)> {
        let fields = || change.after.iter().flat_map(|record| record.iter());
        let each = self.writes_to(change).flat_map(|(call, tool)| {
            let is_sent = move |field: &String| {
                !call.args[field].is_null()
                    && (tool.verb == Verb::Create || tool.target.as_ref() != Some(field))
            };
            fields().filter(move |(field, _)| is_sent(field)).map(|(field, value)| (field, (*tool, value)))
        });
        each.collect()
    }

    /// There are so many new records, and among them each that the run made.
    pub(super) fn new_records(&self, diff: &[Change]) -> Vec<String> {
        let mut kinds: BTreeMap<&String, BTreeMap<Vec<String>, usize>> = BTreeMap::new();
        for change in diff.iter().filter(|it| it.before.is_none() && self.writes_to(it).next().is_some()) {
            let makers = self
                .draft
                .tools
                .iter()
                .filter(|it| it.verb == Verb::Create && it.collection == change.collection);
            let tests = self.sent(change).into_iter().flat_map(|(field, (tool, value))| {
                self.settled.argument("r", field, value, tool, makers.clone().all(|it| it.is_required(field)))
            });
            let updated = |it: &Change| self.writes_to(it).any(|(_, tool)| tool.verb != Verb::Create);
            // A record that was made and then cancelled must not count for one that is to stand.
            let others = diff
                .iter()
                .filter(|it| it.before.is_none() && it.collection == change.collection && updated(it));
            let own: Vec<String> = statuses("r", change).collect();
            let not_theirs = others.flat_map(|it| statuses("r", it)).filter(|it| !own.contains(it));
            let not_theirs: BTreeSet<String> = not_theirs.map(|test| format!("!({test})")).collect();
            let tests = tests.chain(if updated(change) { own } else { Vec::from_iter(not_theirs) });
            *kinds.entry(&change.collection).or_default().entry(tests.collect()).or_default() += 1;
        }
        let each = kinds.into_iter().flat_map(|(collection, kinds)| {
            let (before, after) = (field_of("before", collection), field_of("after", collection));
            let new = match self.draft.count_records(collection) == 0 {
                true => format!("{after}.values()"),
                false => format!("{after}.values().filter(r, !(r.id in {before}))"),
            };
            let count = format!("{new}.size() == {}", kinds.values().sum::<usize>());
            let told = kinds.into_iter().filter(|(tests, _)| !tests.is_empty());
            [count].into_iter().chain(told.map(move |(tests, count)| match count {
                1 => format!("{new}.exists(r, {})", tests.join(" && ")),
                _ => format!("{new}.filter(r, {}).size() >= {count}", tests.join(" && ")),
            }))
        });
        each.collect()
    }

    pub(super) fn old_record(&self, change: &Change) -> Vec<String> {
        let Some(old) = change.before.as_ref().filter(|_| self.writes_to(change).next().is_some()) else {
            return Vec::new();
        };
        let id = text(&change.id);
        let [before, after] =
            ["before", "after"].map(|it| format!("{}[{id}]", field_of(it, &change.collection)));
        if change.after.is_none() {
            return vec![format!("!({id} in {})", field_of("after", &change.collection))];
        }
        let sent = self.sent(change).into_iter().flat_map(|(field, (tool, value))| {
            let tests = self.settled.argument(&after, field, value, tool, old.contains_key(field));
            match old.get(field) {
                _ if !tests.is_empty() || !values::is_content(field, tool) => tests,
                None => vec![format!("{} in {after}", text(field))],
                Some(was) if was == value => Vec::new(),
                Some(_) => vec![format!("{} != {}", field_of(&after, field), field_of(&before, field))],
            }
        });
        // With these in the goal, what the tool itself changes is no unrelated change of the agent's.
        let given = self.sent(change);
        let is_side_effect = |field: &&String| {
            let values = old.get(*field).zip(change.after.as_ref().and_then(|it| it.get(*field)));
            values.is_some_and(|(old, new)| old != new && !old.is_null())
                && !is_status(field)
                && !given.contains_key(field)
        };
        let side_effects = change.fields.iter().filter(is_side_effect);
        let side_effects =
            side_effects.map(|field| format!("{} != {}", field_of(&after, field), field_of(&before, field)));
        let clauses: Vec<String> = sent.chain(statuses(&after, change)).chain(side_effects).collect();
        if clauses.is_empty() { vec![format!("{after} != {before}")] } else { clauses }
    }

    /// The other records that a tool could change or delete stay as they were.
    pub(super) fn untouched(&self, diff: &[Change]) -> Vec<String> {
        let changers = self
            .draft
            .tools
            .iter()
            .filter(|it| it.purpose == Purpose::Records && it.verb.writes() && it.verb != Verb::Create);
        let each = changers.filter_map(|tool| {
            let written = diff.iter().filter(|it| it.collection == tool.collection && it.before.is_some());
            let ids: Vec<&String> = written.map(|it| &it.id).collect();
            let [before, after] = ["before", "after"].map(|it| field_of(it, &tool.collection));
            let excused = if ids.is_empty() {
                String::new()
            } else {
                format!("id in {} || ", list(ids.iter().copied()))
            };
            (self.draft.count_records(&tool.collection) > ids.len())
                .then(|| format!("{before}.all(id, {excused}id in {after} && {after}[id] == {before}[id])"))
        });
        each.collect()
    }
}

/// What tells one action on a record from another, where both take the same arguments.
fn statuses<'a>(record: &'a str, change: &'a Change) -> impl Iterator<Item = String> + 'a {
    let old = |field: &String| change.before.as_ref().and_then(|it| it.get(field));
    let fields = change.after.iter().flat_map(|it| it.iter());
    let changed = fields.filter(move |(field, value)| is_status(field) && old(field) != Some(*value));
    changed.map(move |(field, value)| {
        let test = format!("{} == {}", field_of(record, field), cel_literal(value));
        if old(field).is_some() { test } else { format!("{} in {record} && {test}", text(field)) }
    })
}
