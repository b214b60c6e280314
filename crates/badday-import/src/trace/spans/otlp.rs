//! OpenTelemetry's spans: in OTLP's JSON, which Tempo gives too, and in the plainer forms of Phoenix, of ADK's web
//! server and of Python's console exporter.

use badday_core::plain;
use serde_json::{Map, Value};

use super::{Span, events, time};
use crate::trace::json::{any_of, dotted, either_case, items, parsed, string};

/// With the log records that belong to spans, since an instrumentation may put the messages there.
pub(super) fn batch(document: &Value) -> Vec<Span> {
    let mut spans = Vec::new();
    for resource in items(any_of(document, &["resourceSpans", "resource_spans", "batches"])) {
        for scope in items(any_of(resource, &["scopeSpans", "scope_spans", "instrumentationLibrarySpans"])) {
            let name = string(dotted(scope, &["scope.name", "instrumentationLibrary.name"]));
            spans.extend(items(&scope["spans"]).iter().map(|it| Span { scope: name.clone(), ..read(it) }));
        }
    }
    let scopes = items(&document["resourceLogs"]).iter().flat_map(|resource| items(&resource["scopeLogs"]));
    for records in scopes.map(|scope| items(&scope["logRecords"])) {
        let is_same_call =
            |one: &Value, next: &Value| one["spanId"] == next["spanId"] && name_of(one) != events::REPLY;
        spans.extend(records.chunk_by(is_same_call).filter_map(logged));
    }
    spans
}

/// The messages of one call to the model, as a child of its span.
fn logged(records: &[Value]) -> Option<Span> {
    let Span { trace, id, .. } = read(&records[0]);
    let mut attributes =
        events::as_attributes(records.iter().map(|it| (name_of(it), any_value(&it["body"]))));
    let whole = records.iter().flat_map(|record| fields(&record["attributes"]));
    attributes.extend(whole.filter(|(name, _)| name.ends_with("put.messages")));
    let start = time(any_of(&records[0], &["timeUnixNano", "observedTimeUnixNano"]));
    (!attributes.is_empty()).then(|| Span {
        trace,
        parent: id,
        attributes: attributes.into(),
        start,
        ..Span::default()
    })
}

fn name_of(record: &Value) -> String {
    let in_attributes = || fields(&record["attributes"]).get("event.name").map(string).unwrap_or_default();
    record["eventName"].as_str().map_or_else(in_attributes, str::to_owned)
}

pub(super) fn span(value: &Value) -> Option<Span> {
    let has_id = !dotted(value, &["spanId", "span_id", "context.span_id"]).is_null();
    (has_id && value["name"].is_string()).then(|| read(value))
}

fn read(span: &Value) -> Span {
    let id =
        |names: &[&str]| Some(dotted(span, names)).filter(|id| !id.is_null()).map(plain).unwrap_or_default();
    let each_event =
        || items(&span["events"]).iter().map(|it| (string(&it["name"]), fields(&it["attributes"])));
    let mut attributes = events::as_attributes(each_event().map(|(name, body)| (name, body.into())));
    attributes.extend(each_event().flat_map(|(_, body)| body));
    attributes.extend(fields(&span["attributes"]));
    // Phoenix's table has a column for each attribute, and its API has the kind beside them.
    let columns = span.as_object().into_iter().flatten();
    attributes.extend(
        columns.filter_map(|(key, it)| Some((key.strip_prefix("attributes.")?.to_owned(), it.clone()))),
    );
    if let kind @ Value::String(_) = either_case(span, "spanKind") {
        attributes.entry("openinference.span.kind").or_insert(kind.clone());
    }
    let status =
        plain(dotted(span, &["status.code", "status.status_code", "status_code", "statusCode", "status"]));
    let message = dotted(span, &["status.message", "status.description", "status_message", "statusMessage"]);
    Span {
        trace: id(&["traceId", "trace_id", "context.trace_id"]),
        id: id(&["spanId", "span_id", "context.span_id"]),
        parent: id(&["parentSpanId", "parent_span_id", "parent_id", "parentId"]),
        name: string(&span["name"]),
        scope: String::new(),
        attributes: attributes.into(),
        error: (status.parse() == Ok(2.0) || status.to_uppercase().ends_with("ERROR"))
            .then(|| string(message)),
        start: time(any_of(span, &["startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"])),
    }
}

/// Of a list of keys with typed values, or of an object.
fn fields(attributes: &Value) -> Map<String, Value> {
    match attributes {
        Value::Array(pairs) => {
            pairs.iter().map(|pair| (plain(&pair["key"]), any_value(&pair["value"]))).collect()
        }
        other => parsed(other).as_object().cloned().unwrap_or_default(),
    }
}

fn any_value(value: &Value) -> Value {
    let typed = value.as_object().and_then(|kinds| kinds.iter().find(|(_, inner)| !inner.is_null()));
    match typed.map(|(kind, inner)| (kind.as_str(), inner)) {
        Some(("arrayValue" | "array_value", list)) => items(&list["values"]).iter().map(any_value).collect(),
        Some(("kvlistValue" | "kvlist_value", list)) => fields(&list["values"]).into(),
        Some(("intValue" | "int_value", Value::String(digits))) => {
            digits.parse::<i64>().map_or(Value::Null, Value::from)
        }
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}
