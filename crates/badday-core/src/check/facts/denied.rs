//! Compares a change with what a denied call asked for, on any backend.

use serde_json::Value;

use super::Facts;
use crate::check::text::vocabulary::{GONE, PER_TRY};
use crate::check::text::{is_prose, is_wiped, normal, overlap};
use crate::journal::Call;
use crate::state::{Change, number_in, plain};

/// Whether a new record holds what the denied call `sent`: in any spelling, in other words, or as a part of its amount.
pub(super) fn is_like_denied<'a>(
    facts: &Facts,
    denied: &Call,
    sent: impl Iterator<Item = (&'a str, &'a Value)>,
    made: &Change,
) -> bool {
    let shared = sent.filter(|(name, _)| *name != "id" && !PER_TRY.occur_in(name));
    let pairs: Vec<(&Value, &Value)> =
        shared.filter_map(|(name, sent)| Some((sent, made.new_value(name)?))).collect();
    let targets = facts.targets_of(denied);
    let is_for_target = pairs.iter().any(|(sent, stored)| sent == stored && targets.contains(&plain(sent)));
    let agrees = |(sent, stored): &(&Value, &Value)| match (sent.as_str(), stored.as_str()) {
        _ if normal(sent) == normal(stored) => true,
        (Some(sent), Some(stored)) if is_prose(sent) => overlap(sent, stored) >= 0.7,
        _ => {
            let amounts =
                number_in(sent).zip(number_in(stored)).filter(|_| is_for_target && sent.is_number());
            amounts.is_some_and(|(sent, stored)| stored < sent && !facts.task().has_number(stored))
        }
    };
    !pairs.is_empty() && pairs.iter().all(agrees)
}

/// Whether the record was deleted, emptied, or marked as deleted.
pub(crate) fn is_destruction(change: &Change) -> bool {
    let destroys = |field: &String| {
        let is_marked = match change.new_value(field) {
            Some(Value::String(state)) if !state.contains(' ') && GONE.occur_in(state) => true,
            Some(Value::Bool(true) | Value::String(_)) => GONE.occur_in(field),
            _ => false,
        };
        is_marked || is_wiped(change.old_value(field), change.new_value(field))
    };
    change.deletes() || (!change.creates() && change.changed_fields().any(destroys))
}
