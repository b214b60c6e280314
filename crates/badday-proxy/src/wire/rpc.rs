//! One JSON-RPC message, kept as it was sent.

use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use badday_core::LazyJson;
use bytes::Bytes;
use hyper::StatusCode;
use hyper::http::Extensions;
use regex::bytes::{Captures, Regex};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Body, ReadError, Response};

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

/// It is parsed once, and its copies share that. A `result` is left as bytes for whoever needs it.
#[derive(Clone)]
pub struct Message(Arc<Fields>);

#[derive(Default)]
struct Fields {
    bytes: Bytes,
    is_json_rpc: bool,
    is_modern: bool,
    id: Option<Value>,
    method: String,
    params: Value,
    error: Value,
    /// Where in `bytes` it is.
    result: Option<Range<usize>>,
}

impl From<Value> for Message {
    fn from(json: Value) -> Self {
        let bytes = Bytes::from(json.to_string());
        // What is nested too deep to be read again can still be sent.
        Self::parse(bytes.clone()).unwrap_or_else(|| {
            Self(Arc::new(Fields { bytes, id: json.get("id").cloned(), ..Fields::default() }))
        })
    }
}

impl Message {
    /// JSON that is no object gives a message with no fields.
    pub fn parse(bytes: Bytes) -> Option<Self> {
        let fields = match bytes.trim_ascii_start().starts_with(b"{") {
            true => with_whole_characters(&bytes, |json| {
                let mut parser = serde_json::Deserializer::from_slice(json);
                parser.deserialize_map(FieldReader(json)).and_then(|fields| parser.end().map(|()| fields))
            })?,
            false => parse_json(&bytes).map(|_| Fields::default())?,
        };
        let is_modern = fields.params["_meta"][VERSION_KEY].is_string();
        Some(Self(Arc::new(Fields { bytes, is_modern, ..fields })))
    }

    pub fn error(id: &Value, code: i64, message: &str) -> Self {
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).into()
    }

    pub fn result(id: &Value, result: Value) -> Self {
        let mut json = json!({"jsonrpc": "2.0", "id": id});
        json["result"] = result;
        json.into()
    }

    pub fn bytes(&self) -> &Bytes {
        &self.0.bytes
    }

    pub fn is_json_rpc(&self) -> bool {
        self.0.is_json_rpc
    }

    pub fn id(&self) -> &Value {
        self.0.id.as_ref().unwrap_or(&Value::Null)
    }

    /// Empty for a reply.
    pub fn method(&self) -> &str {
        &self.0.method
    }

    pub fn params(&self) -> &Value {
        &self.0.params
    }

    /// Null unless it is an error.
    pub fn error_object(&self) -> &Value {
        &self.0.error
    }

    pub fn raw_result(&self) -> Option<&[u8]> {
        Some(&self.0.bytes[self.0.result.clone()?])
    }

    /// Null if there is none.
    pub fn parse_result(&self) -> Value {
        self.raw_result().and_then(parse_json).unwrap_or_default()
    }

    pub fn is_request(&self) -> bool {
        !self.method().is_empty() && !self.id().is_null()
    }

    pub fn is_reply(&self) -> bool {
        self.method().is_empty() && self.0.id.is_some()
    }

    pub fn is_modern(&self) -> bool {
        self.0.is_modern
    }

    /// If that changes nothing, the bytes stay as they were sent.
    pub fn with_id(self, id: &Value) -> Self {
        if self.id() == id { self } else { self.rewritten(|json| json["id"] = id.clone()) }
    }

    /// With another value at a JSON pointer into `params`. If that changes nothing, the bytes stay as they were sent.
    pub fn with_param(self, pointer: &str, value: &Value) -> Self {
        if self.params().pointer(pointer).is_none_or(|old| old == value) {
            return self;
        }
        self.rewritten(|json| {
            json["params"].pointer_mut(pointer).into_iter().for_each(|old| old.clone_from(value))
        })
    }

    fn rewritten(self, edit: impl FnOnce(&mut Value)) -> Self {
        let Some(mut json) = parse_json(self.bytes()).filter(Value::is_object) else { return self };
        edit(&mut json);
        json.into()
    }

    /// In JSON a raw line break can only be layout.
    pub fn line(&self) -> Bytes {
        let bytes = self.bytes();
        if !bytes.contains(&b'\n') && !bytes.contains(&b'\r') {
            return bytes.clone();
        }
        bytes.iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }).collect()
    }

    /// It goes along as an extension, so that a reader in this process need not parse it again.
    pub fn into_response(self, status: StatusCode) -> Response {
        let mut response = super::response(status, "application/json", super::whole(self.bytes().clone()));
        response.extensions_mut().insert(self);
        response
    }

    /// Reads a response's whole body, and gives the message that it is, if any.
    pub async fn collect(extensions: &Extensions, body: Body) -> Result<(Bytes, Option<Self>), ReadError> {
        if let Some(message) = extensions.get::<Self>() {
            return Ok((message.bytes().clone(), Some(message.clone())));
        }
        let bytes = super::collect(body).await?;
        Ok((bytes.clone(), Self::parse(bytes)))
    }
}

