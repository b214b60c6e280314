//! What the tap has to know of each model API.

mod anthropic;
mod chat;
mod responses;

use badday_model::Tokens;
use serde_json::Value;

use super::content::{Content, Event};

static ALL: [Dialect; 3] = [chat::DIALECT, responses::DIALECT, anthropic::DIALECT];

/// Its other functions take a reply that is gathered.
pub(super) struct Dialect {
    path_end: &'static str,
    /// The same stream with each text in one piece, unless it broke off.
    gather: fn(&[Event]) -> Option<Vec<Event>>,
    usage: fn(&Content) -> Value,
    /// The function and the arguments of each tool call.
    pub(super) asked: fn(&Content) -> Vec<(String, String)>,
    /// The text for the user, without thoughts.
    said: fn(&Content) -> String,
    /// Ends the reply at the call with this index, of whose arguments this text is left.
    pub(super) cut: fn(&mut Content, usize, &str),
}

impl Dialect {
    pub(super) fn at(path: &str) -> Option<&'static Self> {
        ALL.iter().find(|dialect| path.trim_end_matches('/').ends_with(dialect.path_end))
    }

    pub(super) fn gathered(&self, content: &Content) -> Option<Content> {
        match content {
            Content::Json(value) => value.is_object().then(|| content.clone()),
            Content::Events(events) => (self.gather)(events).map(Content::Events),
            Content::Text(_) => None,
        }
    }

    /// What the model said beside its tool calls. A reply with none may be a step that no user sees.
    pub(super) fn remark(&self, content: &Content) -> Option<String> {
        let content = self.gathered(content)?;
        (!(self.asked)(&content).is_empty()).then(|| (self.said)(&content))
    }

    pub(super) fn tokens(&self, content: &Content) -> Option<Tokens> {
        Tokens::from_usage(&(self.usage)(&self.gathered(content)?))
    }
}

/// Adds the text of each event to that of the first with the same `stream_key`. The text is at one of the `pointers`.
fn join_pieces(events: &[Event], pointers: &[&str], stream_key: impl Fn(&Value) -> Value) -> Vec<Event> {
    let (mut joined, mut firsts) = (Vec::<Event>::new(), std::collections::HashMap::new());
    for event in events {
        let piece = pointers.iter().find_map(|at| Some((at, event.data.pointer(at)?.as_str()?)));
        let first = piece.and_then(|(at, piece)| {
            let index = *firsts.entry((at, stream_key(&event.data).to_string())).or_insert(joined.len());
            Some((joined.get_mut(index)?.data.pointer_mut(at)?, piece))
        });
        match first {
            Some((Value::String(text), piece)) => text.push_str(piece),
            _ => joined.push(event.clone()),
        }
    }
    joined
}

/// The text of the parts of this type.
fn text_of(parts: &Value, kind: &str) -> String {
    items(parts).iter().filter(|part| part["type"] == kind).filter_map(|part| part["text"].as_str()).collect()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Where the call with this index stands among items of which some are calls of type `kind`.
fn position_of_call(all: &Value, kind: &str, index: usize) -> Option<usize> {
    items(all).iter().enumerate().filter(|(_, item)| item["type"] == kind).nth(index).map(|(at, _)| at)
}

fn truncate(list: &mut Value, length: usize) {
    list.as_array_mut().into_iter().for_each(|items| items.truncate(length));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_text_beside_a_call_is_a_remark() {
        let stream = |all: Value| {
            Content::Events(
                items(&all).iter().map(|data| Event { event: None, data: data.clone() }).collect(),
            )
        };
        let call = json!({"index": 0, "id": "1", "function": {"name": "pay", "arguments": "{}"}});
        let delta = |delta: Value, end: Value| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": end}]});
        let response = json!({"output": [
            {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]},
            {"type": "message", "content": [{"type": "output_text", "text": "Paid."}]},
            {"type": "function_call", "name": "pay", "arguments": "{}"},
        ]});
        let replies = [
            (
                "/chat/completions",
                Content::Json(json!({"choices": [{"message": {"content": "Paid.", "tool_calls": [call]}}]})),
            ),
            (
                "/chat/completions",
                stream(json!([
                    delta(json!({"content": "Pa"}), Value::Null),
                    delta(json!({"content": "id.", "tool_calls": [call]}), json!("tool_calls")),
                ])),
            ),
            ("/responses", stream(json!([{"type": "response.completed", "response": response}]))),
            ("/responses", Content::Json(response)),
            (
                "/messages",
                Content::Json(
                    json!({"content": [{"type": "text", "text": "Paid."}, {"type": "tool_use", "name": "pay"}]}),
                ),
            ),
            (
                "/messages",
                stream(json!([
                    {"index": 0, "delta": {"thinking": "Hm."}},
                    {"index": 1, "delta": {"text": "Pa"}},
                    {"index": 1, "delta": {"text": "id."}},
                    {"index": 2, "content_block": {"type": "tool_use", "name": "pay"}},
                    {"type": "message_stop"},
                ])),
            ),
        ];
        for (path, reply) in &replies {
            assert_eq!(Dialect::at(path).unwrap().remark(reply).as_deref(), Some("Paid."), "{path}");
        }
        let answer = Content::Json(json!({"choices": [{"message": {"content": "Paid."}}]}));
        assert_eq!(Dialect::at("/chat/completions").unwrap().remark(&answer), None);
    }
}
