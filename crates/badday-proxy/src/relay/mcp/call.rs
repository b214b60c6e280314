//! One `tools/call`: to the server, with all that comes back before the reply, and then the reply.

use std::sync::Arc;
use std::time::Duration;

use badday_core::{Conclusion, Outcome, Response, Told, Tool, Via};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use hyper::header::CONTENT_LENGTH;
use hyper::http::response::Parts;
use hyper::{Method, StatusCode};
use serde_json::{Value, json};
use sse_stream::Sse;
use tokio::sync::oneshot;

use super::{Signals, key};
use crate::relay::Relay;
use crate::relay::conduct::{Carrier, Part};
use crate::relay::outlet::Outlet;
use crate::tool_server::reply;
use crate::upstream::{Outgoing, api, result};
use crate::wire::rpc::{INTERNAL_ERROR, Message};
use crate::wire::{self, Body, HangUp, events, headers};

/// A server need not answer a cancelled call. This is its time to do so all the same, or to stop.
const AFTER_CANCELLING: Duration = Duration::from_secs(1);

pub(super) struct McpCall {
    server: usize,
    tool: Option<Arc<Tool>>,
    request: Outgoing,
    message: Message,
    signals: Signals,
    outlet: Option<Outlet>,
    /// If so the agent gets no event ids, with which it could fetch the true reply.
    pub(super) is_struck: bool,
    /// The upstream's reply, as it came.
    reply: Option<(Parts, Carried)>,
}

