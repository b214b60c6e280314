//! Changes the text in JSON in place. Text that stays the same is not copied.

use std::borrow::Cow;

use serde_json::Value;

/// Applies `change` to each string, key and number. It borrows its input where it has nothing to change.
/// A number that is changed becomes a string.
pub fn replace_in_json(value: &mut Value, change: impl Fn(&str) -> Cow<str>) {
    replace(value, &change);
}

fn replace(value: &mut Value, change: &impl Fn(&str) -> Cow<str>) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(changed) = change(text) {
                *text = changed;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, change)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| replace(field, change));
            if fields.keys().any(|name| change(name) != name.as_str()) {
                let renamed = |(name, field): (String, Value)| (change(&name).into_owned(), field);
                *fields = std::mem::take(fields).into_iter().map(renamed).collect();
            }
        }
        Value::Number(number) => {
            let written = number.to_string();
            let changed = change(&written);
            if changed != written {
                *value = changed.into();
            }
        }
        _ => {}
    }
}
