//! Relays JSON-RPC between this process's stdio and a trial's Streamable HTTP server.

mod endpoint;
mod stdio;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use hyper::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, StatusCode};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::codec::AnyDelimiterCodecError;
use tokio_util::task::AbortOnDropHandle;

use crate::tool_server::ToolServer;
use crate::upstream::Outgoing;
use crate::wire::rpc::{CONNECTION_CLOSED, Message, PARSE_ERROR};
use crate::wire::{self, MAX_MESSAGE_BYTES, Reply, events, headers, lines};
use endpoint::Endpoint;

/// How long replies may still come once stdin has closed.
const LINGER: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum BridgeError {
    #[error("`{0}` is not a trial's URL")]
    BadUrl(String),
    #[error("could not start: {0}")]
    Client(reqwest::Error),
    #[error("could not read a message of up to {most} MiB: {0}", most = MAX_MESSAGE_BYTES >> 20)]
    Read(AnyDelimiterCodecError),
}

/// Why a request got no MCP reply. The client is told this.
#[derive(Debug, thiserror::Error)]
enum NoReply {
    #[error("The connection to the server was lost.")]
    Lost,
    #[error("HTTP {0}: {1}")]
    Http(StatusCode, String),
}

struct Bridge {
    endpoint: Endpoint,
    to_client: UnboundedSender<Message>,
    negotiated: Mutex<Negotiated>,
}

#[derive(Default)]
struct Negotiated {
    /// The version and the session that a handshake agreed.
    headers: HeaderMap,
    /// Each tool's schema, which says which arguments go in headers too.
    schemas: HashMap<String, Value>,
}

/// `badday connect`
pub async fn connect(url: &str) -> Result<(), BridgeError> {
    run(Endpoint::at(url)?, |_| {}).await
}

/// `badday serve --stdio`, for one of the tool server's MCP servers. `note` gets the method of each message from the client.
pub async fn serve(
    tools: &ToolServer,
    server: usize,
    note: impl Fn(&str) + Send + 'static,
) -> Result<(), BridgeError> {
    run(Endpoint::Direct(tools.routes.clone(), server), note).await
}

