//! Takes the known credentials out of text and data.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{SHORTEST, Secrets};
use crate::{REDACTED, command, is_credential, json, search};

/// A part of a secret that is this long does not occur in other text by chance.
const DISTINCTIVE_BYTES: usize = 12;

impl Secrets {
    /// Whether `data` holds anything to take out. It makes no copy of the data.
    pub fn are_in(&self, data: &impl Serialize) -> bool {
        (self.blanks_fields && search::has_credential_field(data)) || !self.shown_in(data).known.is_empty()
    }

    /// Those that occur somewhere in `data`.
    pub fn shown_in(&self, data: &impl Serialize) -> Self {
        Self { known: search::texts_in(data, &self.known).into_iter().cloned().collect(), ..*self }
    }

    /// For text that may have been cut in the middle of a secret.
    pub fn scrub_cut_text(&self, text: &str) -> String {
        without_pieces(text, &self.known, DISTINCTIVE_BYTES)
    }

    /// For text that is known to quote the secrets in part, word by word, or in lower case.
    pub fn scrub_quotes(&self, text: &str) -> String {
        without_pieces(text, &self.known, SHORTEST)
    }

    pub fn scrub_command(&self, words: &[String]) -> Vec<String> {
        command::redact(&words.iter().map(|word| self.scrub_text(word)).collect::<Vec<_>>())
    }

    /// For records and other JSON that has no fixed words.
    pub fn scrub_data<T: Clone + Serialize + DeserializeOwned>(&self, data: &T) -> T {
        if self.shown_in(data).known.is_empty() {
            return data.clone();
        }
        let mut json = serde_json::json!(data);
        self.scrub_json(&mut json);
        serde_json::from_value(json).expect("only free text changed")
    }

    /// For JSON from a server, which may have secrets of its own.
    pub fn scrub_foreign(mut self, fields: Map<String, Value>) -> Map<String, Value> {
        let mut json = Value::Object(fields);
        self.take_fields(&mut json);
        self.learn_command(&[json.to_string()]);
        self.scrub_json(&mut json);
        json.as_object_mut().map(std::mem::take).unwrap_or_default()
    }

    /// For a caller that stores the result.
    pub fn scrub_text(&self, text: &str) -> String {
        self.scrub(text).into_owned()
    }

    /// Text with no secret is borrowed.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut secrets: Vec<&String> = self.known.iter().filter(|secret| text.contains(*secret)).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(text.into(), |text, secret| text.replace(secret, REDACTED).into())
    }

    /// Blanks each field that is named like a credential, and learns its value.
    pub fn take_fields(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_fields(item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    if is_credential(name) { self.blank(field, SHORTEST) } else { self.take_fields(field) }
                }
            }
            _ => {}
        }
    }

    /// `least` is the length from which a value is looked for elsewhere. Inside a credential, words such as its
    /// type are no secrets.
    fn blank(&mut self, value: &mut Value, least: usize) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.blank(item, 2 * SHORTEST)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.blank(field, 2 * SHORTEST)),
            Value::Null | Value::Bool(_) => {}
            secret => {
                let text = match std::mem::replace(secret, REDACTED.into()) {
                    Value::String(text) => text,
                    number => number.to_string(),
                };
                (text.len() >= least).then(|| self.learn(&text));
            }
        }
    }

    /// Scrubs every string and every key, in place.
    pub fn scrub_json(&self, value: &mut Value) {
        json::replace(value, &|text| self.scrub(text), false);
    }
}

/// Without any run of `length` bytes or more that a secret has too, in either case. A shorter secret must be whole.
fn without_pieces<'a>(text: &str, secrets: impl IntoIterator<Item = &'a String>, length: usize) -> String {
    let (lower, mut is_secret) = (text.to_ascii_lowercase(), vec![false; text.len()]);
    for secret in secrets.into_iter().filter(|_| !text.is_empty()).map(|secret| secret.to_ascii_lowercase()) {
        let length = length.min(secret.len());
        let pieces: HashSet<&[u8]> = secret.as_bytes().windows(length).collect();
        for (at, _) in lower.as_bytes().windows(length).enumerate().filter(|(_, run)| pieces.contains(run)) {
            is_secret[at..at + length].fill(true);
        }
    }
    let mut kept = String::new();
    for (at, character) in text.char_indices() {
        if !is_secret[at] {
            kept.push(character);
        } else if !kept.ends_with(REDACTED) {
            kept.push_str(REDACTED);
        }
    }
    kept
}