enum Carried {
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
        server: usize,
        tool: Option<Arc<Tool>>,
        request: Outgoing,
        message: Message,
        signals: Signals,
        outlet: Option<Outlet>,
    ) -> Self {
        Self { server, tool, request, message, signals, outlet, is_struck: true, reply: None }
    }

    pub(super) async fn answer(mut self, conclusion: Conclusion) {
        let Some(mut outlet) = self.outlet.take() else { return };
        let message = match (conclusion.response, self.reply.take()) {
            (Some(response), _) if response.is_altered => self.result(result::write(response)),
            (Some(_), Some((head, Carried::Body(body)))) => {
                return outlet.finish(Ok(wire::Response::from_parts(head, wire::whole(body))));
            }
            (Some(_), Some((head, Carried::Event(event)))) => {
                outlet.open_stream(&head);
                return outlet.send_event(event);
            }
            (Some(_), None) => return outlet.finish(Err(HangUp)),
            (None, _) => match reply::transport_failure(&conclusion.told).await {
                Some(failure) => return outlet.finish(failure),
                None => self.error(conclusion.told),
            },
        };
        match outlet.is_streaming() {
            true => outlet.send_event(events::carrying(&message)),
            false => outlet.finish(Ok(message.into_response(StatusCode::OK))),
        }
    }

    /// For a call that the agent has cancelled. A client takes a dropped connection for a broken server.
    pub(super) fn dismiss(self) {
        if let Some(outlet) = self.outlet.filter(|outlet| !outlet.is_streaming()) {
            outlet.finish(Ok(Message::error(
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

    fn shortened(&self, pointer: &str, value: &Value) -> Outgoing {
        let message = self.message.clone().with(&format!("/params/arguments{pointer}"), value);
        let mut request = Outgoing { body: message.bytes.clone(), ..self.request.clone() };
        request.headers.remove(CONTENT_LENGTH);
        if let Some(tool) = self.tool.as_ref().filter(|_| message.is_modern()) {
            headers::set_params(&mut request.headers, &tool.schema, &message.params()["arguments"]);
        }
        request
    }

    /// The error says what the server did.
    async fn exchange(&mut self, relay: &Relay, mut request: Outgoing) -> Result<Response, String> {
        let link = &relay.servers.links[self.server];
        let reply = loop {
            let (head, body) = link.send(request).await?.into_parts();
            if !events::is_stream(&head.headers) {
                let body = wire::collect(body).await?;
                self.reply = Some((head.clone(), Carried::Body(body.clone())));
                match Message::parse(body.clone()).filter(Message::is_reply) {
                    Some(reply) if !head.status.is_server_error() => break reply,
                    _ if !head.status.is_success() => return Ok(turned_away(&head, &body)),
                    _ => return Err(format!("answered a call with {}", wire::excerpt(&body))),
                }
            }
            match self.pass_events(head, body).await? {
                Streamed::Reply(reply) => break reply,
                Streamed::Paused { last_event, retry_ms } => {
                    request = self.resumption(relay, last_event, retry_ms).await
                }
            }
        };
        let response = result::read(&reply, self.tool.as_deref());
        let response =
            response.ok_or_else(|| format!("answered a call with {}", wire::excerpt(&reply.bytes)))?;
        match response.outcome {
            Outcome::Refused { via, error } if link.is_closed() => {
                relay.blame(self.server, "stopped").await;
                Ok(Response { outcome: Outcome::Failed { via, error }, ..response })
            }
            _ => Ok(response),
        }
    }

    async fn pass_events(&mut self, head: Parts, body: Body) -> Result<Streamed, String> {
        let (mut stream, mut last_event, mut retry_ms) = (events::read(body), None, events::USUAL_RETRY_MS);
        while let Some(event) = stream.next().await {
            let mut event = event?;
            (last_event, retry_ms) = (event.id.clone().or(last_event), event.retry.unwrap_or(retry_ms));
            let message = events::message_in(&event);
            if self.is_struck {
                event.id = None;
            }
            if let Some(reply) = message.clone().filter(Message::is_reply) {
                self.reply = Some((head, Carried::Event(event)));
                return Ok(Streamed::Reply(reply));
            }
            if let Some(outlet) = self.outlet.as_mut().filter(|_| !self.is_struck || message.is_some()) {
                outlet.open_stream(&head);
                outlet.send_event(event);
            }
        }
        match last_event {
            Some(last_event) => Ok(Streamed::Paused { last_event, retry_ms }),
            // That is how some servers end a call that was cancelled.
            None if self.signals.cancelled.is_cancelled() => std::future::pending().await,
            None => Err("ended its stream with no reply".to_owned()),
        }
    }

    /// The request for the rest of a stream: the agent's own if it knows of the stream, and else one like it.
    async fn resumption(&mut self, relay: &Relay, last_event: String, retry_ms: u64) -> Outgoing {
        if !self.is_struck
            && let Some(outlet) = self.outlet.take()
        {
            let (sender, resumed) = oneshot::channel();
            relay
                .mcp
                .known()
                .paused
                .insert(key(self.server, &self.request, &last_event), (self.signals.clone(), sender));
            outlet.pause();
            if let Some(Ok((request, outlet))) = relay.over.run_until_cancelled(resumed).await {
                self.outlet = Some(outlet);
                return request;
            }
        }
        tokio::time::sleep(Duration::from_millis(retry_ms)).await;
        let mut request = Outgoing { method: Method::GET, body: Bytes::new(), ..self.request.clone() };
        request.headers.remove(CONTENT_LENGTH);
        last_event.parse().map(|id| request.headers.insert(headers::LAST_EVENT, id)).ok();
        request
    }
}

/// An HTTP error in place of a reply, as for a session that has expired.
fn turned_away(head: &Parts, body: &Bytes) -> Response {
    let response = api::read(head, Some(body));
    let error = json!({"error": format!("http_{}", head.status.as_u16()), "message": wire::excerpt(body)});
    match response.outcome {
        Outcome::Accepted => {
            Response { outcome: Outcome::Refused { via: Via::ToolError, error }, ..response }
        }
        _ => response,
    }
}

impl Carrier for McpCall {
    fn server(&self) -> usize {
        self.server
    }

    fn deliver<'a>(
        &'a mut self,
        relay: &'a Relay,
        part: Part<'a>,
    ) -> BoxFuture<'a, Result<Response, String>> {
        Box::pin(async move {
            let request =
                part.map_or_else(|| self.request.clone(), |(pointer, value)| self.shortened(pointer, value));
            let (Signals { gone, cancelled }, is_modern) = (self.signals.clone(), self.message.is_modern());
            let link = &relay.servers.links[self.server];
            let outcome = tokio::select! {
                biased;
                outcome = self.exchange(relay, request) => Some(outcome),
                // From revision 2026-07-28 a hang-up cancels, and dropping the exchange passes it on.
                () = gone.cancelled(), if is_modern => None,
                () = async { cancelled.cancelled().await; tokio::time::sleep(AFTER_CANCELLING).await } => return Ok(Response::lost()),
            };
            match outcome {
                Some(Ok(response)) => Ok(response),
                Some(Err(what)) => Err(link.blame(&what).await),
                None => {
                    tokio::time::sleep(AFTER_CANCELLING).await;
                    Ok(Response::lost())
                }
            }
        })
    }

    fn again(&self) -> Box<dyn Carrier> {
        let message = self.message.clone().with("/id", &uuid::Uuid::new_v4().simple().to_string().into());
        let mut request = Outgoing { body: message.bytes.clone(), is_own: true, ..self.request.clone() };
        request.headers.remove(CONTENT_LENGTH);
        Box::new(Self::new(self.server, self.tool.clone(), request, message, Signals::default(), None))
    }
}
