//! Traces the values in an observed change back to arguments and replies.

use serde_json::Value;

use crate::journal::Call;
use crate::state::{Change, leaves, parts, plain};

/// Whether some text inside `value` contains `part`.
pub(super) fn contains_text(value: &Value, part: &str) -> bool {
    leaves(value).any(|leaf| plain(leaf).contains(part))
}

/// Whether what the change put in the field came from these arguments, and not from the upstream itself.
pub(super) fn is_set_by(args: &Value, change: &Change, field: &str) -> bool {
    fn is_given(args: &Value, field: &str, new: &Value) -> bool {
        match args {
            Value::Object(all) => all
                .iter()
                .any(|(name, it)| (name == field && plain(it) == plain(new)) || is_given(it, field, new)),
            Value::Array(items) => items.iter().any(|item| is_given(item, field, new)),
            _ => false,
        }
    }
    let Some(new) = change.new_value(field) else { return false };
    let old = change.old_value(field).and_then(parts).unwrap_or_default();
    let mut added = parts(new).unwrap_or_default().into_keys().filter(|part| !old.contains_key(part));
    // A short text or a number turns up in a time or a version by chance.
    let lines: Vec<&str> =
        leaves(args).filter_map(Value::as_str).flat_map(str::lines).map(str::trim).collect();
    is_given(args, field, new)
        || added.any(|part| lines.iter().any(|line| part == *line || (line.len() > 4 && part.contains(line))))
}

/// The values and lines that the write removed and the stale reply did not show. A field that the upstream sets by
/// itself, such as a time, does not count.
pub(super) fn erased_unseen(stale: &Call, write: &Call, change: &Change) -> Vec<String> {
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
        let value = serde_json::from_str(&part).unwrap_or_else(|_| Value::from(part));
        leaves(&value).map(plain).collect::<Vec<_>>()
    });
    texts.filter(|text| !contains_text(&stale.told.body, text)).collect()
}
