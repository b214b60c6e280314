//! The older GenAI conventions, in which each message is an event of the span or a log record.

use serde_json::{Map, Value, json};

use crate::trace::json::{items, parsed};

pub(super) const REPLY: &str = "gen_ai.choice";

/// The attributes that the newer conventions have for these events, each of which is a name and a body.
pub(super) fn as_attributes(events: impl Iterator<Item = (String, Value)>) -> Map<String, Value> {
    let (mut input, mut output) = (Vec::new(), Vec::new());
    for (name, body) in events {
        match name.strip_prefix("gen_ai.").and_then(|rest| rest.strip_suffix(".message")) {
            Some(role) => input.push(message(role, &body)),
            None if name == REPLY => output.push(match body.get("message") {
                Some(text @ Value::String(_)) => message("assistant", &json!({"content": text})),
                whole => message("assistant", whole.unwrap_or(&body)),
            }),
            None => {}
        }
    }
    let lists = [("gen_ai.input.messages", input), ("gen_ai.output.messages", output)];
    lists
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(name, list)| (name.into(), list.into()))
        .collect()
}

fn message(role: &str, body: &Value) -> Value {
    // An attribute holds a list of blocks as text.
    let blocks =
        Some(parsed(&body["content"])).filter(|list| role != "tool" || list[0].get("toolResult").is_some());
    let content = blocks.filter(|list| items(list).first().is_some_and(Value::is_object));
    json!({
        "role": role,
        "content": content.as_ref().unwrap_or(&body["content"]),
        "tool_calls": body["tool_calls"],
        "tool_call_id": body["id"],
    })
}