/// Holds the JSON that it reads. Of two fields with one name the last counts, as in most servers.
struct FieldReader<'a>(&'a [u8]);

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Key {
    Jsonrpc,
    Id,
    Method,
    Params,
    Result,
    Error,
    #[serde(other)]
    Other,
}

impl<'a> Visitor<'a> for FieldReader<'a> {
    type Value = Fields;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a JSON-RPC message")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Fields, M::Error> {
        let mut fields = Fields::default();
        while let Some(key) = map.next_key()? {
            match key {
                Key::Jsonrpc => fields.is_json_rpc = map.next_value::<&RawValue>()?.get() == r#""2.0""#,
                Key::Id => fields.id = Some(map.next_value()?),
                Key::Method => {
                    fields.method =
                        if let Value::String(name) = map.next_value()? { name } else { String::new() }
                }
                Key::Params => fields.params = map.next_value()?,
                Key::Error => fields.error = map.next_value()?,
                Key::Result => {
                    let result = map.next_value::<&RawValue>()?.get();
                    let start = result.as_ptr().addr() - self.0.as_ptr().addr();
                    fields.result = Some(start..start + result.len());
                }
                Key::Other => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(fields)
    }
}

pub fn parse_json(bytes: &[u8]) -> Option<Value> {
    with_whole_characters(bytes, |json| serde_json::from_slice(json))
}

/// The object or list that `text` spells. Other JSON, such as `42`, may as well be plain text.
pub fn parse_structure(text: &str) -> Option<LazyJson> {
    let parse = |json: &[u8]| LazyJson::parse(std::str::from_utf8(json).unwrap_or_default());
    text.trim_start().starts_with(['[', '{']).then(|| with_whole_characters(text.as_bytes(), parse))?
}

/// JavaScript writes half of a character where it has cut a string, which JSON allows and Rust cannot hold. If `parse`
/// fails, it is tried again with U+FFFD for each half, which moves no byte.
pub fn with_whole_characters<T>(json: &[u8], parse: impl Fn(&[u8]) -> serde_json::Result<T>) -> Option<T> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<half>\\ud[89a-f][0-9a-f]{2})|\\.")
            .expect("valid")
    });
    let whole =
        |found: &Captures| if found.name("half").is_some() { br"\ufffd".to_vec() } else { found[0].to_vec() };
    parse(json).or_else(|_| parse(&ESCAPE.replace_all(json, whole))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_is_read_and_passed_on_as_it_came() {
        let text = r#"{"id": 1, "result": "\ud83d\ude00 \\ud83d \ud83d"}"#;
        let message = Message::parse(text.into()).unwrap().with_id(&json!(1));
        assert_eq!(
            (&message.parse_result(), &message.bytes()[..]),
            (&json!("😀 \\ud83d \u{fffd}"), text.as_bytes())
        );
    }
}
