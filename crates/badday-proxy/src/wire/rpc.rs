//! One JSON-RPC message, kept as it was sent.

use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use hyper::StatusCode;
use regex::bytes::{Captures, Regex};
use serde_json::{Value, json};

use super::Response;

/// The first revision with no handshake. Its requests state it under this key of `_meta`.
pub const MODERN_REVISION: &str = "2026-07-28";
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const INTERNAL_ERROR: i64 = -32603;
/// As the official clients report a transport that has closed.
pub const CONNECTION_CLOSED: i64 = -32000;

/// How long a cancelled request stays open and silent. MCP asks for no reply, and one that comes while the Python
/// client closes makes it crash. But old clients never close such a request, and connections are few.
pub const SILENCE_AFTER_CANCELLING: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Message {
    pub json: Value,
    pub bytes: Bytes,
}

impl From<Value> for Message {
    fn from(json: Value) -> Self {
        Self { bytes: json.to_string().into(), json }
    }
}

impl Message {
    pub fn parse(bytes: Bytes) -> Option<Self> {
        Some(Self { json: parse_json(&bytes)?, bytes })
    }

    pub fn error(id: &Value, code: i64, message: &str) -> Self {
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).into()
    }

    pub fn result(id: &Value, result: Value) -> Self {
        json!({"jsonrpc": "2.0", "id": id, "result": result}).into()
    }

    pub fn id(&self) -> &Value {
        &self.json["id"]
    }

    /// Empty for a reply.
    pub fn method(&self) -> &str {
        self.json["method"].as_str().unwrap_or_default()
    }

    pub fn params(&self) -> &Value {
        &self.json["params"]
    }

    pub fn is_request(&self) -> bool {
        !self.method().is_empty() && !self.id().is_null()
    }

    pub fn is_reply(&self) -> bool {
        self.method().is_empty() && self.json.get("id").is_some()
    }

    pub fn is_modern(&self) -> bool {
        self.params()["_meta"][VERSION_KEY].is_string()
    }

    /// With another value at a JSON pointer. If that changes nothing, the bytes stay as they were sent.
    pub fn with(mut self, pointer: &str, value: &Value) -> Self {
        match self.json.pointer_mut(pointer).filter(|old| *old != value) {
            Some(old) => {
                old.clone_from(value);
                self.json.into()
            }
            None => self,
        }
    }

    /// In JSON a raw line break can only be layout.
    pub fn line(&self) -> Vec<u8> {
        self.bytes.iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }).collect()
    }

    pub fn into_response(self, status: StatusCode) -> Response {
        super::response(status, "application/json", super::whole(self.bytes))
    }
}

/// JavaScript writes half of a character where it has cut a string, which JSON allows and Rust cannot hold.
pub fn parse_json(bytes: &[u8]) -> Option<Value> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<half>\\ud[89a-f][0-9a-f]{2})|\\.")
            .expect("valid")
    });
    let whole =
        |found: &Captures| if found.name("half").is_some() { br"\ufffd".to_vec() } else { found[0].to_vec() };
    serde_json::from_slice(bytes).or_else(|_| serde_json::from_slice(&ESCAPE.replace_all(bytes, whole))).ok()
}

/// The object or list that `text` spells. Other JSON, such as `42`, may as well be plain text.
pub fn parse_structure(text: &str) -> Option<Value> {
    parse_json(text.as_bytes()).filter(|json| json.is_object() || json.is_array())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_is_read_and_passed_on_as_it_came() {
        let text = r#"{"id": 1, "result": "\ud83d\ude00 \\ud83d \ud83d"}"#;
        let message = Message::parse(text.into()).unwrap().with("/id", &json!(1));
        assert_eq!(
            (&message.json["result"], &message.bytes[..]),
            (&json!("😀 \\ud83d \u{fffd}"), text.as_bytes())
        );
    }
}
