//! Finds the secrets of a live request from the stand-ins of a recorded one.
//!
//! A trial may show only at its end that a value is a secret. Its recording then lacks the value from the start, where a
//! replay does not yet know to take it out.

use badday_redact::{Secrets, is_redacted};
use serde_json::Value;

use super::request::VARYING;

pub(super) fn learn(recorded: &Value, live: &Value, secrets: &mut Secrets) {
    match (recorded, live) {
        (Value::Object(fields), _) => {
            fields.iter().for_each(|(name, field)| learn(field, &live[name], secrets))
        }
        (Value::Array(old), Value::Array(new)) => old.iter().zip(new).for_each(|(a, b)| learn(a, b, secrets)),
        (Value::String(old), Value::String(new)) if is_redacted(old) => {
            let found = behind_stand_ins(old, new).unwrap_or_default();
            found.into_iter().for_each(|value| secrets.learn_setting("SECRET", value));
        }
        _ => {}
    }
}

/// What `live` has in the place of each stand-in, if the rest of it is the same.
fn behind_stand_ins<'a>(recorded: &str, live: &'a str) -> Option<Vec<&'a str>> {
    let mut steady = VARYING.split(recorded);
    let (mut rest, mut found) = (live.strip_prefix(steady.next()?)?, Vec::new());
    for (varying, next) in VARYING.find_iter(recorded).zip(steady) {
        let is_last = varying.end() + next.len() == recorded.len();
        let (value, after) = if is_last { (rest.strip_suffix(next)?, "") } else { rest.split_once(next)? };
        found.extend(is_redacted(varying.as_str()).then_some(value));
        rest = after;
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::behind_stand_ins;

    #[test]
    fn values_are_found_only_where_the_rest_is_the_same() {
        let recorded = "At 09:00:07 use [redacted], then [redacted-2]";
        let found = behind_stand_ins(recorded, "At 10:11:12 use tiger-lily, then a b");
        assert_eq!(found.unwrap(), ["tiger-lily", "a b"]);
        assert_eq!(behind_stand_ins(recorded, "At 10:11:12 try tiger-lily, then a b"), None);
    }
}
