//! The messages of Bedrock's Converse API, which Strands uses too.

use serde_json::{Value, json};

use crate::trace::json::items;
use crate::trace::payload;

/// Nothing for one that has only text, as that needs no change.
pub(super) fn messages(value: &Value) -> Option<Vec<Value>> {
    let parts: Vec<Value> = items(&value["content"]).iter().filter_map(part).collect();
    Some(parts).filter(|parts| !parts.is_empty())
}

fn part(part: &Value) -> Option<Value> {
    if let Some(call) = part.get("toolUse") {
        return Some(
            json!({"type": "tool_use", "id": call["toolUseId"], "name": call["name"], "input": call["input"]}),
        );
    }
    let reply = part.get("toolResult")?;
    let content = match &reply["content"][0]["json"] {
        Value::Null => payload::text(&reply["content"]).into(),
        data => data.clone(),
    };
    Some(
        json!({"type": "tool_result", "id": reply["toolUseId"], "content": content, "status": reply["status"]}),
    )
}
