//! Puts the events of a streamed Anthropic message together.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::stream::Assembler;

type Fields = Map<String, Value>;

#[derive(Default)]
pub(super) struct MessagesAssembler {
    message: Fields,
    usage: Fields,
    /// By their index.
    blocks: BTreeMap<u64, Fields>,
    has_stopped: bool,
}

impl Assembler for MessagesAssembler {
    fn add(&mut self, event: &Value) -> String {
        let index = event["index"].as_u64().unwrap_or(0);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => {
                *self = Self::default();
                self.message.extend(given(&event["message"]));
                self.usage.extend(given(&event["message"]["usage"]));
            }
            "content_block_start" => {
                let block = &event["content_block"];
                self.blocks.insert(index, block.as_object().cloned().unwrap_or_default());
                return text_if(block, "text");
            }
            "content_block_delta" => {
                add_delta(self.blocks.entry(index).or_default(), &event["delta"]);
                return text_if(&event["delta"], "text_delta");
            }
            // The counts are running totals.
            "message_delta" => {
                self.message.extend(given(&event["delta"]));
                self.usage.extend(given(&event["usage"]));
            }
            "message_stop" => self.has_stopped = true,
            _ => {}
        }
        String::new()
    }

    fn finish(self: Box<Self>, _: bool) -> Option<Value> {
        let Self { mut message, usage, blocks, has_stopped } = *self;
        message.insert("content".into(), blocks.into_values().filter(|it| it.contains_key("type")).collect());
        message.insert("usage".into(), usage.into());
        has_stopped.then_some(message.into())
    }
}

fn add_delta(block: &mut Fields, delta: &Value) {
    match delta["type"].as_str().unwrap_or_default() {
        "text_delta" => {
            block.entry("type").or_insert("text".into());
            append(block, "text", &delta["text"]);
        }
        "thinking_delta" => append(block, "thinking", &delta["thinking"]),
        // The text is kept, so that broken arguments can be told from whole ones.
        "input_json_delta" if block.get("type").is_some_and(|kind| kind == "tool_use") => {
            append(block, "input", &delta["partial_json"]);
        }
        "citations_delta" => match block.entry("citations").or_insert(Value::Null) {
            Value::Array(citations) => citations.push(delta["citation"].clone()),
            none => *none = vec![delta["citation"].clone()].into(),
        },
        "signature_delta" | "compaction_delta" => block.extend(given(delta).filter(|(key, _)| key != "type")),
        _ => {}
    }
}

fn append(block: &mut Fields, key: &str, piece: &Value) {
    let Some(piece) = piece.as_str().filter(|piece| !piece.is_empty()) else { return };
    match block.entry(key).or_insert(Value::Null) {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}

fn given(object: &Value) -> impl Iterator<Item = (String, Value)> {
    object.as_object().cloned().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

fn text_if(part: &Value, kind: &str) -> String {
    part["text"].as_str().filter(|_| part["type"] == kind).unwrap_or_default().to_owned()
}
