//! One `tools/call`: to the server, with all that comes back before the reply, and then the reply.

use std::sync::Arc;
use std::time::Duration;

use badday_core::{Delivered, Forwarder, Outcome, Reply, Request, Told, Tool, ToolResponse, Variant, Via};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use hyper::header::CONTENT_LENGTH;
use hyper::http::response::Parts;
use hyper::{Method, StatusCode};
use serde_json::{Value, json};
use sse_stream::Sse;
use tokio::sync::oneshot;

use super::{McpRelay, Signals, Task, key};
use crate::relay::responder::Responder;
use crate::upstream::{Outgoing, ServerError, api, mcp_result};
use crate::wire::rpc::{INTERNAL_ERROR, Message};
use crate::wire::{self, Body, HangUp, events, headers, told};

/// A server need not answer a cancelled call. This is its time to do so all the same, or to stop.
const AFTER_CANCELLING: Duration = Duration::from_secs(1);

pub(super) struct McpCall {
    relay: Arc<McpRelay>,
    request: Outgoing,
    message: Message,
    signals: Signals,
    responder: Option<Responder>,
    /// If so the agent gets no event ids, with which it could fetch the true reply.
    may_be_altered: bool,
    /// The upstream's reply, as it came.
    reply: Option<(Parts, RawReply)>,
}

enum RawReply {
    Body(Bytes),
    Event(Sse),
}

/// How a stream of events ended.
enum Streamed {
    Reply(Message),
    /// The server wants to be asked for the rest.
    Paused {
        last_event: String,
        retry_ms: u64,
    },
}

impl McpCall {
    pub(super) fn new(
        relay: Arc<McpRelay>,
        request: Outgoing,
        message: Message,
        signals: Signals,
        responder: Option<Responder>,
    ) -> Self {
        Self { relay, request, message, signals, responder, may_be_altered: true, reply: None }
    }

    pub(super) async fn answer(mut self, reply: Reply) {
        let Some(mut responder) = self.responder.take() else { return };
        let message = match (reply, self.reply.take()) {
            (Reply::Altered(response), _) => self.result(mcp_result::write(response)),
            (Reply::AsReceived, Some((head, RawReply::Body(body)))) => {
                return responder.finish(Ok(wire::Response::from_parts(head, wire::whole(body))));
            }
            (Reply::AsReceived, Some((head, RawReply::Event(event)))) => {
                responder.open_stream(&head);
                return responder.send_event(event);
            }
            (Reply::AsReceived, None) => return responder.finish(Err(HangUp)),
            (Reply::Error(error), _) => match told::transport_failure(&error).await {
                Some(failure) => return responder.finish(failure),
                None => self.error(error),
            },
        };
        match responder.is_streaming() {
            true => responder.send_event(events::carrying(&message)),
            false => responder.finish(Ok(message.into_response(StatusCode::OK))),
        }
    }

    /// For a call that the agent has cancelled. A client takes a dropped connection for a broken server.
    pub(super) fn dismiss(self) {
        if let Some(responder) = self.responder.filter(|responder| !responder.is_streaming()) {
            responder.finish(Ok(Message::error(
                self.message.id(),
                INTERNAL_ERROR,
                "The request was cancelled.",
            )
            .into_response(StatusCode::OK)));
        }
    }

    fn result(&self, mut result: Value) -> Message {
        if self.message.is_modern() {
            result["resultType"] = "complete".into();
        }
        Message::result(self.message.id(), result)
    }

    fn error(&self, told: Told) -> Message {
        let text = told.body.to_string();
        if told.via == Via::RpcError {
            let error = json!({"code": INTERNAL_ERROR, "message": text, "data": told.body});
            return json!({"jsonrpc": "2.0", "id": self.message.id(), "error": error}).into();
        }
        // Text only: some clients check structured content against the shape of a success.
        self.result(json!({"content": [{"type": "text", "text": text}], "isError": true}))
    }

    fn shortened(&self, tool: Option<&Tool>, pointer: &str, value: &Value) -> Outgoing {
        let message = self.message.clone().with_param(&format!("/arguments{pointer}"), value);
        let mut request = self.request.clone();
        if let Some(tool) = tool.filter(|_| message.is_modern()) {
            headers::set_params(&mut request.headers, &tool.schema, &message.params()["arguments"]);
        }
        request.with_message(message)
    }

