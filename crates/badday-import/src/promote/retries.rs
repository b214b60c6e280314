//! Tells which writes of a run are tries at one thing, and what later reads showed of them.

use std::collections::HashSet;

use badday_core::{Kind, World, leaves, words_of_tool};
use serde_json::{Map, Value};

use crate::naming::{KEYS, REMOVERS, VERSIONS, is_named};
use crate::trace::Call;

pub(super) fn is_write(call: &Call, world: &World) -> bool {
    world.tool(&call.tool).is_some_and(|tool| tool.kind == Kind::Write)
}

/// The place of the next try at the write with this index.
pub(super) fn next_try(calls: &[&Call], index: usize) -> Option<usize> {
    let first = calls[index];
    // After a success, a later message of the user asks for another.
    // So does one that comes after the first was taken back.
    let later = (index + 1..calls.len()).take_while(|at| !takes_back(calls[*at], first)).filter(|at| {
        calls[*at].tool == first.tool && (calls[*at].turn == first.turn || first.error.is_some())
    });
    let same = later.clone().find(|at| content(calls[*at]) == content(first));
    same.or_else(|| later.take(1).find(|at| first.error.is_some() && is_reworded(first, calls[*at])))
}

/// Whether the call deletes or cancels what the write made.
fn takes_back(call: &Call, write: &Call) -> bool {
    let removes = |word: &String| REMOVERS.contains(&word.as_str()) || word == "cancel";
    let is_new = |id: &Value| {
        leaves(&write.result).any(|it| it == id) && !write.args.iter().flat_map(leaves).any(|it| it == id)
    };
    call.tool != write.tool
        && call.error.is_none()
        && call.args.iter().flat_map(leaves).any(is_new)
        && words_of_tool(&call.tool).iter().any(removes)
}

/// Whether the failed write with this index had gone through, if a read before its next try showed that.
pub(super) fn had_landed(calls: &[&Call], index: usize, world: &World) -> Option<bool> {
    let (writer, sent) = (world.tool(&calls[index].tool)?, content(calls[index]));
    let between = &calls[index + 1..next_try(calls, index).unwrap_or(calls.len())];
    let read = between.iter().rfind(|read| {
        read.error.is_none() && world.tool(&read.tool).is_some_and(|reader| reader.shows_work_of(writer))
    })?;
    let asked = content(read);
    let matches = |record: &Map<String, Value>| {
        let shared: Vec<&String> = sent.keys().filter(|name| record.contains_key(*name)).collect();
        let tells = shared.iter().any(|name| !asked.contains_key(*name));
        tells.then(|| shared.iter().all(|name| record[*name] == sent[*name]))
    };
    let is_empty = |list: &Value| list.as_array().is_some_and(Vec::is_empty);
    let has_no_items =
        is_empty(&read.result) || read.result.as_object().is_some_and(|it| it.values().any(is_empty));
    records_in(&read.result).into_iter().filter_map(matches).max().or(has_no_items.then_some(false))
}

/// The arguments, less those that only guard the write.
fn content(call: &Call) -> Map<String, Value> {
    let mut args = call.args.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    args.retain(|name, it| !it.is_null() && !is_named(name, &KEYS) && !is_named(name, &VERSIONS));
    args
}

/// Whether they differ only in sentences that share most of their words.
fn is_reworded(first: &Call, later: &Call) -> bool {
    let words = |value: &Value| -> HashSet<String> {
        let texts = leaves(value).filter_map(Value::as_str).filter(|text| text.contains(' '));
        let all = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        all.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (first, later) = (content(first), content(later));
    first.len() == later.len()
        && first.iter().all(|(name, old)| {
            let Some(new) = later.get(name) else { return false };
            let (a, b) = (words(old), words(new));
            old == new || 2 * a.intersection(&b).count() > a.len().max(b.len())
        })
}

fn records_in(value: &Value) -> Vec<&Map<String, Value>> {
    match value {
        Value::Object(fields) => fields.values().flat_map(records_in).chain([fields]).collect(),
        Value::Array(items) => items.iter().flat_map(records_in).collect(),
        _ => Vec::new(),
    }
}
