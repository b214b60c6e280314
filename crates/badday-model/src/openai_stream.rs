//! Puts the chunks of a streamed chat completion together. Some servers stream whether or not they are asked.

use serde_json::{Map, Value, json};

use crate::error::{EndpointError, EndpointErrorKind as Kind};

#[derive(Default)]
pub(crate) struct Assembler {
    message: Map<String, Value>,
    calls: Vec<Map<String, Value>>,
    finish_reason: Value,
    usage: Value,
    /// Whether `[DONE]` has come. What follows it is ignored.
    is_done: bool,
}

/// The completion that a stream's events add up to. Each event is its parsed data, or a string if that is not JSON.
pub fn assemble<'a>(events: impl IntoIterator<Item = &'a Value>) -> Result<Value, EndpointError> {
    let mut assembler = Assembler::default();
    for event in events {
        match event {
            Value::String(data) => assembler.parse(data)?.map_or(Ok(()), |chunk| assembler.add(&chunk))?,
            _ if assembler.is_done => break,
            chunk => assembler.add(chunk)?,
        }
    }
    assembler.finish()
}

impl Assembler {
    /// The chunk in an event's data. None from `[DONE]` on.
    pub(crate) fn parse(&mut self, data: &str) -> Result<Option<Value>, EndpointError> {
        self.is_done |= data.trim() == "[DONE]";
        if self.is_done {
            return Ok(None);
        }
        serde_json::from_str(data).map(Some).map_err(|error| Kind::ChunkNotJson.with_body(error))
    }

    pub(crate) fn add(&mut self, chunk: &Value) -> Result<(), EndpointError> {
        if !chunk["error"].is_null() {
            return Err(Kind::StreamError.with_body(&chunk["error"]));
        }
        if !chunk["usage"].is_null() {
            self.usage = chunk["usage"].clone();
        }
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        for piece in delta["tool_calls"].as_array().into_iter().flatten().filter_map(Value::as_object) {
            let at = continued_call(&self.calls, piece).unwrap_or_else(|| {
                self.calls.push(Map::new());
                self.calls.len() - 1
            });
            merge(&mut self.calls[at], piece);
        }
        let fields = delta.as_object().into_iter().flatten();
        merge(&mut self.message, fields.filter(|(key, _)| *key != "tool_calls"));
        if !choice["finish_reason"].is_null() {
            self.finish_reason = choice["finish_reason"].clone();
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<Value, EndpointError> {
        let Self { mut message, mut calls, finish_reason, usage, is_done } = self;
        if finish_reason.is_null() && !is_done {
            return Err(Kind::StreamIncomplete.into());
        }
        calls.iter_mut().for_each(|call| drop(call.shift_remove("index")));
        message.insert("tool_calls".into(), calls.into());
        Ok(json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}))
    }
}

/// The call that a piece continues. Servers leave out the id or the index, or give every call index 0.
fn continued_call(calls: &[Map<String, Value>], piece: &Map<String, Value>) -> Option<usize> {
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

fn merge<'a>(whole: &mut Map<String, Value>, piece: impl IntoIterator<Item = (&'a String, &'a Value)>) {
    for (key, value) in piece.into_iter().filter(|(_, value)| !value.is_null()) {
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
        let chunk = |piece| json!({"choices": [{"delta": {"tool_calls": [piece]}}]});
        let events: Vec<Value> = pieces.iter().map(chunk).chain(["[DONE]".into()]).collect();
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
        let events = [json!({"choices": [{"delta": {"content": "The refund was"}}]})];
        assert_eq!(super::assemble(&events).unwrap_err().kind, super::Kind::StreamIncomplete);
    }
}