    async fn exchange(&mut self, call: &Request) -> Result<Delivered, ServerError> {
        let (relay, tool) = (self.relay.clone(), call.tool.as_deref());
        let mut request = match &call.variant {
            Variant::Part { pointer, value } => self.shortened(tool, pointer, value),
            _ => self.request.clone(),
        };
        let reply = loop {
            let (head, body) = relay.connection().send(request).await?.into_parts();
            if !events::is_stream(&head.headers) {
                let (body, message) = Message::collect(&head.extensions, body).await?;
                let reply = message.filter(Message::is_reply);
                let (head, _) = self.reply.insert((head, RawReply::Body(body.clone())));
                match reply {
                    Some(reply) if !head.status.is_server_error() => break reply,
                    _ if !head.status.is_success() => return Ok(http_error(head, &body).into()),
                    _ => return Err(ServerError::bad_reply("a call", &body)),
                }
            }
            match Box::pin(self.pass_events(head, body)).await? {
                Streamed::Reply(reply) => break reply,
                Streamed::Paused { last_event, retry_ms } => {
                    request = Box::pin(self.resumption(last_event, retry_ms)).await
                }
            }
        };
        let response =
            mcp_result::read(&reply, tool).ok_or_else(|| ServerError::bad_reply("a call", reply.bytes()))?;
        if let Some(id) = mcp_result::task_id(&response).filter(|_| !self.request.is_own) {
            relay.calls().tasks.insert(id.to_owned(), Task { call: call.call, tool: call.tool.clone() });
        }
        match response.outcome {
            Outcome::Refused { via, error } if relay.connection().is_closed() => {
                let failed = ToolResponse { outcome: Outcome::Failed { via, error }, ..response };
                Ok(Delivered {
                    outage: Some(relay.connection().outage(ServerError::Stopped).await),
                    ..failed.into()
                })
            }
            _ => Ok(response.into()),
        }
    }

    /// As `exchange`, unless the agent cancels the call first.
    async fn deliver(&mut self, call: &Request) -> Delivered {
        let (Signals { gone, cancelled }, is_modern, relay) =
            (self.signals.clone(), self.message.is_modern(), self.relay.clone());
        let outcome = tokio::select! {
            biased;
            outcome = self.exchange(call) => Some(outcome),
            // From revision 2026-07-28 a hang-up cancels, and dropping the exchange passes it on.
            () = gone.cancelled(), if is_modern => None,
            () = async { cancelled.cancelled().await; tokio::time::sleep(AFTER_CANCELLING).await } => return ToolResponse::lost().into(),
        };
        match outcome {
            Some(Ok(delivered)) => delivered,
            Some(Err(error)) => relay.connection().outage(error).await.into(),
            None => {
                tokio::time::sleep(AFTER_CANCELLING).await;
                ToolResponse::lost().into()
            }
        }
    }

    async fn pass_events(&mut self, head: Parts, body: Body) -> Result<Streamed, ServerError> {
        let (mut stream, mut last_event, mut retry_ms) = (events::read(body), None, events::USUAL_RETRY_MS);
        while let Some(event) = stream.next().await {
            let mut event = event?;
            (last_event, retry_ms) = (event.id.clone().or(last_event), event.retry.unwrap_or(retry_ms));
            let message = events::message_in(&event);
            if self.may_be_altered {
                event.id = None;
            }
            if let Some(reply) = message.clone().filter(Message::is_reply) {
                self.reply = Some((head, RawReply::Event(event)));
                return Ok(Streamed::Reply(reply));
            }
            if let Some(responder) =
                self.responder.as_mut().filter(|_| !self.may_be_altered || message.is_some())
            {
                responder.open_stream(&head);
                responder.send_event(event);
            }
        }
        match last_event {
            Some(last_event) => Ok(Streamed::Paused { last_event, retry_ms }),
            // That is how some servers end a call that was cancelled.
            None if self.signals.cancelled.is_cancelled() => std::future::pending().await,
            None => Err(ServerError::StreamEnded),
        }
    }

    /// The request for the rest of a stream: the agent's own if it knows of the stream, and else one like it.
    async fn resumption(&mut self, last_event: String, retry_ms: u64) -> Outgoing {
        if !self.may_be_altered
            && let Some(responder) = self.responder.take()
        {
            let (sender, resumed) = oneshot::channel();
            self.relay.calls().paused.insert(key(&self.request, &last_event), (self.signals.clone(), sender));
            responder.pause();
            if let Some(Ok((request, responder))) = self.relay.over.clone().run_until_cancelled(resumed).await
            {
                self.responder = Some(responder);
                return request;
            }
        }
        tokio::time::sleep(Duration::from_millis(retry_ms)).await;
        let mut request =
            Outgoing { method: Method::GET, body: Bytes::new(), message: None, ..self.request.clone() };
        request.headers.remove(CONTENT_LENGTH);
        last_event.parse().map(|id| request.headers.insert(headers::LAST_EVENT, id)).ok();
        request
    }
}

/// An HTTP error in place of a reply, as for a session that has expired.
fn http_error(head: &Parts, body: &Bytes) -> ToolResponse {
    let response = api::read(head, Some(body.clone()), None);
    let error = json!({"error": format!("http_{}", head.status.as_u16()), "message": wire::excerpt(body)});
    match response.outcome {
        Outcome::Accepted => {
            ToolResponse { outcome: Outcome::Refused { via: Via::ToolError, error }, ..response }
        }
        _ => response,
    }
}

impl Forwarder for McpCall {
    fn forward<'a>(&'a mut self, request: &'a Request) -> BoxFuture<'a, Delivered> {
        self.may_be_altered = request.may_be_altered;
        Box::pin(async move {
            let relay = self.relay.clone();
            relay.upstream.await_call(relay.server, request.call, self.deliver(request)).await
        })
    }

    fn copy(&self) -> Box<dyn Forwarder> {
        let message = self.message.clone().with_id(&uuid::Uuid::new_v4().simple().to_string().into());
        let request = Outgoing { is_own: true, ..self.request.clone() }.with_message(message.clone());
        Box::new(Self::new(self.relay.clone(), request, message, Signals::default(), None))
    }
}
