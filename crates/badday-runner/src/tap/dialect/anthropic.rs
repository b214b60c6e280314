//! Anthropic's Messages.

use badday_core::plain;
use serde_json::{Map, Value, json};

use super::{Content, Dialect, Event, items, join_pieces, position_of_call, text_of, truncate};

pub(super) const DIALECT: Dialect = Dialect { path_end: "/messages", gather, usage, asked, said, cut };

const CALL: &str = "tool_use";
const ARGUMENTS: &str = "/delta/partial_json";

fn gather(events: &[Event]) -> Option<Vec<Event>> {
    let pointers = [ARGUMENTS, "/delta/text", "/delta/thinking"];
    let has_end = events.iter().any(|event| event.data["type"] == "message_stop");
    has_end.then(|| join_pieces(events, &pointers, |data| data["index"].clone()))
}

/// A stream gives the input's count at its start, and running totals later.
fn usage(content: &Content) -> Value {
    let parts = match content {
        Content::Json(whole) => vec![&whole["usage"]],
        Content::Events(events) => {
            events.iter().flat_map(|Event { data, .. }| [&data["message"]["usage"], &data["usage"]]).collect()
        }
        Content::Text(_) => Vec::new(),
    };
    let counts = parts.into_iter().filter_map(Value::as_object).flat_map(Map::clone);
    counts.filter(|(_, count)| !count.is_null()).collect()
}

/// The index of each block of a stream that is a call, with the tool's name.
fn streamed_calls(events: &[Event]) -> impl Iterator<Item = (&Value, &Value)> {
    let starts = events.iter().filter(|event| event.data["content_block"]["type"] == CALL);
    starts.map(|Event { data, .. }| (&data["index"], &data["content_block"]["name"]))
}

fn said(content: &Content) -> String {
    match content {
        Content::Json(whole) => text_of(&whole["content"], "text"),
        Content::Events(events) => {
            events.iter().filter_map(|event| event.data["delta"]["text"].as_str()).collect()
        }
        Content::Text(_) => String::new(),
    }
}

fn asked(content: &Content) -> Vec<(String, String)> {
    match content {
        Content::Json(whole) => {
            let calls = items(&whole["content"]).iter().filter(|block| block["type"] == CALL);
            calls.map(|call| (plain(&call["name"]), call["input"].to_string())).collect()
        }
        Content::Events(events) => {
            let arguments = |index: &Value| {
                let of_block = events.iter().filter(|event| event.data["index"] == *index);
                of_block.filter_map(|event| event.data.pointer(ARGUMENTS)).map(plain).collect()
            };
            streamed_calls(events).map(|(index, name)| (plain(name), arguments(index))).collect()
        }
        Content::Text(_) => Vec::new(),
    }
}

fn cut(content: &mut Content, index: usize, left: &str) {
    match content {
        Content::Json(whole) => {
            let Some(at) = position_of_call(&whole["content"], CALL, index) else { return };
            truncate(&mut whole["content"], at + 1);
            (whole["content"][at]["input"], whole["stop_reason"]) = (closed(left), "max_tokens".into());
        }
        Content::Events(events) => {
            let Some(at) = streamed_calls(events).nth(index).and_then(|(at, _)| at.as_u64()) else { return };
            events.retain(|event| event.data["index"].as_u64().is_none_or(|other| other <= at));
            for Event { data, .. } in events {
                let is_cut = data["index"] == at;
                data.pointer_mut(ARGUMENTS)
                    .filter(|_| is_cut)
                    .into_iter()
                    .for_each(|text| *text = left.into());
                data.pointer_mut("/delta/stop_reason").into_iter().for_each(|why| *why = "max_tokens".into());
            }
        }
        Content::Text(_) => {}
    }
}

/// A reply that is not streamed holds an object even for cut-off arguments, and only its stop reason tells.
fn closed(start: &str) -> Value {
    let (mut open, mut is_in_text, mut characters) = (String::new(), false, start.chars());
    while let Some(character) = characters.next() {
        match (character, is_in_text) {
            ('\\', true) => drop(characters.next()),
            ('"', _) => is_in_text = !is_in_text,
            ('{', false) => open.insert(0, '}'),
            ('[', false) => open.insert(0, ']'),
            ('}' | ']', false) if !open.is_empty() => drop(open.remove(0)),
            _ => {}
        }
    }
    let quote = if is_in_text { "\"" } else { "" };
    serde_json::from_str(&format!("{start}{quote}{open}")).unwrap_or(json!({}))
}
