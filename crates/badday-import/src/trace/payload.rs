//! Takes a tool's arguments and result out of what frameworks wrap them in.

use std::sync::LazyLock;

use badday_core::plain;
use regex::Regex;
use serde_json::{Value, json};

use super::{Call, Definition, any_of, items};

const MOST_WRAPPERS: usize = 8;
const TEXT_BLOCKS: [&str; 3] = ["text", "input_text", "output_text"];
/// A longer text that speaks of a timeout is more likely a document.
const LONGEST_ERROR_BYTES: usize = 200;

/// Text that holds JSON, as that JSON.
pub(super) fn parsed(value: &Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

pub(super) fn arguments(value: &Value) -> Option<Value> {
    match parsed(value) {
        Value::Null => None,
        Value::String(text) if text.is_empty() => Some(json!({})),
        // OpenLLMetry stores LangChain's whole callback.
        wrapped if wrapped.get("input_str").is_some() && wrapped["inputs"].is_object() => {
            Some(wrapped["inputs"].clone())
        }
        args => Some(args),
    }
}

/// The text of a message's content, in any of its shapes.
pub(super) fn text(content: &Value) -> String {
    let blocks = items(content).iter().filter(|block| TEXT_BLOCKS.iter().any(|kind| block["type"] == *kind));
    let texts: Vec<&str> = blocks.filter_map(|block| any_of(block, &["text", "content"]).as_str()).collect();
    content.as_str().map_or_else(|| texts.join("\n"), str::to_owned)
}

impl Call {
    /// `is_error` is what the trace says beside the result.
    pub(super) fn take_result(&mut self, wrapped: &Value, mut is_error: bool) {
        static ERROR_TEXT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^\W*(an? )?(\w*(error|exception)\b|traceback|failed\b|(request |tool )?timed out|timeout\b)").expect("valid")
        });
        static ERROR_WORDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(?i)timed out|permission denied|too many requests|connection (was )?(lost|reset|closed)",
            )
            .expect("valid")
        });
        let mut value = parsed(wrapped);
        for _ in 0..MOST_WRAPPERS {
            let kind = value["type"].as_str().unwrap_or_default();
            is_error |= value["isError"] == true || value["is_error"] == true || kind.starts_with("error-");
            is_error |= value["status"] == "error";
            let Some(inner) = inside(&value) else { break };
            value = parsed(&inner);
        }
        // A framework may add advice after the tool's own error.
        let lead = value
            .as_str()
            .and_then(|text| serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?.ok());
        let value = lead.filter(|lead| lead.get("error").is_some()).unwrap_or(value);
        is_error |= match &value {
            Value::String(text) => {
                ERROR_TEXT.is_match(text) || (text.len() <= LONGEST_ERROR_BYTES && ERROR_WORDS.is_match(text))
            }
            other => {
                let has_error = ![Value::Null, json!(false), json!("")].contains(&other["error"]);
                (has_error || other["success"] == false || other["ok"] == false) && other.get("id").is_none()
            }
        };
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
        _ if has_blocks(&value["content"]) || value.get("tool_call_id").is_some() => {
            value.get("content").cloned()
        }
        _ if is_typed_value => value.get("value").cloned(),
        _ => value["output"].get("kwargs").or(value.get("structuredContent")).cloned(),
    }
}

pub(super) fn definitions(list: &Value) -> Vec<Definition> {
    let all = parsed(list);
    let each = items(&all).iter().map(parsed).filter_map(|tool| {
        let tool = tool.get("function").unwrap_or(&tool);
        Some(Definition {
            name: tool["name"].as_str()?.to_owned(),
            description: tool["description"].as_str().unwrap_or_default().to_owned(),
            schema: any_of(tool, &["parameters", "input_schema", "inputSchema"]).clone(),
        })
    });
    each.filter(|tool| tool.schema.is_object()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Call;

    #[test]
    fn an_error_is_told_from_a_result_that_speaks_of_one() {
        let is_error = |result| {
            let mut call = Call::default();
            call.take_result(&result, false);
            call.error.is_some()
        };
        for error in
            [json!("Error: 403"), json!("TimeoutError: no reply"), json!("{\"error\": \"x\"}\n\nTry again.")]
        {
            assert!(is_error(error.clone()), "{error}");
        }
        for result in
            [json!({"id": "j1", "error": "disk full"}), json!({"error": null}), json!("Errors fell by half.")]
        {
            assert!(!is_error(result.clone()), "{result}");
        }
    }
}
