//! Messages as Chat Completions, Responses, Anthropic's Messages or OpenTelemetry's GenAI spans hold them.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::trace::json::{any_of, dotted, items, string};
use crate::trace::{Call, Event, Run, payload};

const ROLES: [&str; 4] = ["system", "user", "assistant", "tool"];
const CALLS: [&str; 8] = [
    "function",
    "function_call",
    "custom_tool_call",
    "tool_use",
    "mcp_tool_use",
    "tool_call",
    "tool-call",
    "mcp_call",
];
const RESULTS: [&str; 6] = [
    "function_call_output",
    "custom_tool_call_output",
    "tool_result",
    "mcp_tool_result",
    "tool_call_response",
    "tool-result",
];

#[derive(Default)]
struct Reader {
    events: Vec<Event>,
    /// The places among the events of the calls that have no result yet.
    open: VecDeque<usize>,
}

pub(super) fn is_one(value: &Value) -> bool {
    value["role"].is_string() || is_among(value, &CALLS) || is_among(value, &RESULTS)
}

pub(super) fn is_prompt(message: &Value) -> bool {
    message["role"] == "user" && !items(content(message)).iter().any(|part| is_among(part, &RESULTS))
}

pub(in crate::trace) fn run(messages: &[Value]) -> Run {
    let mut reader = Reader::default();
    messages.iter().for_each(|message| reader.message(message));
    Run { events: reader.events, ..Run::default() }
}

fn is_among(part: &Value, kinds: &[&str]) -> bool {
    part["type"].as_str().is_some_and(|kind| kinds.contains(&kind))
}

fn content(message: &Value) -> &Value {
    any_of(message, &["parts", "content"])
}

fn id_in(part: &Value, keys: &[&str]) -> Option<String> {
    Some(any_of(part, keys)).filter(|id| !id.is_null() && *id != "").map(badday_core::plain)
}

impl Reader {
    fn message(&mut self, message: &Value) {
        let content = content(message);
        // Langfuse's handlers for LangChain give a result its tool's name as the role.
        let is_open = |place: &usize| matches!(&self.events[*place], Event::Call(call) if message["role"] == *call.tool);
        if !ROLES.iter().any(|role| message["role"] == *role)
            && message["role"].is_string()
            && self.open.iter().any(is_open)
        {
            return self.result(&json!({"name": message["role"]}), None, content);
        }
        let is_result = message["role"] == "tool" || message["role"] == "function";
        if is_result && !items(content).iter().any(|part| is_among(part, &RESULTS)) {
            // Langfuse lists the tools' definitions as messages of this role.
            if content.get("function").is_none() {
                self.result(message, id_in(message, &["tool_call_id"]), content);
            }
            return;
        }
        let text = payload::without_reminders(&payload::text(content));
        match message["role"].as_str().filter(|_| !text.trim().is_empty() && !payload::is_hidden(&text)) {
            Some("user") if is_prompt(message) => self.user(text),
            Some("assistant" | "model") => {
                self.drop_aside();
                self.events.push(Event::Answer(text));
            }
            _ => {}
        }
        // LangChain has each call both here and in the content.
        let listed = items(dotted(message, &["tool_calls", "additional_kwargs.tool_calls"]));
        for part in [message].into_iter().chain(items(content)) {
            if is_among(part, &CALLS) && listed.is_empty() {
                self.call(part);
            } else if is_among(part, &RESULTS) {
                let id = id_in(part, &["call_id", "tool_use_id", "toolCallId", "id"]);
                self.result(part, id, any_of(part, &["output", "response", "result", "content"]));
            }
        }
        let oldest_form = message.get("function_call").filter(|call| call.is_object() && listed.is_empty());
        listed.iter().chain(oldest_form).for_each(|call| self.call(call));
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
        let mut call = Call {
            id: id_in(part, &["call_id", "toolCallId", "id"]),
            tool: string(any_of(function, &["name", "toolName"])),
            args: payload::arguments(any_of(function, &["arguments", "input", "args"])),
            ..Call::default()
        };
        self.drop_aside();
        // The provider makes such a call itself, and the item has its result.
        match part["type"] == "mcp_call" {
            true => call.take_result(any_of(part, &["error", "output"]), !part["error"].is_null()),
            false => self.open.push_back(self.events.len()),
        }
        self.events.push(Event::Call(Box::new(call)));
    }

    /// A result with no id, as Gemini's, is that of the first open call to its tool.
    fn result(&mut self, part: &Value, id: Option<String>, result: &Value) {
        let is_its = |place: &usize| match &self.events[*place] {
            Event::Call(call) if call.id.is_some() && id.is_some() => call.id == id,
            Event::Call(call) => part["name"].as_str().is_none_or(|name| name == call.tool),
            _ => false,
        };
        let place = self.open.iter().position(is_its).and_then(|at| self.open.remove(at));
        if let Some(Event::Call(call)) = place.map(|place| &mut self.events[place]) {
            call.take_result(result, part["is_error"] == true || part["status"] == "error");
        }
    }
}
