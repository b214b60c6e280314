//! Spans as Jaeger's page and its `/api/traces` give them.

use badday_core::plain;
use serde_json::{Map, Value};

use super::{Span, events, time};
use crate::trace::json::{any_of, items, string};

pub(super) fn span(span: &Value) -> Option<Span> {
    let name = span["operationName"].as_str()?.to_owned();
    let logs = || items(&span["logs"]).iter().map(|log| fields(&log["fields"]));
    let mut tags = events::as_attributes(logs().map(Value::from).map(|log| (string(&log["event"]), log)));
    tags.extend(logs().flatten().chain(fields(&span["tags"])));
    let tags = Value::from(tags);
    let parent = items(&span["references"]).iter().find(|reference| reference["refType"] == "CHILD_OF");
    let has_failed = plain(&tags["error"]) == "true" || tags["otel.status_code"] == "ERROR";
    Some(Span {
        trace: string(&span["traceID"]),
        id: string(&span["spanID"]),
        parent: string(parent.map_or(&span["parentSpanID"], |parent| &parent["spanID"])),
        name,
        scope: string(any_of(&tags, &["otel.scope.name", "otel.library.name"])),
        error: has_failed.then(|| string(&tags["otel.status_description"])),
        start: time(&span["startTime"]),
        attributes: tags,
    })
}

fn fields(pairs: &Value) -> Map<String, Value> {
    items(pairs).iter().map(|pair| (plain(&pair["key"]), pair["value"].clone())).collect()
}
