//! What an HTTP body means, so that two spellings of one content are equal, and two contents differ.

use badday_core::{Document, Form, plain, sha256};
use bytes::Bytes;
use hyper::header::{CONTENT_LENGTH, HeaderMap};
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::multipart::Multipart;
use crate::wire::rpc::{parse_json, parse_structure};
use crate::wire::{self, encoding, headers};

pub(super) const FORM: &str = "application/x-www-form-urlencoded";
/// The argument that holds a body with no fields.
const WHOLE: &str = "body";

/// With its encoding undone.
pub(super) struct Body {
    pub(super) headers: HeaderMap,
    pub(super) bytes: Bytes,
}

enum Content<'a> {
    Parts(Multipart),
    Form,
    Text(&'a str),
    Binary,
}

impl Body {
    pub(super) fn new(headers: &HeaderMap, mut bytes: Bytes) -> Self {
        let mut headers = headers.clone();
        encoding::undo(&mut headers, &mut bytes);
        Self { headers, bytes }
    }

    /// Of a request.
    pub(super) fn arguments(&self) -> Map<String, Value> {
        let whole = match self.content() {
            Content::Parts(parts) => return parts.fields(),
            Content::Form => return pairs(&self.bytes),
            Content::Text("") => return Map::new(),
            Content::Text(text) => match self.json() {
                Some(Value::Object(fields)) => return fields,
                json => json.unwrap_or_else(|| text.into()),
            },
            Content::Binary => summary(&self.bytes),
        };
        Map::from_iter([(WHOLE.to_owned(), whole)])
    }

    /// Of a reply.
    pub(super) fn document(&self) -> Document {
        let (value, form) = match self.content() {
            Content::Parts(parts) => (Value::from(parts.fields()).into(), Form::Summary),
            Content::Form => (Value::from(pairs(&self.bytes)).into(), Form::Text),
            Content::Text(text) => {
                (parse_structure(text).unwrap_or_else(|| Value::from(text).into()), Form::Text)
            }
            Content::Binary => (summary(&self.bytes).into(), Form::Summary),
        };
        Document { value, form }
    }

    /// With a shorter value for the argument at `pointer`. It is not compressed again.
    pub(super) fn with_argument(mut self, pointer: &str, value: &Value) -> Option<(HeaderMap, Bytes)> {
        let bytes = match (self.content(), self.json()) {
            (Content::Parts(parts), _) => parts.with_argument(pointer, value)?,
            (Content::Form, _) => replace_in_form(&self.bytes, pointer, value)?.into(),
            (Content::Binary, _) | (Content::Text(_), None) => shortened(&self.bytes, value),
            (Content::Text(_), Some(mut json)) => {
                let inner = if json.is_object() {
                    pointer
                } else {
                    pointer.strip_prefix('/')?.strip_prefix(WHOLE)?
                };
                json.pointer_mut(inner)?.clone_from(value);
                json.to_string().into()
            }
        };
        self.headers.remove(CONTENT_LENGTH);
        headers::remove_checksums(&mut self.headers);
        Some((self.headers, bytes))
    }

    fn content(&self) -> Content<'_> {
        if let Some(parts) = Multipart::parse(&self.headers, &self.bytes) {
            return Content::Parts(parts);
        }
        // `curl` and `urllib` call any body a form, JSON included.
        let is_form = |text: &str| {
            wire::has_type(&self.headers, FORM) && text.contains('=') && parse_json(&self.bytes).is_none()
        };
        match text_in(&self.bytes) {
            Some(text) if is_form(text) => Content::Form,
            Some(text) => Content::Text(text),
            None => Content::Binary,
        }
    }

    fn json(&self) -> Option<Value> {
        let is_json = headers::text(&self.headers, "content-type").is_some_and(|kind| kind.contains("json"));
        let is_text = wire::has_type(&self.headers, "text/");
        parse_json(&self.bytes).filter(|json| is_json || (!is_text && (json.is_object() || json.is_array())))
    }
}

pub(super) fn text_in(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// What stands for content that is no text.
pub(super) fn summary(bytes: &[u8]) -> Value {
    json!({"bytes": bytes.len(), "sha256": sha256(bytes)})
}

/// `value` is the text to send, or `{bytes}` for the first so many.
pub(super) fn shortened(whole: &Bytes, value: &Value) -> Bytes {
    match value["bytes"].as_u64() {
        Some(length) => whole.slice(..whole.len().min(length as usize)),
        None => plain(value).into(),
    }
}

pub(super) fn pairs(form: &[u8]) -> Map<String, Value> {
    by_name(form_urlencoded::parse(form).map(|(name, value)| (name.into_owned(), value.into())))
}

/// A name that repeats gives a list.
pub(super) fn by_name(values: impl Iterator<Item = (String, Value)>) -> Map<String, Value> {
    let mut lists = Map::new();
    for (name, value) in values {
        lists
            .entry(name)
            .or_insert_with(|| json!([]))
            .as_array_mut()
            .expect("it was made as one")
            .push(value);
    }
    for list in lists.values_mut().filter(|list| list.get(1).is_none()) {
        *list = list[0].take();
    }
    lists
}

pub(super) fn form_of(fields: &Map<String, Value>) -> String {
    let mut form = form_urlencoded::Serializer::new(String::new());
    fields.iter().for_each(|(name, value)| append(&mut form, name, value));
    form.finish()
}

/// What lies inside an object is named like `metadata[order]`.
fn append(form: &mut form_urlencoded::Serializer<String>, name: &str, value: &Value) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(field, it)| append(form, &format!("{name}[{field}]"), it))
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().enumerate().for_each(|(at, it)| append(form, &format!("{name}[{at}]"), it));
        }
        Value::Array(items) => items.iter().for_each(|it| append(form, name, it)),
        leaf => drop(form.append_pair(name, &plain(leaf))),
    }
}

/// `None` if the form has no such field.
pub(super) fn replace_in_form(form: &[u8], pointer: &str, value: &Value) -> Option<String> {
    let mut fields = Value::from(pairs(form));
    fields.pointer_mut(pointer)?.clone_from(value);
    fields.as_object().map(form_of)
}
