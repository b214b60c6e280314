//! Serves one MCP server as JSON-RPC lines: on this process's stdio, or on a connection from `badday connect`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::{AbortHandle, Abortable, Aborted, BoxFuture, Either, abortable, select};
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryStreamExt};
use hyper::Method;
use hyper::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;

use super::mcp_server::McpServer;
use crate::upstream::Outgoing;
use crate::wire::lines::{self, NoReply, UnreadableLine};
use crate::wire::rpc::Message;
use crate::wire::{Reply, events, headers};

struct Bridge {
    server: Arc<McpServer>,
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

/// Replies may still come for `linger` once the input has closed. `note` gets the method of each message from the client.
pub(super) async fn serve(
    server: Arc<McpServer>,
    (input, output): (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
    linger: Duration,
    note: impl Fn(&str) + Send + 'static,
) -> Result<(), UnreadableLine> {
    let (to_client, outbox) = mpsc::unbounded_channel();
    let bridge = Arc::new(Bridge { server, to_client, negotiated: Mutex::default() });
    lines::run_with_writer(output, outbox, read_in(bridge, input, linger, note)).await
}

async fn read_in(
    bridge: Arc<Bridge>,
    input: impl AsyncRead + Unpin,
    linger: Duration,
    note: impl Fn(&str),
) -> Result<(), UnreadableLine> {
    let mut lines = lines::read(input);
    let (mut exchanges, mut listeners) = (Exchanges::default(), JoinSet::new());
    while let Some(line) = exchanges.run_until(lines.next()).await {
        let message = lines::parse(line.map_err(UnreadableLine)?).unwrap_or_else(|error| {
            bridge.write(&error);
            None
        });
        match message.inspect(|message| note(message.method())) {
            Some(message) if message.method() == "notifications/cancelled" => {
                let request = exchanges.abort(&message.params()["requestId"]);
                // From revision 2026-07-28, only closing the request cancels it.
                if request.is_some_and(|request| !request.is_modern()) {
                    exchanges.run_until(Box::pin(bridge.clone().exchange(message))).await;
                }
            }
            Some(message) if message.is_request() && message.method() != "initialize" => {
                let exchange = bridge.clone().exchange(message.clone());
                exchanges.start(message, Box::pin(exchange));
            }
            // What follows these must not overtake them.
            Some(message) => {
                let opens_session = message.method() == "notifications/initialized";
                exchanges.run_until(Box::pin(bridge.clone().exchange(message))).await;
                opens_session.then(|| listeners.spawn(bridge.clone().listen()));
            }
            None => {}
        }
    }
    let _ = tokio::time::timeout(linger, exchanges.running.count()).await;
    Ok(())
}

/// The requests that await a reply. They run in the task that reads them, and so start in the order that they came.
#[derive(Default)]
struct Exchanges {
    running: FuturesUnordered<Abortable<BoxFuture<'static, Message>>>,
    requests: Vec<(Message, AbortHandle)>,
}

impl Exchanges {
    fn start(&mut self, request: Message, exchange: BoxFuture<'static, Message>) {
        let (exchange, handle) = abortable(exchange);
        self.running.push(exchange);
        self.requests.push((request, handle));
    }

    /// Gives the request, if it was still open.
    fn abort(&mut self, id: &Value) -> Option<Message> {
        let (request, handle) =
            self.requests.remove(self.requests.iter().rposition(|(it, _)| it.id() == id)?);
        handle.abort();
        Some(request)
    }

    async fn run_until<T>(&mut self, mut work: impl Future<Output = T> + Unpin) -> T {
        loop {
            match select(&mut work, self.running.next()).await {
                Either::Left((result, _)) => return result,
                Either::Right((None, _)) => return work.await,
                Either::Right((Some(Ok(answered)), _)) => {
                    self.requests.retain(|(it, _)| it.id() != answered.id())
                }
                Either::Right((Some(Err(Aborted)), _)) => {}
            }
        }
    }
}

impl Bridge {
    /// Gives the message back once it has been answered.
    async fn exchange(self: Arc<Self>, message: Message) -> Message {
        let headers = self.headers_for(&message);
        let request =
            Outgoing { method: Method::POST, headers, ..Outgoing::default() }.with_message(message.clone());
        let reply = self.reply_in(self.server.handle(request).await).await;
        if !message.is_request() {
            return message;
        }
        let reply = reply.unwrap_or_else(|cause| cause.as_error(message.id()));
        if ["initialize", "tools/list"].contains(&message.method()) {
            self.learn(&message, &reply.parse_result());
        }
        // An error about the request as a whole has no id, and the client would wait for ever.
        self.write(&reply.with_id(message.id()));
        message
    }

    fn headers_for(&self, message: &Message) -> HeaderMap {
        let negotiated = self.negotiated();
        let mut headers =
            if message.method() == "initialize" { HeaderMap::new() } else { negotiated.headers.clone() };
        if self.server.needs_headers() {
            let schema = message.params()["name"].as_str().and_then(|name| negotiated.schemas.get(name));
            headers.extend(headers::for_message(message, schema));
        }
        headers
    }

    /// Passes on what the server says outside any request, if it has a stream for that.
    async fn listen(self: Arc<Self>) {
        let _ = self.reply_in(self.get(HeaderMap::new()).await).await;
    }

    async fn get(&self, mut headers: HeaderMap) -> Reply {
        headers.extend(self.negotiated().headers.clone());
        headers.insert(ACCEPT, HeaderValue::from_static(events::CONTENT_TYPE));
        self.server.handle(Outgoing { method: Method::GET, headers, ..Outgoing::default() }).await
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
                let (body, message) =
                    Message::collect(&head.extensions, body).await.map_err(|_| NoReply::Lost)?;
                return message
                    .filter(Message::is_json_rpc)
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
            answered = Box::pin(
                self.get(HeaderMap::from_iter([(HeaderName::from_static(headers::LAST_EVENT), last_event)])),
            )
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
