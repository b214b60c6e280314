//! OpenAI's Responses API. Nothing is stored there, so each request carries the whole conversation.

use serde_json::{Value, json};

use super::call::ensure_id;
use super::responses_stream::ResponsesAssembler;
use super::{JsonRewrite, Prompt, Reply, RequestedCall, Wire, items, paragraphs, texts};
use crate::stop::{End, Stop};
use crate::{EndpointError, EndpointErrorKind as Kind, Tokens, ToolOutput};

pub(super) static WIRE: Wire =
    Wire { path: &["responses"], request, read, results, assembler: || Box::<ResponsesAssembler>::default() };

fn request(prompt: &Prompt) -> Value {
    // Unless told otherwise, the API makes a schema strict, and the model must then fill every optional argument.
    let tools = prompt.tools.iter().map(|tool| {
        json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": false})
    });
    let mut request = json!({"model": prompt.model, "input": prompt.messages, "store": false});
    if let Some(system) = prompt.system {
        request["instructions"] = system.into();
    }
    if !prompt.tools.is_empty() {
        request["tools"] = tools.collect();
    }
    if prompt.form.asks_for_encrypted_reasoning {
        request["include"] = json!(["reasoning.encrypted_content"]);
    }
    if let Some(cap) = prompt.max_reply_tokens {
        request["max_output_tokens"] = cap.get().into();
    }
    if prompt.is_streamed {
        request["stream"] = true.into();
    }
    request
}

fn read(body: &Value, step: usize, rewrite: JsonRewrite) -> Result<Reply, EndpointError> {
    let Some(mut output) = body["output"].as_array().cloned() else {
        return Err(Kind::NotAResponse.with_body(body));
    };
    let mut calls = Vec::new();
    for (index, item) in output.iter_mut().enumerate().filter(|(_, item)| item["type"] == "function_call") {
        let id = ensure_id(item, "call_id", step, index);
        let call = id.and_then(|id| RequestedCall::read(id, item, "arguments", rewrite));
        calls.push(call.ok_or_else(|| Kind::CallWithoutName.with_body(&item))?);
    }
    let of_type = |kind| output.iter().filter(move |item| item["type"] == kind);
    let text = paragraphs(of_type("message").map(|message| {
        let parts = &message["content"];
        texts(parts, "output_text", "text").chain(texts(parts, "refusal", "refusal")).collect::<String>()
    }));
    let reasoning = paragraphs(of_type("reasoning").flat_map(|item| {
        texts(&item["summary"], "summary_text", "text").chain(texts(
            &item["content"],
            "reasoning_text",
            "text",
        ))
    }));
    let (end, tokens) = (end_of(body), Tokens::from_usage(&body["usage"]));
    Ok(Reply { messages: sendable(output), text, reasoning, calls, tokens, end })
}

fn end_of(response: &Value) -> End {
    let output = items(&response["output"]);
    let is_refusal = output.iter().flat_map(|item| items(&item["content"])).any(|it| it["type"] == "refusal");
    match response["status"].as_str().unwrap_or("completed") {
        _ if is_refusal => End::Stopped(Stop::Refusal),
        // Whatever the reason, some of it is missing.
        "incomplete" => {
            End::Stopped(End::named(&response["incomplete_details"]["reason"]).stop().unwrap_or(Stop::Cut))
        }
        "completed" if output.iter().any(|item| item["status"] == "incomplete") => End::Stopped(Stop::Cut),
        "completed" => End::Done,
        other => End::Aborted(other.to_owned()),
    }
}

/// The API refuses reasoning with no item after it, and reasoning that it would have to look up by its id. Without the
/// reasoning, it refuses the ids of the items that followed from it.
fn sendable(mut output: Vec<Value>) -> Vec<Value> {
    let is_reasoning = |item: &Value| item["type"] == "reasoning";
    while output.pop_if(|item| is_reasoning(item)).is_some() {}
    let is_bare = |it: &Value| {
        is_reasoning(it) && !it["encrypted_content"].is_string() && items(&it["content"]).is_empty()
    };
    if output.iter().any(is_bare) {
        output.retain(|item| !is_reasoning(item));
        output.iter_mut().filter_map(Value::as_object_mut).for_each(|item| drop(item.shift_remove("id")));
    }
    output
}

fn results(outputs: Vec<(String, ToolOutput)>) -> Vec<Value> {
    let item = |(id, output): (String, ToolOutput)| json!({"type": "function_call_output", "call_id": id, "output": output.text});
    outputs.into_iter().map(item).collect()
}