async fn run(endpoint: Endpoint, note: impl Fn(&str) + Send + 'static) -> Result<(), BridgeError> {
    let (to_client, outbox) = mpsc::unbounded_channel();
    let writing = tokio::spawn(lines::write(stdio::output(), outbox));
    let bridge = Arc::new(Bridge { endpoint, to_client, negotiated: Mutex::default() });
    // In a task, since to wake the runtime's main future takes a system call.
    let outcome = AbortOnDropHandle::new(tokio::spawn(read_in(bridge, note))).await;
    let _ = writing.await;
    outcome.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

async fn read_in(bridge: Arc<Bridge>, note: impl Fn(&str)) -> Result<(), BridgeError> {
    let mut lines = lines::read(stdio::input());
    let (mut exchanges, mut listeners) = (JoinSet::new(), JoinSet::new());
    let mut open: HashMap<String, (AbortHandle, bool)> = HashMap::new();
    while let Some(line) = lines.next().await {
        let line = line.map_err(BridgeError::Read)?;
        while exchanges.try_join_next().is_some() {}
        open.retain(|_, (exchange, _)| !exchange.is_finished());
        match Message::parse(line.clone()).inspect(|message| note(message.method())) {
            Some(message) if message.method() == "notifications/cancelled" => {
                // From revision 2026-07-28, only closing the request cancels it.
                let Some((exchange, is_modern)) = open.remove(&message.params()["requestId"].to_string())
                else {
                    continue;
                };
                exchange.abort();
                if !is_modern {
                    bridge.clone().exchange(message).await;
                }
            }
            Some(message) if message.is_request() && message.method() != "initialize" => {
                let (id, is_modern) = (message.id().to_string(), message.is_modern());
                open.insert(id, (exchanges.spawn(bridge.clone().exchange(message)), is_modern));
            }
            // What follows these must not overtake them.
            Some(message) => {
                let opens_session = message.method() == "notifications/initialized";
                bridge.clone().exchange(message).await;
                opens_session.then(|| listeners.spawn(bridge.clone().listen()));
            }
            None if line.trim_ascii().is_empty() => {}
            None => bridge.write(&Message::error(&Value::Null, PARSE_ERROR, "Parse error")),
        }
    }
    let _ = tokio::time::timeout(LINGER, async { while exchanges.join_next().await.is_some() {} }).await;
    Ok(())
}

impl Bridge {
    async fn exchange(self: Arc<Self>, message: Message) {
        let headers = {
            let negotiated = self.negotiated();
            let schema = message.params()["name"].as_str().and_then(|name| negotiated.schemas.get(name));
            let mut headers =
                if message.method() == "initialize" { HeaderMap::new() } else { negotiated.headers.clone() };
            headers.extend(headers::for_message(&message, schema));
            headers
        };
        let request =
            Outgoing { method: Method::POST, headers, ..Outgoing::default() }.with_message(message.clone());
        let reply = self.reply_in(self.endpoint.send(request).await).await;
        if !message.is_request() {
            return;
        }
        // Stdio cannot drop one request's connection, so a transport failure becomes an error.
        let reply =
            reply.unwrap_or_else(|cause| Message::error(message.id(), CONNECTION_CLOSED, &cause.to_string()));
        if ["initialize", "tools/list"].contains(&message.method()) {
            self.learn(&message, &reply.parse_result());
        }
        // An error about the request as a whole has no id, and the client would wait for ever.
        self.write(&reply.with_id(message.id()));
    }

    /// Passes on what the server says outside any request, if it has a stream for that.
    async fn listen(self: Arc<Self>) {
        let _ = self.reply_in(self.get(HeaderMap::new()).await).await;
    }

    async fn get(&self, mut headers: HeaderMap) -> Reply {
        headers.extend(self.negotiated().headers.clone());
        headers.insert(ACCEPT, HeaderValue::from_static(events::CONTENT_TYPE));
        self.endpoint.send(Outgoing { method: Method::GET, headers, ..Outgoing::default() }).await
    }

    /// Writes out whatever comes before the reply.
    async fn reply_in(&self, mut answered: Reply) -> Result<Message, NoReply> {
        loop {
            let response = answered.map_err(|_| NoReply::Lost)?;
            let (head, body) = response.into_parts();
            head.headers
                .get(headers::SESSION)
                .map(|id| self.negotiated().headers.insert(headers::SESSION, id.clone()));
            if !events::is_stream(&head.headers) {
                let body = wire::collect(body).await.map_err(|_| NoReply::Lost)?;
                let reply = Message::in_body(&head.extensions, &body).filter(Message::is_json_rpc);
                return reply
                    .ok_or_else(|| NoReply::Http(head.status, String::from_utf8_lossy(&body).into_owned()));
            }
            let (mut stream, mut last_event, mut retry_ms) =
                (events::read(body), None, events::USUAL_RETRY_MS);
            while let Some(event) = stream.try_next().await.map_err(|_| NoReply::Lost)? {
                match events::message_in(&event) {
                    Some(reply) if reply.is_reply() => return Ok(reply),
                    message => message.iter().for_each(|message| self.write(message)),
                }
                (last_event, retry_ms) = (event.id.or(last_event), event.retry.unwrap_or(retry_ms));
            }
            let last_event = last_event.and_then(|id| id.parse().ok()).ok_or(NoReply::Lost)?;
            tokio::time::sleep(Duration::from_millis(retry_ms)).await;
            answered = self
                .get(HeaderMap::from_iter([(HeaderName::from_static(headers::LAST_EVENT), last_event)]))
                .await;
        }
    }

    fn learn(&self, request: &Message, result: &Value) {
        let mut negotiated = self.negotiated();
        let version = result["protocolVersion"].as_str().filter(|_| request.method() == "initialize");
        version
            .and_then(|version| version.parse().ok())
            .map(|version| negotiated.headers.insert(headers::VERSION, version));
        let tools = result["tools"].as_array().into_iter().flatten();
        negotiated.schemas.extend(
            tools.filter_map(|tool| Some((tool["name"].as_str()?.to_owned(), tool["inputSchema"].clone()))),
        );
    }

    fn write(&self, message: &Message) {
        // A client that has gone away closes stdin too, which ends the bridge.
        let _ = self.to_client.send(message.clone());
    }

    fn negotiated(&self) -> MutexGuard<'_, Negotiated> {
        self.negotiated.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
