//! Puts the chunks of a streamed chat completion together. Some servers stream whether or not they are asked.

use serde_json::{Map, Value, json};

/// The completion that the events' data add up to.
pub fn assemble(events: &[String]) -> Result<Value, String> {
    let (mut message, mut calls) = (Map::new(), Vec::new());
    let (mut finish_reason, mut usage) = (Value::Null, Value::Null);
    let is_end = |data: &&String| data.trim() == "[DONE]";
    for data in events.iter().take_while(|data| !is_end(data)) {
        let chunk: Value =
            serde_json::from_str(data).map_err(|error| format!("a chunk is not JSON: {error}"))?;
        if !chunk["error"].is_null() {
            return Err(format!("the stream ended in an error: {}", chunk["error"]));
        }
        if !chunk["usage"].is_null() {
            usage = chunk["usage"].clone();
        }
        let choice = &chunk["choices"][0];
        let mut delta = choice["delta"].as_object().cloned().unwrap_or_default();
        let pieces = delta.shift_remove("tool_calls").unwrap_or_default();
        for piece in pieces.as_array().into_iter().flatten().filter_map(Value::as_object) {
            let at = owner(&calls, piece).unwrap_or_else(|| {
                calls.push(Map::new());
                calls.len() - 1
            });
            merge(&mut calls[at], piece);
        }
        merge(&mut message, &delta);
        if !choice["finish_reason"].is_null() {
            finish_reason = choice["finish_reason"].clone();
        }
    }
    if finish_reason.is_null() && !events.iter().any(|data| is_end(&data)) {
        return Err("the stream broke off".into());
    }
    calls.iter_mut().for_each(|call| drop(call.shift_remove("index")));
    message.insert("tool_calls".into(), json!(calls));
    Ok(json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}))
}

/// The call that a piece continues. Servers leave out the id or the index, or give every call index 0.
fn owner(calls: &[Map<String, Value>], piece: &Map<String, Value>) -> Option<usize> {
    let given = |key| piece.get(key).filter(|value| !value.is_null() && **value != "");
    let latest_with = |key, value| calls.iter().rposition(|call| call.get(key) == Some(value));
    let at = match (given("id"), given("index")) {
        (Some(id), _) => return latest_with("id", id),
        (None, Some(index)) => latest_with("index", index),
        (None, None) => calls.len().checked_sub(1),
    }?;
    let function = |call: &Map<String, Value>| call.get("function").cloned().unwrap_or_default();
    let (so_far, next) = (function(&calls[at]), function(piece));
    let names_a_tool = next["name"].as_str().is_some_and(|name| !name.is_empty());
    let is_complete = so_far["arguments"].is_object()
        || so_far["arguments"].as_str().is_some_and(|text| serde_json::from_str::<Value>(text).is_ok());
    let starts_another =
        names_a_tool && so_far["name"].is_string() && (so_far["name"] != next["name"] || is_complete);
    (!starts_another).then_some(at)
}

fn merge(whole: &mut Map<String, Value>, piece: &Map<String, Value>) {
    for (key, value) in piece.iter().filter(|(_, value)| !value.is_null()) {
        let is_repeated = matches!(key.as_str(), "role" | "id" | "type" | "name");
        match (whole.get_mut(key), value) {
            (Some(Value::String(text)), Value::String(more)) if !is_repeated || text.is_empty() => {
                text.push_str(more)
            }
            (Some(Value::String(_)), Value::String(_)) => {}
            (Some(Value::Object(inner)), Value::Object(more)) => merge(inner, more),
            (Some(Value::Array(items)), Value::Array(more)) => items.extend_from_slice(more),
            _ => drop(whole.insert(key.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    /// The name and the arguments of each call.
    fn calls(pieces: &[Value]) -> Vec<String> {
        let chunk = |piece| json!({"choices": [{"delta": {"tool_calls": [piece]}}]}).to_string();
        let events: Vec<String> = pieces.iter().map(chunk).chain(["[DONE]".into()]).collect();
        let whole = super::assemble(&events).unwrap();
        let calls = whole["choices"][0]["message"]["tool_calls"].as_array().unwrap();
        let text = |call: &Value, key| call["function"][key].as_str().unwrap().to_owned();
        calls.iter().map(|call| text(call, "name") + &text(call, "arguments")).collect()
    }

    fn piece(id: Option<&str>, index: Option<u8>, name: Option<&str>, arguments: &str) -> Value {
        json!({"id": id, "index": index, "function": {"name": name, "arguments": arguments}})
    }

    #[test]
    fn calls_are_assembled_with_or_without_ids_and_indexes() {
        for ids in [[Some("a"), Some("b")], [None, None]] {
            for indexes in [[Some(0), Some(1)], [Some(0), Some(0)], [None, None]] {
                let pieces = [
                    piece(ids[0], indexes[0], Some("get"), "{\"n\":"),
                    piece(None, indexes[0], None, "1}"),
                    piece(ids[1], indexes[1], Some("get"), "{\"n\":"),
                    piece(None, indexes[1], None, "2}"),
                ];
                assert_eq!(calls(&pieces), [r#"get{"n":1}"#, r#"get{"n":2}"#], "{ids:?} {indexes:?}");
            }
        }
    }

    #[test]
    fn interleaved_calls_and_repeated_names_stay_apart() {
        let pieces = [
            piece(Some("a"), Some(0), Some("get"), "{"),
            piece(Some("b"), Some(1), Some("put"), "{"),
            piece(None, Some(0), Some("get"), "}"),
            piece(Some("b"), None, Some("put"), "}"),
        ];
        assert_eq!(calls(&pieces), ["get{}", "put{}"]);
    }

    #[test]
    fn a_stream_that_breaks_off_is_no_reply() {
        let events = [json!({"choices": [{"delta": {"content": "The refund was"}}]}).to_string()];
        assert_eq!(super::assemble(&events), Err("the stream broke off".into()));
    }
}
