//! The Chat Completions route. Tool calls and notices travel in a `shelter` field that other clients ignore.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use badday_model::Tokens;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::Agent;
use super::budget::Budget;
use super::stop::StopReason;
use super::tool_client::ForwardedIdentity;
use super::turn::{self, Ending, Event, Turn};
use crate::clock;
use crate::keys::new_id;
use crate::protocol::Part;
use crate::telemetry::Trace;
use crate::web::serve::TASKS;
use crate::web::{ApiError, Body};

/// Its other fields are ignored: the file decides the model and the tools.
#[derive(Deserialize)]
pub struct Completion {
    messages: Vec<Message>,
    stream: Option<bool>,
    shelter: Option<OwnFields>,
}

#[derive(Deserialize)]
struct OwnFields {
    note: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    content: String,
}

pub(super) async fn complete(
    State(agent): State<Arc<Agent>>,
    Extension(identity): Extension<ForwardedIdentity>,
    Extension(trace): Extension<Trace>,
    Body(request): Body<Completion>,
) -> Result<Response, ApiError> {
    let (history, text) = split(request.messages, agent.spec.input.max_chars)?;
    let span = trace.span("invoke_agent");
    span.set("gen_ai.operation.name", "invoke_agent");
    let (tool_client, tools) =
        agent.tool_server.connect(identity.clone(), &agent.spec.include, &span).await?;
    let note = request.shelter.and_then(|fields| fields.note);
    let (sender, events) = unbounded_channel();
    TASKS.spawn(async move {
        let budget = Budget::new(&agent.tool_server, identity, agent.spec.daily_tokens);
        let turn = Turn { history, text, note, tool_client, tools };
        let ending = tokio::select! {
            ending = turn::answer(&agent, turn, &budget, &sender, &span) => Some(ending),
            () = sender.closed() => None,
        };
        let _ = budget.report().await;
        let Some(ending) = ending else { return span.fail("abandoned") };
        if let Ending::Failed(error) = &ending {
            span.fail(&error.notice.code);
        }
        let _ = sender.send(Event::End(ending));
    });
    let head = json!({"id": new_id("chatcmpl"), "created": clock::now() / 1000, "model": "agent"});
    if request.stream == Some(true) { Ok(streamed(head, events)) } else { whole(head, events).await }
}

fn split(mut messages: Vec<Message>, max_chars: usize) -> Result<(Vec<(String, String)>, String), ApiError> {
    let is_in_turn = messages
        .iter()
        .zip(["user", "assistant"].iter().cycle())
        .all(|(message, role)| message.role == *role);
    if !is_in_turn || messages.len().is_multiple_of(2) {
        return Err(ApiError::bad_request(
            "Messages must go user, assistant, user, and end with the user's.",
        ));
    }
    if messages.iter().step_by(2).any(|message| message.content.chars().count() > max_chars) {
        return Err(ApiError::too_long(max_chars));
    }
    let text = messages.pop().map(|last| last.content).filter(|text| !text.trim().is_empty());
    let history = messages.chunks(2).map(|pair| (pair[0].content.clone(), pair[1].content.clone()));
    Ok((history.collect(), text.ok_or_else(|| ApiError::bad_request("The message is empty."))?))
}

fn usage(tokens: Option<Tokens>) -> Value {
    json!(tokens.map(
        |it| json!({"prompt_tokens": it.input, "completion_tokens": it.output, "total_tokens": it.total()})
    ))
}

async fn whole(mut reply: Value, mut events: UnboundedReceiver<Event>) -> Result<Response, ApiError> {
    let (mut paragraphs, mut calls) = (vec![String::new()], Vec::new());
    let stop = loop {
        match events.recv().await {
            Some(Event::Part(Part::Text { text })) => *paragraphs.last_mut().expect("never empty") += &text,
            Some(Event::Part(Part::Call(call))) => {
                paragraphs.push(String::new());
                calls.push(call);
            }
            Some(Event::End(Ending::Answered(tokens))) => {
                reply["usage"] = usage(tokens);
                break None;
            }
            Some(Event::End(Ending::Stopped(stop))) => break Some(stop),
            Some(Event::End(Ending::Failed(error))) => return Err(error),
            None => {
                return Err(ApiError::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "failed",
                    "The agent broke down.",
                ));
            }
        }
    };
    let notice = stop.map(StopReason::notice);
    paragraphs.extend(notice.iter().map(|notice| notice.message.clone()));
    let paragraphs: Vec<&str> =
        paragraphs.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
    let message = json!({"role": "assistant", "content": paragraphs.join("\n\n")});
    reply["object"] = "chat.completion".into();
    reply["choices"] = json!([{"index": 0, "message": message, "finish_reason": stop.map_or("stop", StopReason::finish_reason)}]);
    reply["shelter"] = json!({"calls": calls, "notice": notice});
    Ok(Json(reply).into_response())
}

fn streamed(mut head: Value, mut events: UnboundedReceiver<Event>) -> Response {
    head["object"] = "chat.completion.chunk".into();
    let chunk = move |event| {
        let mut chunk = head.clone();
        let (content, reason) = match event {
            Event::Part(Part::Text { text }) => (text, None),
            Event::Part(Part::Call(call)) => {
                chunk["shelter"] = json!({"call": call});
                (String::new(), None)
            }
            Event::End(Ending::Answered(tokens)) => {
                chunk["usage"] = usage(tokens);
                (String::new(), Some("stop"))
            }
            Event::End(Ending::Stopped(stop)) => {
                let notice = stop.notice();
                chunk["shelter"] = json!({"notice": notice});
                (format!("\n\n{}", notice.message), Some(stop.finish_reason()))
            }
            Event::End(Ending::Failed(error)) => return json!({"error": error.notice}).to_string(),
        };
        chunk["choices"] = json!([{"index": 0, "delta": {"role": "assistant", "content": content}, "finish_reason": reason}]);
        chunk.to_string()
    };
    let data = stream::poll_fn(move |context| events.poll_recv(context))
        .map(chunk)
        .chain(stream::iter(["[DONE]".to_owned()]));
    Sse::new(data.map(|data| Ok::<_, Infallible>(sse::Event::default().data(data))))
        .keep_alive(KeepAlive::default())
        .into_response()
}
