//! Relays JSON-RPC between this process's stdio and a trial's Streamable HTTP URL.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, HeaderMap};
use reqwest::{Client, RequestBuilder, Url};
use serde_json::Value;
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use crate::exit::{Exit, Failure};
use crate::wire::rpc::{CONNECTION_CLOSED, Message, PARSE_ERROR};
use crate::wire::{self, HangUp, MAX_MESSAGE_BYTES, events, headers};

/// How long replies may still come once stdin has closed.
const LINGER: Duration = Duration::from_secs(10);
const LOST: &str = "The connection to the server was lost.";

struct Bridge {
    client: Client,
    url: Url,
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
pub async fn connect(url: &str) -> Result<Exit, Failure> {
    carry(url, |_| {}).await
}

/// `note` gets the method of each message from the client.
pub async fn carry(url: &str, note: impl Fn(&str)) -> Result<Exit, Failure> {
    let url = Url::parse(url).ok().filter(|url| url.scheme() == "http").ok_or_else(|| {
        Failure::usage(format!("`{url}` is not a trial's URL"), "give the value of BADDAY_MCP_URL")
    })?;
    let client = Client::builder().no_proxy().tls_certs_only([]).retry(reqwest::retry::never()).build();
    let client = client.map_err(Failure::harness("could not start"))?;
    let bridge = Arc::new(Bridge { client, url, learnt: Mutex::default() });
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE_BYTES);
    let mut lines = FramedRead::new(tokio::io::stdin(), codec);
    let (mut exchanges, mut listeners) = (JoinSet::new(), JoinSet::new());
    let mut open: HashMap<String, (AbortHandle, bool)> = HashMap::new();
    while let Some(line) = lines.next().await {
        let line = line.map_err(Failure::harness(format!(
            "could not read a message of up to {} MiB",
            MAX_MESSAGE_BYTES >> 20
        )))?;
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
            None => write(&Message::error(&Value::Null, PARSE_ERROR, "Parse error")),
        }
    }
    let _ = tokio::time::timeout(LINGER, async { while exchanges.join_next().await.is_some() {} }).await;
    Ok(Exit::Success)
}

impl Bridge {
    async fn exchange(self: Arc<Self>, message: Message) {
        let request = {
            let learnt = self.learnt();
            let schema = message.params()["name"].as_str().and_then(|name| learnt.schemas.get(name));
            let session =
                if message.method() == "initialize" { HeaderMap::new() } else { learnt.headers.clone() };
            self.client
                .post(self.url.clone())
                .headers(session)
                .headers(headers::for_message(&message, schema))
        };
        let reply = self.reply_to(request.body(message.bytes.clone())).await;
        if !message.is_request() {
            return;
        }
        // Stdio cannot drop one request's connection, so a transport failure becomes an error.
        let reply = reply.unwrap_or_else(|cause| Message::error(message.id(), CONNECTION_CLOSED, &cause));
        self.learn(&message, &reply.json["result"]);
        // An error about the request as a whole has no id, and the client would wait for ever.
        write(&match reply.id() == message.id() {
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
        let _ = self.reply_to(self.get()).await;
    }

    fn get(&self) -> RequestBuilder {
        self.client
            .get(self.url.clone())
            .headers(self.learnt().headers.clone())
            .header(ACCEPT, events::CONTENT_TYPE)
    }

    /// Writes out whatever comes before the reply.
    async fn reply_to(&self, mut request: RequestBuilder) -> Result<Message, String> {
        loop {
            let response = request.send().await.map_err(|_| LOST)?;
            let (status, is_stream) = (response.status(), events::is_stream(response.headers()));
            response
                .headers()
                .get(headers::SESSION)
                .map(|id| self.learnt().headers.insert(headers::SESSION, id.clone()));
            let body = wire::streamed(response.bytes_stream().map_err(|_| HangUp));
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
                    message => message.iter().for_each(write),
                }
                (last_event, retry_ms) = (event.id.or(last_event), event.retry.unwrap_or(retry_ms));
            }
            request = self.get().header(headers::LAST_EVENT, last_event.ok_or(LOST)?);
            tokio::time::sleep(Duration::from_millis(retry_ms)).await;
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

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn write(message: &Message) {
    use std::io::Write;
    // A client that has gone away closes stdin too, which ends the bridge.
    let _ = std::io::stdout().lock().write_all(&[message.line(), b"\n".into()].concat());
}
