//! Conversations, from saved messages. Each framework's own form is first put into that of a model's API.

mod bedrock;
mod gemini;
mod langchain;
mod pydantic_ai;
mod reader;

use serde_json::Value;

use super::json::{any_of, dotted, items, parsed};
use super::{Run, tools};
pub(super) use reader::run;

/// The keys under which requests, replies and saved states hold messages, in the order in which they are tried.
const HOLDERS: [&str; 20] = [
    "messages",
    "contents",
    "events",
    "new_message",
    "generations",
    "choices",
    "message",
    "values",
    "channel_values",
    "checkpoint",
    "state",
    "update",
    "session",
    "all_messages",
    "chat_history",
    "history",
    "input",
    "output",
    "kwargs",
    "args",
];
/// Text may hold JSON that holds text, without end.
const DEEPEST: usize = 12;

/// The documents are the messages of one conversation, or each holds a conversation.
pub(super) fn runs(documents: &[Value]) -> Vec<Run> {
    let own: Vec<Value> = documents.iter().filter_map(translated).flatten().collect();
    if !own.is_empty() {
        return vec![run(&own)];
    }
    let mut held: Vec<(&Value, Vec<Value>)> = documents.iter().map(|it| (it, with_reply(it))).collect();
    held.retain(|(_, messages)| !messages.is_empty());
    // LangGraph's history of a thread has its state after each step, the newest first.
    held.dedup_by(|(older, start), (_, whole)| older.get("values").is_some() && whole.starts_with(start));
    let runs = held.iter().map(|(document, messages)| Run {
        id: document.get("events").and(document["id"].as_str()).map(str::to_owned),
        tools: tools::in_request(document),
        ..run(messages)
    });
    runs.collect()
}

fn with_reply(document: &Value) -> Vec<Value> {
    match any_of(document, &["messages", "input", "inputs", "contents", "request"]) {
        Value::Null => within(document),
        request => {
            let reply = dotted(document, &["output", "outputs", "choices", "response"]);
            let prompt = request.as_str().map(|text| vec![user(text)]).filter(|_| !within(reply).is_empty());
            joined(
                Some(within(request)).filter(|it| !it.is_empty()).or(prompt).unwrap_or_default(),
                within(reply),
            )
        }
    }
}

pub(super) fn user(text: &str) -> Value {
    serde_json::json!({"role": "user", "content": text})
}

/// A graph's output is its whole state, which has the input again.
pub(super) fn joined(input: Vec<Value>, output: Vec<Value>) -> Vec<Value> {
    if output.iter().any(reader::is_prompt) { output } else { [input, output].concat() }
}

/// Whether these messages have only results, as when the provider keeps the earlier ones.
pub(super) fn is_continuation(input: &[Value]) -> bool {
    run(input).events.is_empty()
}

/// The messages that a value holds, each in a form that [`run`] reads.
pub(super) fn within(value: &Value) -> Vec<Value> {
    search(value, DEEPEST)
}

fn search(value: &Value, depth: usize) -> Vec<Value> {
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    translated(value).unwrap_or_else(|| match value {
        Value::String(_) => {
            Some(parsed(value)).filter(|it| !it.is_string()).map_or(Vec::new(), |it| search(&it, depth))
        }
        Value::Array(_) => items(value).iter().flat_map(|item| search(item, depth)).collect(),
        _ => {
            let mut found = HOLDERS.iter().filter_map(|key| Some(search(value.get(key)?, depth)));
            found.find(|messages| !messages.is_empty()).unwrap_or_default()
        }
    })
}

/// Nothing, for a value that is no message.
fn translated(value: &Value) -> Option<Vec<Value>> {
    langchain::message(value)
        .map(|message| vec![message])
        .or_else(|| pydantic_ai::messages(value))
        .or_else(|| gemini::messages(value))
        .or_else(|| bedrock::messages(value))
        .or_else(|| reader::is_one(value).then(|| vec![value.clone()]))
}
