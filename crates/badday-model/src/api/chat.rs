//! The Chat Completions API, as OpenAI and compatible servers speak it.

use serde_json::{Value, json};

use super::call::ensure_id;
use super::chat_stream::ChatAssembler;
use super::{JsonRewrite, Prompt, Reply, RequestedCall, Wire, items, paragraphs, texts};
use crate::stop::{End, Stop};
use crate::{EndpointError, EndpointErrorKind as Kind, Tokens, ToolOutput};

pub(super) static WIRE: Wire = Wire {
    path: &["chat", "completions"],
    request,
    read,
    results,
    assembler: || Box::<ChatAssembler>::default(),
};

fn request(prompt: &Prompt) -> Value {
    let system = prompt.system.map(|text| json!({"role": "system", "content": text}));
    let messages: Vec<&Value> = system.iter().chain(prompt.messages).collect();
    let tools = prompt.tools.iter().map(|tool| {
        let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
        json!({"type": "function", "function": function})
    });
    let mut request = json!({"model": prompt.model, "messages": messages});
    // The API refuses an empty list.
    if !prompt.tools.is_empty() {
        request["tools"] = tools.collect();
    }
    if let Some(cap) = prompt.max_reply_tokens {
        request[prompt.form.cap_field] = cap.get().into();
    }
    if prompt.is_streamed {
        request["stream"] = true.into();
        request["stream_options"] = json!({"include_usage": true});
    }
    request
}

fn read(body: &Value, step: usize, rewrite: JsonRewrite) -> Result<Reply, EndpointError> {
    let choice = &body["choices"][0];
    let given = &choice["message"];
    let Some(mut message) = given.as_object().cloned() else {
        return Err(Kind::NotACompletion.with_body(body));
    };
    let (mut listed, mut calls) = (items(&given["tool_calls"]).to_vec(), Vec::new());
    for (index, call) in listed.iter_mut().enumerate() {
        let read = read_call(call, step, index, rewrite);
        calls.push(read.ok_or_else(|| Kind::CallWithoutFunction.with_body(&call))?);
    }
    let refusal = text_of(&given["refusal"]);
    // OpenRouter gives its provider's reason beside its own.
    let end = match End::named(&choice["native_finish_reason"]) {
        _ if !refusal.is_empty() => End::Stopped(Stop::Refusal),
        native if native.is_early() => native,
        _ => End::named(&choice["finish_reason"]),
    };
    let text = text_of(&given["content"]) + &refusal;
    message.shift_remove("tool_calls");
    message.insert("role".into(), "assistant".into());
    if calls.is_empty() {
        // Only a message with calls may go back with null content.
        message.insert("content".into(), text.clone().into());
    } else {
        message.insert("tool_calls".into(), listed.into());
    }
    let tokens = Tokens::from_usage(&body["usage"]);
    Ok(Reply { messages: vec![message.into()], text, reasoning: reasoning_of(given), calls, tokens, end })
}

fn read_call(call: &mut Value, step: usize, index: usize, rewrite: JsonRewrite) -> Option<RequestedCall> {
    let id = ensure_id(call, "id", step, index)?;
    call.as_object_mut()?.entry("type").or_insert("function".into());
    RequestedCall::read(id, call.get_mut("function")?, "arguments", rewrite)
}

/// Content is a string, or a list of parts of which some are text.
pub(super) fn text_of(content: &Value) -> String {
    content.as_str().into_iter().chain(texts(content, "text", "text")).collect()
}

/// The API has no field for it, so each server has its own. Some give it in two.
fn reasoning_of(message: &Value) -> String {
    let details = &message["reasoning_details"];
    let places = [
        text_of(&message["reasoning_content"]),
        text_of(&message["reasoning"]),
        texts(details, "reasoning.text", "text")
            .chain(texts(details, "reasoning.summary", "summary"))
            .collect(),
        paragraphs(items(&message["content"]).iter().map(|part| text_of(&part["thinking"]))),
    ];
    places.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}

fn results(outputs: Vec<(String, ToolOutput)>) -> Vec<Value> {
    let message = |(id, output): (String, ToolOutput)| json!({"role": "tool", "tool_call_id": id, "content": output.text});
    outputs.into_iter().map(message).collect()
}
