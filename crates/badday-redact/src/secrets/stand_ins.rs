//! Puts stand-ins in the place of secrets.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::Secrets;
use crate::rule::is_label;
use crate::{REDACTED, is_credential, is_redacted, stand_in};

/// Equal secrets get the same stand-in and others do not: `[redacted]`, `[redacted-2]` and so on, as they are met.
/// A number tells nothing of its secret, as a digest would of a weak password.
#[derive(Default, Clone)]
pub struct StandIns {
    numbers: HashMap<String, usize>,
    /// Whether all are `[redacted]`, for text that nothing compares.
    are_alike: bool,
}

impl StandIns {
    pub(super) fn alike() -> Self {
        Self { are_alike: true, ..Self::default() }
    }

    /// Each stand-in that was given, with its secret.
    pub fn given(&self) -> impl Iterator<Item = (String, &str)> {
        self.numbers.iter().map(|(secret, number)| (stand_in(*number), secret.as_str()))
    }

    /// Text with no secret is borrowed.
    pub fn put_in_text<'a>(&mut self, secrets: &Secrets, text: &'a str) -> Cow<'a, str> {
        self.put_under(secrets, "", text)
    }

    /// In every string and every key.
    pub fn put_in_json(&mut self, secrets: &Secrets, value: &mut Value) {
        self.put_in_field(secrets, "", value);
    }

    fn put_in_field(&mut self, secrets: &Secrets, field: &str, value: &mut Value) {
        match value {
            _ if secrets.blanks_fields && is_credential(field) => self.blank(value),
            Value::String(text) => {
                if let Cow::Owned(changed) = self.put_under(secrets, field, text) {
                    *text = changed;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.put_in_field(secrets, field, item)),
            Value::Object(fields) => {
                let label =
                    fields.iter().find(|(name, _)| is_label(name)).and_then(|(_, label)| label.as_str());
                let label = label.unwrap_or_default().to_owned();
                for (name, inner) in fields.iter_mut() {
                    let is_labelled = name.eq_ignore_ascii_case("value") && inner.is_string();
                    self.put_in_field(secrets, if is_labelled { &label } else { name }, inner);
                }
                if fields.keys().any(|name| !secrets.places("", name).is_empty()) {
                    let renamed = |(name, inner): (String, Value)| {
                        (self.put_in_text(secrets, &name).into_owned(), inner)
                    };
                    *fields = std::mem::take(fields).into_iter().map(renamed).collect();
                }
            }
            _ => {}
        }
    }

    fn blank(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.blank(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.blank(field)),
            Value::String(text) if !(text.starts_with('[') && text.ends_with(']') && is_redacted(text)) => {
                *text = self.of(text);
            }
            Value::Number(number) => *value = self.of(&number.to_string()).into(),
            _ => {}
        }
    }

    fn put_under<'a>(&mut self, secrets: &Secrets, field: &str, text: &'a str) -> Cow<'a, str> {
        let places = secrets.places(field, text);
        if places.is_empty() {
            return text.into();
        }
        let (mut changed, mut done) = (String::new(), 0);
        for place in places {
            changed += &text[done..place.start];
            done = place.end;
            changed += &self.of(&text[place]);
        }
        (changed + &text[done..]).into()
    }

    fn of(&mut self, secret: &str) -> String {
        if self.are_alike {
            return REDACTED.to_owned();
        }
        let next = self.numbers.len() + 1;
        stand_in(*self.numbers.entry(secret.to_owned()).or_insert(next))
    }
}
