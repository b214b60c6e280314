//! Langfuse's observations, from its download, its API or its batch export.

use serde_json::{Value, json};

use super::{Span, time};
use crate::trace::json::{any_of, either_case, items, parsed, string};

/// The input and output of a whole trace, which its observations may lack.
pub(super) fn trace(value: &Value) -> Option<Span> {
    items(&value["observations"]).first().and_then(observation)?;
    let trace = value.get("trace").unwrap_or(value);
    let attributes =
        json!({"input.value": decoded(&trace["input"]), "output.value": decoded(&trace["output"])});
    let has_content = !any_of(trace, &["input", "output"]).is_null();
    let (id, name) = (string(&trace["id"]), string(&trace["name"]));
    has_content.then(|| Span { id: format!("trace {id}"), trace: id, name, attributes, ..Span::default() })
}

pub(super) fn observation(value: &Value) -> Option<Span> {
    let kind = value["type"].as_str()?;
    let (trace, start) = (either_case(value, "traceId"), either_case(value, "startTime"));
    // A saved message has a type too, in lower case.
    let is_one = !start.is_null() || (!trace.is_null() && kind == kind.to_uppercase());
    if !is_one || value.get("id").is_none() {
        return None;
    }
    // One that came by OTLP keeps its own attributes there.
    let metadata = parsed(&value["metadata"]);
    let mut attributes = parsed(&metadata["attributes"]).as_object().cloned().unwrap_or_default();
    let spread = metadata.as_object().into_iter().flatten();
    attributes.extend(
        spread.filter_map(|(key, it)| Some((key.strip_prefix("attributes.")?.to_owned(), it.clone()))),
    );
    attributes.insert("langfuse.observation.type".into(), kind.into());
    for key in ["input", "output"] {
        attributes.insert(format!("langfuse.observation.{key}"), decoded(&value[key]));
    }
    Some(Span {
        trace: string(trace),
        id: string(&value["id"]),
        parent: string(either_case(value, "parentObservationId")),
        name: string(&value["name"]),
        scope: "langfuse".into(),
        attributes: attributes.into(),
        error: (value["level"] == "ERROR").then(|| string(either_case(value, "statusMessage"))),
        start: time(start),
    })
}

/// The download encodes each value as JSON once more, and the batch export has an empty text for none.
fn decoded(value: &Value) -> Value {
    match value.as_str() {
        Some("" | "null") => Value::Null,
        Some(text) if text.starts_with('"') => serde_json::from_str(text).unwrap_or_else(|_| value.clone()),
        _ => value.clone(),
    }
}
