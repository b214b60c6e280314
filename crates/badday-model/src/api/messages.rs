//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::call::ensure_id;
use super::messages_stream::MessagesAssembler;
use super::{JsonRewrite, Prompt, Reply, RequestedCall, Wire, paragraphs, texts};
use crate::stop::{End, Stop};
use crate::{EndpointError, EndpointErrorKind as Kind, Tokens, ToolOutput};

/// The API has no default.
const DEFAULT_CAP: u64 = 8192;

pub(super) static WIRE: Wire = Wire {
    path: &["v1", "messages"],
    request,
    read,
    results,
    assembler: || Box::<MessagesAssembler>::default(),
};

fn request(prompt: &Prompt) -> Value {
    let tools = prompt
        .tools
        .iter()
        .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}));
    // The API can give an empty reply, and refuses to take one back.
    let is_empty =
        |it: &Value| it["role"] == "assistant" && (it["content"] == json!([]) || is_blank(&it["content"]));
    let messages = prompt.messages.iter().filter(|message| !is_empty(message));
    // Thinking counts against the cap, and its budget must be below it.
    let budget = prompt.fields.get("thinking").and_then(|thinking| thinking["budget_tokens"].as_u64());
    let usual_cap = DEFAULT_CAP.saturating_add(budget.unwrap_or(0));
    let mut request = json!({
        "model": prompt.model,
        "max_tokens": prompt.max_reply_tokens.map_or(usual_cap, |cap| cap.get() as u64),
        "messages": messages.collect::<Vec<_>>(),
        "tools": tools.collect::<Vec<_>>(),
    });
    if let Some(system) = prompt.system {
        request["system"] = system.into();
    }
    if prompt.is_streamed {
        request["stream"] = true.into();
    }
    request
}

fn read(body: &Value, step: usize, rewrite: JsonRewrite) -> Result<Reply, EndpointError> {
    let content = &body["content"];
    let Some(mut blocks) = content.as_array().cloned() else {
        return Err(Kind::NotAMessage.with_body(body));
    };
    let mut calls = Vec::new();
    for (index, block) in blocks.iter_mut().enumerate().filter(|(_, block)| block["type"] == "tool_use") {
        let id = ensure_id(block, "id", step, index);
        let call = id.and_then(|id| RequestedCall::read(id, block, "input", rewrite));
        let call = call.ok_or_else(|| Kind::CallWithoutName.with_body(&block))?;
        block["input"] = call.args.clone().unwrap_or_default().into();
        calls.push(call);
    }
    let end = End::named(&body["stop_reason"]);
    // The API refuses blank text, and thinking that ends a message, as that of a cut reply may.
    blocks.retain(|block| !(block["type"] == "text" && is_blank(&block["text"])));
    let is_thinking = |block: &mut Value| block["type"] == "thinking" || block["type"] == "redacted_thinking";
    while blocks.pop_if(is_thinking).is_some() {}
    let mut text: String = texts(content, "text", "text").collect();
    if text.is_empty() && end == End::Stopped(Stop::Refusal) {
        text = body["stop_details"]["explanation"].as_str().unwrap_or_default().to_owned();
    }
    Ok(Reply {
        messages: vec![json!({"role": "assistant", "content": blocks})],
        text,
        reasoning: paragraphs(texts(content, "thinking", "thinking")),
        calls,
        tokens: Tokens::from_usage(&body["usage"]),
        end,
    })
}

fn is_blank(text: &Value) -> bool {
    text.as_str().is_some_and(|text| text.trim().is_empty())
}

fn results(outputs: Vec<(String, ToolOutput)>) -> Vec<Value> {
    let blocks = outputs.into_iter().map(|(id, output)| {
        json!({"type": "tool_result", "tool_use_id": id, "content": output.text, "is_error": output.is_error})
    });
    vec![json!({"role": "user", "content": blocks.collect::<Vec<_>>()})]
}
