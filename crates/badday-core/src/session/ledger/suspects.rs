//! Tells which of several writes made a change, by what each one asked for and was answered.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::write::Write;
use crate::session::answer::Answer;
use crate::state::{Change, Fields, number_in};

/// Fields that any write to a record moves.
static BOOKKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i-u:version|revision|etag|updated|modified|timestamp)|(_at|At)$").expect("valid")
});

/// A write that may have made the changes of one reading.
#[derive(Clone, Copy)]
pub(super) struct Suspect<'a> {
    /// Its place in the ledger.
    pub(super) index: usize,
    pub(super) write: &'a Write,
    /// Whether it came since the last reading, and was not queued.
    pub(super) is_direct: bool,
    /// Whether it is queued, and its changes are still expected.
    pub(super) is_awaited: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Write(usize),
    Nobody,
    /// It was one of the suspects, or several.
    Unclear,
}

/// The steps of the change, in order, each with its owner. `suspects` are in the order in which they would have acted.
pub(super) fn share_out(change: Change, suspects: &[Suspect]) -> Vec<(Owner, Change)> {
    let named = |it: &Suspect| it.write.names(&change);
    let close = |it: &Suspect| it.write.closeness(&change) > 0;
    // A write that is over can still have its record appear, but later edits of that are another's.
    let may_act = |it: &Suspect| {
        it.is_direct || it.write.answer == Answer::Queued || it.write.may_commit_later || change.creates()
    };
    let mut related: Vec<Suspect> = suspects.iter().copied().filter(|it| may_act(it) && close(it)).collect();
    narrow(&mut related, |it| it.write.answer != Answer::Refused);
    if !change.creates() {
        narrow(&mut related, named);
    }
    if change.deletes() {
        narrow(&mut related, |it| it.write.deletes);
    }
    let owner = match &related[..] {
        [] => owner_of_unrelated(&change, suspects),
        [only] => Owner::Write(only.index),
        _ if change.creates() => {
            let fit = |it: &&Suspect| {
                let Suspect { write, .. } = it;
                let by_reply = (!write.reply_names(&change), Reverse(write.closeness(&change)));
                (by_reply, write.count_like(&change), write.count_of_values(), rank(it))
            };
            related.iter().min_by_key(fit).map_or(Owner::Unclear, |it| Owner::Write(it.index))
        }
        _ if change.deletes() => first_of_equals(&change, &related),
        _ => return by_field(&change, &related),
    };
    vec![(owner, change)]
}

/// Keeps those that are `wanted`, if there are any.
fn narrow(suspects: &mut Vec<Suspect>, wanted: impl Fn(&Suspect) -> bool) {
    if suspects.iter().any(&wanted) {
        suspects.retain(wanted);
    }
}

/// Lower for a write that is more surely the cause, and then for an older one.
fn rank(suspect: &Suspect) -> (u8, usize) {
    let sureness = match suspect {
        Suspect { is_direct: true, write, .. } if write.answer == Answer::Done => 0,
        Suspect { is_awaited: true, .. } => 1,
        Suspect { is_direct: true, .. } => 2,
        _ => 3,
    };
    (sureness, suspect.index)
}

fn owner_of_unrelated(change: &Change, suspects: &[Suspect]) -> Owner {
    let mut direct: Vec<Suspect> = suspects.iter().copied().filter(|it| it.is_direct).collect();
    narrow(&mut direct, |it| it.write.answer != Answer::Refused);
    let awaited =
        suspects.iter().filter(|it| it.is_awaited).min_by_key(|it| (it.write.count_like(change), it.index));
    match (&direct[..], awaited) {
        ([only], _) | ([], Some(only)) => Owner::Write(only.index),
        ([], None) => Owner::Nobody,
        _ => Owner::Unclear,
    }
}

/// For a change that any of them would have made alone, so that it is the first that did.
fn first_of_equals(change: &Change, related: &[Suspect]) -> Owner {
    let mut direct = related.iter().filter(|it| it.is_direct).map(|it| it.write);
    let are_equal = direct.next().is_none_or(|first| direct.all(|other| other.asks_the_same_as(first)));
    let first = related.iter().min_by_key(|it| (it.write.count_like(change), rank(it)));
    first.filter(|_| are_equal).map_or(Owner::Unclear, |it| Owner::Write(it.index))
}

