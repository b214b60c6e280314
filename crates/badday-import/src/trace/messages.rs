//! A conversation, as Chat Completions, Responses, Anthropic's Messages or OpenTelemetry's GenAI spans hold it.

use std::collections::VecDeque;

use serde_json::Value;

use super::{Call, Event, Run, any_of, items, payload};

const CALLS: [&str; 6] = ["function", "function_call", "tool_use", "tool_call", "tool-call", "mcp_call"];
const RESULTS: [&str; 4] = ["function_call_output", "tool_result", "tool_call_response", "tool-result"];

#[derive(Default)]
struct Reader {
    events: Vec<Event>,
    /// The id of each call that has no result yet, with its place among the events.
    open: VecDeque<(Value, usize)>,
}

pub(super) fn is_one(value: &Value) -> bool {
    value["role"].is_string() || is_among(value, &CALLS)
}

/// Of a list of messages, or of a request that holds one.
pub(super) fn run_in(document: &Value) -> Option<Run> {
    let list = if document.is_array() { document } else { any_of(document, &["messages", "input"]) };
    let reply = items(&document["output"]).iter().chain(document["choices"][0].get("message"));
    let all: Vec<Value> = list.as_array()?.iter().chain(reply).cloned().collect();
    Some(Run { tools: payload::definitions(&document["tools"]), ..run(&all) })
}

pub(super) fn run(messages: &[Value]) -> Run {
    let mut reader = Reader::default();
    messages.iter().for_each(|message| reader.message(message));
    Run { events: reader.events, ..Run::default() }
}

fn is_among(part: &Value, kinds: &[&str]) -> bool {
    kinds.iter().any(|kind| part["type"] == *kind)
}

impl Reader {
    fn message(&mut self, message: &Value) {
        let content = any_of(message, &["parts", "content"]);
        if message["role"] == "tool" && !items(content).iter().any(|part| is_among(part, &RESULTS)) {
            return self.result(&message["tool_call_id"], content, message["status"] == "error");
        }
        let text = payload::text(content);
        let has_results = items(content).iter().any(|part| is_among(part, &RESULTS));
        match message["role"].as_str().filter(|_| !text.trim().is_empty()) {
            Some("user") if !has_results => self.user(text),
            Some("assistant") => {
                self.drop_aside();
                self.events.push(Event::Answer(text));
            }
            _ => {}
        }
        for part in [message].into_iter().chain(items(content)) {
            if is_among(part, &CALLS) {
                self.call(part);
            } else if is_among(part, &RESULTS) {
                let id = any_of(part, &["call_id", "tool_use_id", "toolCallId", "id"]);
                self.result(
                    id,
                    any_of(part, &["output", "response", "result", "content"]),
                    part["is_error"] == true,
                );
            }
        }
        items(&message["tool_calls"]).iter().for_each(|call| self.call(call));
    }

    /// Messages in a row are one turn.
    fn user(&mut self, text: String) {
        match self.events.last_mut() {
            Some(Event::User(earlier)) => *earlier += &format!("\n\n{text}"),
            _ => self.events.push(Event::User(text)),
        }
    }

    /// What the model says on the way is no answer.
    fn drop_aside(&mut self) {
        self.events.pop_if(|last| matches!(last, Event::Answer(_)));
    }

    fn call(&mut self, part: &Value) {
        let function = part.get("function").unwrap_or(part);
        let tool = any_of(function, &["name", "toolName"]).as_str().unwrap_or_default();
        let args = payload::arguments(any_of(function, &["arguments", "input", "args"]));
        let mut call = Call { tool: tool.to_owned(), args, ..Call::default() };
        self.drop_aside();
        // The provider makes such a call itself, and the item has its result.
        match part["type"] == "mcp_call" {
            true => call.take_result(any_of(part, &["error", "output"]), !part["error"].is_null()),
            false => self
                .open
                .push_back((any_of(part, &["call_id", "toolCallId", "id"]).clone(), self.events.len())),
        }
        self.events.push(Event::Call(Box::new(call)));
    }

    fn result(&mut self, id: &Value, result: &Value, is_error: bool) {
        let place = self.open.iter().position(|(open, _)| open == id || id.is_null());
        if let Some(Event::Call(call)) =
            place.and_then(|place| self.events.get_mut(self.open.remove(place)?.1))
        {
            call.take_result(result, is_error);
        }
    }
}
