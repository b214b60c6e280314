//! Looks into JSON of no fixed shape.

use std::borrow::Cow;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::{Captures, Regex};
use serde_json::{Map, Value};

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty for anything but a string.
pub(super) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The first of these keys that has a value.
pub(super) fn any_of<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[key]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}

/// An API's `traceId` is `trace_id` once its Python client has saved it.
pub(super) fn either_case<'a>(value: &'a Value, camel: &str) -> &'a Value {
    value.get(camel).unwrap_or_else(|| &value[camel.to_snake_case()])
}

/// The value of `key`, in an object that has no other.
pub(super) fn only<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    value.as_object().filter(|fields| fields.len() == 1)?.get(key)
}

/// The first of these dotted names that has a value. `a.b` may be one key, or `b` inside `a`.
pub(super) fn dotted<'a>(value: &'a Value, names: &[&str]) -> &'a Value {
    fn find<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
        let inside = |(dot, _): (usize, _)| find(value.get(&name[..dot])?, &name[dot + 1..]);
        value.get(name).filter(|it| !it.is_null()).or_else(|| name.match_indices('.').find_map(inside))
    }
    names.iter().find_map(|name| find(value, name)).unwrap_or(&Value::Null)
}

/// The list `name`, which may be spread over keys such as `name.0.role`. Each item keeps the rest of its keys.
pub(super) fn numbered(value: &Value, name: &str) -> Vec<Value> {
    let mut spread = std::collections::BTreeMap::<usize, Map<_, _>>::new();
    for (key, field) in value.as_object().into_iter().flatten() {
        let rest = key.strip_prefix(name).and_then(|rest| rest.strip_prefix('.')?.split_once('.'));
        if let Some((Ok(number), rest)) = rest.map(|(number, rest)| (number.parse(), rest)) {
            spread.entry(number).or_default().insert(rest.to_owned(), field.clone());
        }
    }
    match spread.is_empty() {
        true => items(&parsed(dotted(value, &[name]))).to_vec(),
        false => spread.into_values().map(Value::Object).collect(),
    }
}

/// Text that holds a list or an object, as JSON or as Python prints it, becomes that value.
pub(super) fn parsed(value: &Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    let read = |text| serde_json::from_str(text).or_else(|_| serde_json::from_str(&strict(text))).ok();
    text.and_then(read).unwrap_or_else(|| value.clone())
}

/// Rewrites what Python and JavaScript write and a JSON parser refuses: Python's literals, `NaN`, and half of a
/// surrogate pair, which is left where a text was cut inside an emoji.
pub(super) fn strict(text: &str) -> Cow<'_, str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        // A text that is never closed matches too, or each quote in it would start a search to its end.
        Regex::new(r#""(?:[^"\\\n]|\\.)*(")?|'(?:[^'\\\n]|\\.)*(')?|True|False|None|NaN|-?Infinity"#)
            .expect("valid")
    });
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\x(..)|\\.|""#).expect("valid")
    });
    let escape = |found: &Captures| match (&found[0], found.get(1), found.get(2)) {
        (_, Some(_), _) => "\u{fffd}".to_owned(),
        (_, _, Some(byte)) => format!("\\u00{}", byte.as_str()),
        ("\\'", ..) => "'".to_owned(),
        ("\"", ..) => "\\\"".to_owned(),
        (other, ..) => other.to_owned(),
    };
    TOKEN.replace_all(text, |found: &Captures| match &found[0] {
        quoted if found.get(1).or(found.get(2)).is_some() => {
            format!("\"{}\"", ESCAPE.replace_all(&quoted[1..quoted.len() - 1], escape))
        }
        open if open.starts_with(['"', '\'']) => open.to_owned(),
        word @ ("True" | "False") => word.to_lowercase(),
        _ => "null".to_owned(),
    })
}
