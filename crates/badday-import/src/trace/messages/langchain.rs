//! LangChain's messages, as `messages_to_dict`, `dumpd` and `model_dump` give them, or as a role and a text.

use serde_json::{Value, json};

use crate::trace::json::{dotted, items};

pub(super) fn message(value: &Value) -> Option<Value> {
    let (kind, fields) = match items(value) {
        [role, text @ Value::String(_)] => {
            return Some(json!({"role": role_of(role.as_str()?)?, "content": text}));
        }
        _ if value["type"] == "constructor" => (items(&value["id"]).last()?, &value["kwargs"]),
        // LangChain's own JavaScript objects, stringified with no regard to their class.
        _ if value["lc_kwargs"].is_object() => (&value["type"], value),
        _ => (&value["type"], value.get("data").unwrap_or(value)),
    };
    let kind = kind.as_str()?.trim_end_matches("Chunk").trim_end_matches("Message").to_lowercase();
    let role = if kind == "chat" { fields["role"].as_str()? } else { &kind };
    let older_calls = dotted(fields, &["additional_kwargs.tool_calls"]);
    let has_own_calls =
        !items(&fields["tool_calls"]).is_empty() || !items(&fields["invalid_tool_calls"]).is_empty();
    Some(json!({
        "role": role_of(role)?,
        "content": fields.get("content")?,
        "tool_calls": if has_own_calls { &fields["tool_calls"] } else { older_calls },
        "function_call": dotted(fields, &["additional_kwargs.function_call"]),
        "tool_call_id": fields["tool_call_id"],
        "name": fields["name"],
        "status": fields["status"],
    }))
}

fn role_of(kind: &str) -> Option<&'static str> {
    match kind {
        "human" | "user" => Some("user"),
        "ai" | "assistant" => Some("assistant"),
        "tool" | "function" => Some("tool"),
        "system" | "developer" => Some("system"),
        _ => None,
    }
}
