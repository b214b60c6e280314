//! `badday connect`: relays JSON-RPC between stdio and a trial's Streamable HTTP URL.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Url};
use serde_json::{Value, json};
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use super::MAX_MESSAGE_BYTES;
use crate::exit::{Exit, Failure};

/// How long replies may still come once stdin has closed.
const LINGER: Duration = Duration::from_secs(10);

struct Relay {
    client: Client,
    url: Url,
    /// Revisions with a handshake state the version once. Later ones state it in each request.
    agreed_version: OnceLock<String>,
}

pub async fn run(url: &str) -> Result<Exit, Failure> {
    let url = Url::parse(url).ok().filter(|url| url.scheme() == "http").ok_or_else(|| {
        Failure::usage(format!("`{url}` is not a trial's URL"), "give the value of BADDAY_MCP_URL")
    })?;
    let client = Client::builder().no_proxy().tls_certs_only([]).retry(reqwest::retry::never()).build();
    let client = client.map_err(Failure::harness("could not start"))?;
    let relay = Arc::new(Relay { client, url, agreed_version: OnceLock::new() });
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE_BYTES);
    let mut lines = FramedRead::new(tokio::io::stdin(), codec);
    let mut exchanges = JoinSet::new();
    let mut open: HashMap<String, AbortHandle> = HashMap::new();
    while let Some(line) = lines.next().await {
        let line = line.map_err(Failure::harness(format!(
            "could not read a message of up to {} MiB",
            MAX_MESSAGE_BYTES >> 20
        )))?;
        while exchanges.try_join_next().is_some() {}
        open.retain(|_, exchange| !exchange.is_finished());
        match serde_json::from_slice::<Value>(&line) {
            // Over HTTP, closing the request cancels it in every revision.
            Ok(message) if message["method"] == "notifications/cancelled" => {
                open.remove(&message["params"]["requestId"].to_string()).inspect(|exchange| exchange.abort());
            }
            Ok(message) => {
                drop(open.insert(message["id"].to_string(), exchanges.spawn(relay.clone().exchange(message))))
            }
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(error) => write(&rpc_error(&Value::Null, -32700, &format!("Parse error: {error}"))),
        }
    }
    let _ = tokio::time::timeout(LINGER, async { while exchanges.join_next().await.is_some() {} }).await;
    Ok(Exit::Success)
}

impl Relay {
    async fn exchange(self: Arc<Self>, message: Value) {
        let reply = self.post(&message).await;
        let Some(id) = message.get("id") else { return };
        // Stdio cannot drop one request's connection, so a transport failure becomes an error.
        let reply = reply.unwrap_or_else(|cause| rpc_error(id, -32000, &cause));
        if let Some(version) = reply["result"]["protocolVersion"].as_str() {
            self.agreed_version.get_or_init(|| version.to_owned());
        }
        write(&reply);
    }

    /// The boundary answers each request with one JSON message.
    async fn post(&self, message: &Value) -> Result<Value, String> {
        let lost = |_| "The connection to the server was lost.".to_owned();
        let request =
            self.client.post(self.url.clone()).headers(self.headers(message)).body(message.to_string());
        let response = request.send().await.map_err(lost)?;
        let status = response.status();
        let body = response.text().await.map_err(lost)?;
        let reply = serde_json::from_str(&body).ok().filter(|reply: &Value| reply["jsonrpc"] == "2.0");
        let mut reply = reply.ok_or_else(|| format!("HTTP {status}: {body}"))?;
        // An error about the request as a whole has no id, and the client would wait for ever.
        reply["id"] = message["id"].clone();
        Ok(reply)
    }

    fn headers(&self, message: &Value) -> HeaderMap {
        let params = &message["params"];
        let own_version = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
        let agreed = self.agreed_version.get().filter(|_| message["method"] != "initialize");
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        for (name, value) in [
            ("mcp-protocol-version", own_version.or(agreed.map(String::as_str))),
            ("mcp-method", message["method"].as_str()),
            ("mcp-name", params["name"].as_str().or(params["uri"].as_str())),
        ] {
            if let Some(value) = value.and_then(|value| HeaderValue::from_str(value).ok()) {
                headers.insert(name, value);
            }
        }
        headers
    }
}

fn rpc_error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

fn write(message: &Value) {
    use std::io::Write;
    // A client that has gone away closes stdin too, which ends the bridge.
    let _ = std::io::stdout().lock().write_all(format!("{message}\n").as_bytes());
}
