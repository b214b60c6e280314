//! Takes a tool's arguments and result out of what frameworks wrap them in.

use std::sync::LazyLock;

use badday_core::plain;
use regex::Regex;
use serde_json::{Value, json};

use super::json::{any_of, items, only, parsed};
use super::{Call, failure};

const MOST_WRAPPERS: usize = 8;
const TEXT_BLOCKS: [&str; 3] = ["text", "input_text", "output_text"];

/// Whether this is what an instrumentation writes in the place of content that it does not record.
pub(crate) fn is_hidden(text: &str) -> bool {
    ["__REDACTED__", "<elided>", "<not specified>"].contains(&text)
}

pub(super) fn arguments(value: &Value) -> Option<Value> {
    match parsed(value) {
        Value::Null => None,
        Value::String(text) if is_hidden(&text) => None,
        Value::String(text) if text.is_empty() => Some(json!({})),
        args => Some(args),
    }
}

/// A span may hold what the tool's wrapper was called with, and not only the arguments.
pub(super) fn span_arguments(value: &Value) -> Option<Value> {
    let args = arguments(value)?;
    let inner = match (items(&args["args"]), &args["kwargs"]) {
        // OpenLLMetry stores LangChain's whole callback.
        _ if args.get("input_str").is_some() => any_of(&args, &["inputs", "input_str"]),
        _ if args["type"] == "tool_call" => &args["args"],
        ([], named) if named.is_object() => named,
        ([one], named) if named.as_object().is_some_and(|named| named.is_empty()) => one,
        // Some arguments were passed by position, so their names are unknown.
        (_, named) if named.is_object() => return Some(json!([args["args"], named])),
        _ => only(&args, "input").filter(|input| input.is_string()).unwrap_or(&args),
    };
    Some(parsed(inner))
}

/// Gemini takes only objects as results, so ADK puts any other under `result`.
pub(super) fn gemini_result(response: &Value) -> &Value {
    only(response, "result").unwrap_or(response)
}

/// The text of a message's content, in any of its shapes.
pub(super) fn text(content: &Value) -> String {
    let texts = items(content).iter().filter_map(|block| match block["type"].as_str() {
        Some(kind) if TEXT_BLOCKS.contains(&kind) => any_of(block, &["text", "content"]).as_str(),
        None if block["thought"] != true => block.as_str().or(block["text"].as_str()),
        _ => None,
    });
    let texts: Vec<&str> = texts.collect();
    content.as_str().map_or_else(|| texts.join("\n"), str::to_owned)
}

/// Claude Code and its SDK add notes for the model to the user's messages and to results.
pub(super) fn without_reminders(text: &str) -> String {
    static REMINDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\s*<system-reminder>.*?</system-reminder>\s*").expect("valid"));
    REMINDER.replace_all(text, "").into_owned()
}

impl Call {
    /// `is_error` is what the trace says beside the result.
    pub(super) fn take_result(&mut self, wrapped: &Value, mut is_error: bool) {
        let mut value = parsed(wrapped);
        for _ in 0..MOST_WRAPPERS {
            let kind = value["type"].as_str().unwrap_or_default();
            is_error |= value["isError"] == true || value["is_error"] == true || kind.starts_with("error-");
            let Some(inner) = inside(&value) else { break };
            is_error |= value["status"] == "error";
            value = parsed(&inner);
        }
        // A framework may add advice after the tool's own error.
        let lead = value
            .as_str()
            .and_then(|text| serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?.ok());
        let value = lead.filter(|lead| lead.get("error").is_some()).unwrap_or(value);
        is_error |= failure::is_told_by(&value, self.args.as_ref());
        self.error = is_error.then(|| if value.is_null() { String::new() } else { plain(&value) });
        self.result = value;
    }
}

fn inside(value: &Value) -> Option<Value> {
    let is_block =
        |block: &Value| TEXT_BLOCKS.iter().any(|kind| block["type"] == *kind) && block["text"].is_string();
    let has_blocks = |list: &Value| !items(list).is_empty() && items(list).iter().all(is_block);
    let is_typed_value =
        value.as_object().is_some_and(|fields| fields.len() == 2) && value["type"].is_string();
    match value {
        _ if is_block(value) => Some(value["text"].clone()),
        _ if has_blocks(value) => Some(text(value).into()),
        _ if value["structuredContent"].is_object() && items(&value["content"]).is_empty() => {
            Some(value["structuredContent"].clone())
        }
        // LangChain's stored messages, and a LangGraph command that holds one.
        _ if value["type"] == "tool" && value["data"].is_object() => Some(value["data"].clone()),
        _ if value["type"] == "constructor" => value.get("kwargs").cloned(),
        _ if value["update"]["messages"].is_array() => items(&value["update"]["messages"]).last().cloned(),
        // Gemini's `FunctionResponse`.
        _ if value["name"].is_string() && is_within(value, &["id", "name", "response"]) => {
            value.get("response").map(|response| gemini_result(response).clone())
        }
        _ if has_blocks(&value["content"]) || value.get("tool_call_id").is_some() => {
            value.get("content").cloned()
        }
        _ if is_typed_value => value.get("value").cloned(),
        _ => value["output"].get("kwargs").or(value.get("structuredContent")).cloned(),
    }
}

fn is_within(value: &Value, keys: &[&str]) -> bool {
    value.as_object().is_some_and(|fields| fields.keys().all(|key| keys.contains(&key.as_str())))
}
