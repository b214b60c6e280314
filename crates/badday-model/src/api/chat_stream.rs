//! Puts the chunks of a streamed chat completion together.

use serde_json::{Map, Value, json};

use super::chat::text_of;
use super::items;
use super::stream::Assembler;
use crate::stop::End;

const REASONS: [&str; 2] = ["finish_reason", "native_finish_reason"];

#[derive(Default)]
pub(super) struct ChatAssembler {
    message: Map<String, Value>,
    calls: Vec<Map<String, Value>>,
    /// Those of `REASONS` that have come.
    reasons: Map<String, Value>,
    usage: Value,
}

impl Assembler for ChatAssembler {
    fn add(&mut self, chunk: &Value) -> String {
        if !chunk["usage"].is_null() {
            self.usage = chunk["usage"].clone();
        }
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        for piece in items(&delta["tool_calls"]).iter().filter_map(Value::as_object) {
            let at = continued_call(&self.calls, piece).unwrap_or_else(|| {
                self.calls.push(Map::new());
                self.calls.len() - 1
            });
            merge(&mut self.calls[at], piece);
        }
        let fields = delta.as_object().into_iter().flatten();
        merge(&mut self.message, fields.filter(|(key, _)| *key != "tool_calls"));
        for key in REASONS {
            // Some servers give every chunk an empty reason, and gateways close any stream with a `stop` of their own.
            let has_ended_early = self.reasons.get(key).is_some_and(|reason| End::named(reason).is_early());
            if End::named(&choice[key]) != End::Unstated && !has_ended_early {
                self.reasons.insert(key.into(), choice[key].clone());
            }
        }
        text_of(&delta["content"]) + &text_of(&delta["refusal"])
    }

    fn finish(self: Box<Self>, saw_done: bool) -> Option<Value> {
        let Self { mut message, mut calls, reasons: mut choice, usage } = *self;
        calls.iter_mut().for_each(|call| drop(call.shift_remove("index")));
        message.insert("tool_calls".into(), calls.into());
        let has_ended = saw_done || !choice.is_empty();
        choice.insert("message".into(), message.into());
        has_ended.then(|| json!({"choices": [choice], "usage": usage}))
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
        let is_repeated = matches!(key.as_str(), "role" | "id" | "type" | "name" | "format");
        match (whole.get_mut(key), value) {
            (Some(Value::String(text)), Value::String(more)) if !is_repeated || text.is_empty() => {
                text.push_str(more)
            }
            (Some(Value::String(_)), Value::String(_)) => {}
            (Some(Value::Object(inner)), Value::Object(more)) => merge(inner, more),
            (Some(Value::Array(parts)), Value::Array(more)) => {
                more.iter().for_each(|part| add_part(parts, part))
            }
            // Mistral sends its thinking as parts of the content, and the rest as text.
            (Some(Value::Array(parts)), Value::String(text)) if key == "content" => {
                add_part(parts, &json!({"type": "text", "text": text}));
            }
            _ => drop(whole.insert(key.clone(), value.clone())),
        }
    }
}

/// The pieces of one part's text are joined, as a secret could else not be found in it. A signature ends a part.
fn add_part(parts: &mut Vec<Value>, piece: &Value) {
    let has_text = ["text", "summary", "thinking", "signature"].iter().any(|key| !piece[key].is_null());
    let is_continued = |last: &&mut Value| {
        has_text
            && ["type", "index"].iter().all(|key| last[key] == piece[key])
            && (piece["id"].is_null() || piece["id"] == last["id"])
            && last["signature"].as_str().is_none_or(str::is_empty)
    };
    match (parts.last_mut().filter(is_continued), piece) {
        (Some(Value::Object(last)), Value::Object(more)) => merge(last, more),
        _ if piece["text"] == "" && piece["type"] == "text" => {}
        _ => parts.push(piece.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{Api, EndpointErrorKind};

    /// The name and the arguments of each call.
    fn calls(pieces: &[Value]) -> Vec<String> {
        let chunk = |piece| json!({"choices": [{"delta": {"tool_calls": [piece]}}]});
        let events: Vec<Value> = pieces.iter().map(chunk).chain(["[DONE]".into()]).collect();
        let whole = Api::Chat.assemble(&events).unwrap();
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
    fn the_pieces_of_a_part_are_joined_until_its_signature() {
        let message = |key: &str, pieces: &[Value]| {
            let chunks = pieces.iter().map(|piece| json!({"choices": [{"delta": {key: piece}}]}));
            let events: Vec<Value> = chunks.chain(["[DONE]".into()]).collect();
            Api::Chat.assemble(&events).unwrap()["choices"][0]["message"][key].clone()
        };
        let part = |text, signature| json!({"type": "reasoning.text", "format": "f", "text": text, "signature": signature});
        let sealed = json!({"type": "reasoning.encrypted", "data": "x"});
        let pieces = [part("a", ""), part("b", "s"), part("c", ""), sealed.clone(), sealed.clone()];
        let joined = message("reasoning_details", &pieces.map(|piece| json!([piece])));
        assert_eq!(joined, json!([part("ab", "s"), part("c", ""), sealed, sealed]));

        let thinking = |text| json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
        let pieces =
            [json!(""), json!([thinking("a")]), json!(""), json!([thinking("b")]), json!("c"), json!("d")];
        assert_eq!(message("content", &pieces), json!([thinking("ab"), {"type": "text", "text": "cd"}]));
    }

    #[test]
    fn a_stream_that_breaks_off_is_no_reply() {
        let events = [json!({"choices": [{"delta": {"content": "The refund was"}}]})];
        assert_eq!(Api::Chat.assemble(&events).unwrap_err().kind, EndpointErrorKind::StreamIncomplete);
    }
}
