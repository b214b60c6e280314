//! Spans, from OTLP's JSON encoding.

use badday_core::plain;
use serde_json::{Map, Value};

use super::{any_of, items};

/// Tempo's API gives the same data under `batches`.
const ROOTS: [&str; 2] = ["resourceSpans", "batches"];

pub(super) struct Span {
    pub(super) trace: String,
    pub(super) id: String,
    pub(super) parent: String,
    pub(super) name: String,
    /// Of the library that made it.
    pub(super) scope: String,
    /// Its events' too.
    pub(super) attributes: Value,
    /// The message of an error status, which may be empty.
    pub(super) error: Option<String>,
    start: u128,
}

pub(super) fn is_one(document: &Value) -> bool {
    any_of(document, &ROOTS).is_array()
}

/// In the order of their starts.
pub(super) fn spans(documents: &[Value]) -> Vec<Span> {
    let resources = documents.iter().flat_map(|document| items(any_of(document, &ROOTS)));
    let scopes = resources.flat_map(|resource| items(&resource["scopeSpans"]));
    let mut spans: Vec<Span> =
        scopes.flat_map(|scope| items(&scope["spans"]).iter().map(|it| span(it, scope))).collect();
    spans.sort_by_key(|span| span.start);
    spans
}

fn span(span: &Value, scope: &Value) -> Span {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let of_events = items(&span["events"]).iter().flat_map(|event| items(&event["attributes"]));
    let is_error = span["status"]["code"] == 2 || span["status"]["code"] == "STATUS_CODE_ERROR";
    Span {
        trace: text(&span["traceId"]),
        id: text(&span["spanId"]),
        parent: text(&span["parentSpanId"]),
        name: text(&span["name"]),
        scope: text(&scope["scope"]["name"]),
        attributes: fields(of_events.chain(items(&span["attributes"]))),
        error: is_error.then(|| text(&span["status"]["message"])),
        start: plain(&span["startTimeUnixNano"]).parse().unwrap_or_default(),
    }
}

fn fields<'a>(pairs: impl Iterator<Item = &'a Value>) -> Value {
    pairs.map(|pair| (plain(&pair["key"]), any_value(&pair["value"]))).collect::<Map<_, _>>().into()
}

fn any_value(value: &Value) -> Value {
    match value.as_object().and_then(|kinds| kinds.iter().next()).map(|(kind, inner)| (kind.as_str(), inner))
    {
        Some(("arrayValue", list)) => items(&list["values"]).iter().map(any_value).collect(),
        Some(("kvlistValue", list)) => fields(items(&list["values"]).iter()),
        Some(("intValue", Value::String(digits))) => digits.parse::<i64>().map_or(Value::Null, Value::from),
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}
