//! pydantic-ai's messages, as `all_messages_json()` gives them.

use serde_json::{Value, json};

use crate::trace::json::{any_of, items, string};

pub(super) fn messages(value: &Value) -> Option<Vec<Value>> {
    let parts = items(&value["parts"]);
    parts.first()?.get("part_kind")?;
    let text: Vec<String> = parts
        .iter()
        .filter(|part| part["part_kind"] == "text")
        .map(|part| string(&part["content"]))
        .collect();
    let said = json!({"role": "assistant", "content": text.join("\n\n")});
    let (own, others): (Vec<_>, Vec<_>) =
        parts.iter().partition(|part| string(&part["part_kind"]).starts_with("builtin-"));
    // The provider ran its own tools before it wrote the text.
    Some(own.into_iter().filter_map(part).chain([said]).chain(others.into_iter().filter_map(part)).collect())
}

fn part(part: &Value) -> Option<Value> {
    let (name, id) = (&part["tool_name"], &part["tool_call_id"]);
    let result = |is_error: bool| json!({"type": "tool_result", "id": id, "name": name, "content": part["content"], "is_error": is_error});
    match part["part_kind"].as_str()?.trim_start_matches("builtin-") {
        "user-prompt" => Some(json!({"role": "user", "content": part["content"]})),
        "tool-call" => {
            let args = Some(&part["args"]).filter(|args| !args.is_null()).cloned().unwrap_or(json!({}));
            let older = any_of(&args, &["args_json", "args_dict"]);
            Some(
                json!({"type": "tool_call", "id": id, "name": name, "args": if older.is_null() { &args } else { older }}),
            )
        }
        "tool-return" => Some(result(part["outcome"].as_str().is_some_and(|outcome| outcome != "success"))),
        // One with no tool asks for another answer.
        "retry-prompt" if name.is_string() => Some(result(true)),
        _ => None,
    }
}
