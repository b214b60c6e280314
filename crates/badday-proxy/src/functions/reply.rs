//! What a function gave, to and from the form that faults work on.

use badday_core::{Document, Form, Functions, Outcome, Reply, Returns, TOOL_ERROR, Told, ToolResponse, Via};
use serde_json::{Value, json};

use crate::agent_side::message::Answer;
use crate::wire::rpc::parse_structure;

/// The envelope of a result that is JSON inside a text.
const AS_TEXT: &str = "text";

pub(super) fn read(answer: Answer) -> (ToolResponse, Option<Returns>) {
    if let Some(raised) = answer.raised {
        return (ToolResponse::refused(json!({"error": TOOL_ERROR, "message": raised.to_string()})), None);
    }
    let value = answer.returned.unwrap_or_default();
    let inner = value.as_str().filter(|_| !answer.opaque).and_then(parse_structure);
    let returns = match &value {
        Value::Null => Returns::Nothing,
        _ if inner.is_some() => Returns::JsonText,
        _ if answer.exact && !answer.opaque => Returns::Json,
        _ => Returns::Object,
    };
    let form = match (answer.opaque, answer.closed) {
        (true, _) => Form::Summary,
        (false, true) => Form::Structured { is_closed: true },
        (false, false) => Form::Text,
    };
    let envelope = if inner.is_some() { AS_TEXT.into() } else { Value::Null };
    let document = Document { value: inner.unwrap_or_else(|| value.into()), form };
    (ToolResponse::new(Outcome::Accepted, vec![document], envelope), Some(returns))
}

/// The message that ends a call. There is none if the caller is to wait for ever.
pub(super) fn ending(reply: Reply, functions: &Functions) -> Option<Value> {
    match reply {
        Reply::AsReceived => Some(json!({"done": true})),
        Reply::Altered(mut response) => {
            let value = response.documents.pop().map(|it| it.value.into_value()).unwrap_or_default();
            Some(
                json!({"return": if response.envelope == AS_TEXT { value.to_string().into() } else { value }}),
            )
        }
        Reply::Error(Told { via: Via::Hang, .. }) => None,
        Reply::Error(told) => Some(json!({"raise": exception(told, functions)})),
    }
}

fn exception(told: Told, functions: &Functions) -> Value {
    let is_unavailable = matches!(told.via, Via::Http503 | Via::RpcError);
    let error = told.as_a_client_sees_it();
    let kind = error["error"].as_str().filter(|_| !is_unavailable).unwrap_or("unavailable");
    let class = error["raises"].as_str().or(functions.raises.get(kind).map(String::as_str));
    let fields = [
        ("kind", json!(kind)),
        ("message", error["message"].clone()),
        ("retry_after_seconds", error["retry_after_seconds"].clone()),
        ("class", json!(class)),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}
