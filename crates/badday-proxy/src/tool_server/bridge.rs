//! Relays JSON-RPC between this process's stdio and a trial's Streamable HTTP server.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use hyper::Method;
use hyper::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use super::stdio;
pub use super::way::BridgeError;
use super::way::Way;
use crate::wire::rpc::{CONNECTION_CLOSED, Message, PARSE_ERROR};
use crate::wire::{self, MAX_MESSAGE_BYTES, Reply, events, headers};

/// How long replies may still come once stdin has closed.
const LINGER: Duration = Duration::from_secs(10);
const LOST: &str = "The connection to the server was lost.";

struct Bridge {
    way: Way,
    to_client: UnboundedSender<Vec<u8>>,
    learnt: Mutex<Learnt>,
}

#[derive(Default)]
struct Learnt {
    /// The version and the session that a handshake agreed.
    headers: HeaderMap,
    /// Each tool's schema, which says which arguments go in headers too.
    schemas: HashMap<String, Value>,
}

/// `badday connect`
pub async fn connect(url: &str) -> Result<(), BridgeError> {
    carry(Way::to_url(url)?, |_| {}).await
}

/// `note` gets the method of each message from the client.
pub async fn carry(way: Way, note: impl Fn(&str)) -> Result<(), BridgeError> {
    let (to_client, outbox) = mpsc::unbounded_channel();
    let writing = tokio::spawn(write_out(outbox));
    let outcome = read_in(Arc::new(Bridge { way, to_client, learnt: Mutex::default() }), note).await;
    let _ = writing.await;
    outcome
}

/// In a task of its own, so that a request that is cancelled never leaves half a line.
async fn write_out(mut outbox: UnboundedReceiver<Vec<u8>>) -> io::Result<()> {
    let mut output = stdio::output();
    while let Some(mut line) = outbox.recv().await {
        line.push(b'\n');
        output.write_all(&line).await?;
        output.flush().await?;
    }
    Ok(())
}

async fn read_in(bridge: Arc<Bridge>, note: impl Fn(&str)) -> Result<(), BridgeError> {
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE_BYTES);
    let mut lines = FramedRead::new(stdio::input(), codec);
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
            let learnt = self.learnt();
            let schema = message.params()["name"].as_str().and_then(|name| learnt.schemas.get(name));
            let mut headers =
                if message.method() == "initialize" { HeaderMap::new() } else { learnt.headers.clone() };
            headers.extend(headers::for_message(&message, schema));
            headers
        };
        let reply = self.reply_in(self.way.send(Method::POST, headers, message.bytes.clone()).await).await;
        if !message.is_request() {
            return;
        }
        // Stdio cannot drop one request's connection, so a transport failure becomes an error.
        let reply = reply.unwrap_or_else(|cause| Message::error(message.id(), CONNECTION_CLOSED, &cause));
        self.learn(&message, &reply.json["result"]);
        // An error about the request as a whole has no id, and the client would wait for ever.
        self.write(&match reply.id() == message.id() {
            true => reply,
            false => {
                let mut json = reply.json;
                json["id"] = message.id().clone();
                json.into()
            }
        });
    }

    /// Passes on what the server says outside any request, if it has a stream for that.
    async fn listen(self: Arc<Self>) {
        let _ = self.reply_in(self.get(HeaderMap::new()).await).await;
    }

    async fn get(&self, mut headers: HeaderMap) -> Reply {
        headers.extend(self.learnt().headers.clone());
        headers.insert(ACCEPT, HeaderValue::from_static(events::CONTENT_TYPE));
        self.way.send(Method::GET, headers, Bytes::new()).await
    }

    /// Writes out whatever comes before the reply.
    async fn reply_in(&self, mut answered: Reply) -> Result<Message, String> {
        loop {
            let response = answered.map_err(|_| LOST)?;
            let (status, is_stream) = (response.status(), events::is_stream(response.headers()));
            response
                .headers()
                .get(headers::SESSION)
                .map(|id| self.learnt().headers.insert(headers::SESSION, id.clone()));
            let body = response.into_body();
            if !is_stream {
                let body = wire::collect(body).await.map_err(|_| LOST)?;
                let reply = Message::parse(body.clone()).filter(|reply| reply.json["jsonrpc"] == "2.0");
                return reply.ok_or_else(|| format!("HTTP {status}: {}", String::from_utf8_lossy(&body)));
            }
            let (mut stream, mut last_event, mut retry_ms) =
                (events::read(body), None, events::USUAL_RETRY_MS);
            while let Some(event) = stream.try_next().await.map_err(|_| LOST)? {
                match events::message_in(&event) {
                    Some(reply) if reply.is_reply() => return Ok(reply),
                    message => message.iter().for_each(|message| self.write(message)),
                }
                (last_event, retry_ms) = (event.id.or(last_event), event.retry.unwrap_or(retry_ms));
            }
            let last_event = last_event.and_then(|id| id.parse().ok()).ok_or(LOST)?;
            tokio::time::sleep(Duration::from_millis(retry_ms)).await;
            answered = self
                .get(HeaderMap::from_iter([(HeaderName::from_static(headers::LAST_EVENT), last_event)]))
                .await;
        }
    }

    fn learn(&self, request: &Message, result: &Value) {
        let mut learnt = self.learnt();
        let version = result["protocolVersion"].as_str().filter(|_| request.method() == "initialize");
        version
            .and_then(|version| version.parse().ok())
            .map(|version| learnt.headers.insert(headers::VERSION, version));
        let tools = result["tools"].as_array().into_iter().flatten();
        learnt.schemas.extend(
            tools.filter_map(|tool| Some((tool["name"].as_str()?.to_owned(), tool["inputSchema"].clone()))),
        );
    }

    fn write(&self, message: &Message) {
        // A client that has gone away closes stdin too, which ends the bridge.
        let _ = self.to_client.send(message.line());
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
