//! Gemini's contents, and the events of Google's ADK, each of which holds one.

use serde_json::{Value, json};

use crate::trace::json::{either_case, items};
use crate::trace::payload;

/// ADK shows an agent what other agents did in a user's message that starts so.
const OTHER_AGENTS: &str = "For context:";

pub(super) fn messages(value: &Value) -> Option<Vec<Value>> {
    let content = value.get("content").filter(|content| content["parts"].is_array()).unwrap_or(value);
    let parts = content["parts"].as_array()?;
    let text = payload::text(&content["parts"]);
    // A streamed reply comes again in one piece.
    if value["partial"] == true || (content["role"] == "user" && text.starts_with(OTHER_AGENTS)) {
        return Some(Vec::new());
    }
    if parts.iter().any(|part| part.get("type").is_some()) {
        return None;
    }
    let is_users = value["author"].as_str().map_or(content["role"] != "model", |author| author == "user");
    let role = content["role"].as_str().filter(|role| !["user", "model"].contains(role));
    let said = json!({"role": role.unwrap_or(if is_users { "user" } else { "assistant" }), "content": text});
    let has_text = !text.is_empty();
    Some(
        has_text
            .then_some(said)
            .into_iter()
            .chain(items(&content["parts"]).iter().filter_map(part))
            .collect(),
    )
}

fn part(part: &Value) -> Option<Value> {
    match (either_case(part, "functionCall"), either_case(part, "functionResponse")) {
        (call @ Value::Object(_), _) => {
            let args = if call["args"].is_null() { &json!({}) } else { &call["args"] };
            Some(json!({"type": "tool_call", "id": call["id"], "name": call["name"], "args": args}))
        }
        (_, reply @ Value::Object(_)) => {
            let result = payload::gemini_result(&reply["response"]);
            Some(json!({"type": "tool_result", "id": reply["id"], "name": reply["name"], "content": result}))
        }
        _ => None,
    }
}