/// Several writes were about one record.
fn by_field(change: &Change, related: &[Suspect]) -> Vec<(Owner, Change)> {
    let (bookkeeping, fields): (Vec<_>, Vec<_>) =
        change.changed_fields().partition(|it| BOOKKEEPING.is_match(it));
    let mut edits: Vec<(Owner, &String, Option<Value>)> = Vec::new();
    for field in fields {
        let steps = steps_of_field(change, field, related);
        edits.extend(steps.into_iter().map(|(owner, value)| (owner, field, value)));
    }
    let place =
        |owner: Owner| related.iter().position(|it| Owner::Write(it.index) == owner).unwrap_or(usize::MAX);
    edits.sort_by_key(|(owner, ..)| place(*owner));
    let last = edits.last().map_or(Owner::Write(related[related.len() - 1].index), |(owner, ..)| *owner);
    edits.extend(bookkeeping.into_iter().map(|field| (last, field, change.new_value(field).cloned())));

    let mut before = change.before.clone();
    let steps = edits.chunk_by(|a, b| a.0 == b.0).map(|edits| {
        let mut record: Fields = before.as_deref().cloned().unwrap_or_default();
        for (_, field, value) in edits {
            match value {
                Some(value) => record.insert((*field).clone(), value.clone()),
                None => record.shift_remove(*field),
            };
        }
        let after = Some(Arc::new(record));
        (
            edits[0].0,
            Change { before: std::mem::replace(&mut before, after.clone()), after, ..change.clone() },
        )
    });
    steps.collect()
}

/// Each value that the field had, with whose it is.
fn steps_of_field(change: &Change, field: &str, related: &[Suspect]) -> Vec<(Owner, Option<Value>)> {
    let (old, new) = (change.old_value(field), change.new_value(field));
    if let Some(steps) = old.zip(new).and_then(|(old, new)| steps_of_amount(change, old, new, related)) {
        return steps;
    }
    let adds_up = match (old, new) {
        (Some(Value::Array(old)), Some(Value::Array(new))) => new.len() > old.len() + 1,
        (Some(Value::String(old)), Some(Value::String(new))) => new.contains(old),
        (_, new) => new.is_some_and(Value::is_number),
    };
    // A list can be made of values that were given one at a time.
    let is_set = |it: &&Suspect| new.is_some_and(|new| it.write.gave(new) && !(adds_up && new.is_array()));
    let setter = related.iter().filter(is_set).min_by_key(|it| rank(it));
    let owner = match (setter, &related.iter().filter(|it| it.is_direct).collect::<Vec<_>>()[..]) {
        (Some(only), _) | (None, &[only]) => Owner::Write(only.index),
        _ if adds_up => Owner::Unclear,
        _ => first_of_equals(change, related),
    };
    vec![(owner, new.cloned())]
}

/// Where an amount moved by the sum of one argument of the first so many writes.
fn steps_of_amount(
    change: &Change,
    old: &Value,
    new: &Value,
    related: &[Suspect],
) -> Option<Vec<(Owner, Option<Value>)>> {
    let (start, end) = (old.as_f64()?, number_in(new)?);
    let waiting: Vec<&Suspect> = related.iter().filter(|it| it.write.count_like(change) == 0).collect();
    let names: BTreeSet<&String> = waiting.iter().flat_map(|it| it.write.amounts.keys()).collect();
    names.into_iter().find_map(|name| {
        [1.0, -1.0].into_iter().find_map(|sign| {
            let (mut total, mut steps) = (start, Vec::new());
            for (suspect, amount) in waiting.iter().filter_map(|it| Some((it, it.write.amounts.get(name)?))) {
                total += sign * amount;
                if (total - end).abs() <= 1e-9 * end.abs().max(1.0) {
                    steps.push((Owner::Write(suspect.index), Some(new.clone())));
                    return Some(steps);
                }
                let is_whole = !new.is_f64() && total.fract() == 0.0;
                let value = if is_whole { Value::from(total as i64) } else { Value::from(total) };
                steps.push((Owner::Write(suspect.index), Some(value)));
            }
            None
        })
    })
}
