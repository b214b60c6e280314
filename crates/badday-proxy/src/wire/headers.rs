//! The headers that a proxy leaves behind, and those that MCP derives from a message.

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::rpc::{Message, VERSION_KEY};

pub const SESSION: &str = "mcp-session-id";
pub const VERSION: &str = "mcp-protocol-version";
pub const LAST_EVENT: &str = "last-event-id";

const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub fn remove_hop_by_hop(headers: &mut HeaderMap) {
    HOP_BY_HOP.into_iter().for_each(|name| drop(headers.remove(name)));
}

/// They describe a body that has since been edited. Amazon's clients check theirs.
pub fn remove_checksums(headers: &mut HeaderMap) {
    let stale: Vec<HeaderName> = headers.keys().filter(|name| is_checksum(name.as_str())).cloned().collect();
    stale.into_iter().for_each(|name| drop(headers.remove(name)));
}

fn is_checksum(name: &str) -> bool {
    ["content-md5", "digest", "content-digest", "repr-digest", "x-amz-crc32", "x-goog-hash"].contains(&name)
        || name.starts_with("x-amz-checksum-")
        || name == "x-amz-sdk-checksum-algorithm"
}

/// Whether a server could tell that the request was edited.
pub fn is_signed(headers: &HeaderMap) -> bool {
    aws_service(headers).is_some() || headers.keys().any(|name| name.as_str().contains("signature"))
}

/// The service for which a request is signed, as `sqs` in `Credential=KEY/20270102/us-east-1/sqs/aws4_request`.
pub fn aws_service(headers: &HeaderMap) -> Option<&str> {
    Some(aws_scope(headers)?.split_once('/')?.1)
}

/// The region and the service.
pub fn aws_scope(headers: &HeaderMap) -> Option<&str> {
    let credential = text(headers, "authorization")?.split_once("/aws4_request")?.0;
    credential.rmatch_indices('/').nth(1).map(|(at, _)| &credential[at + 1..])
}

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// All that a POST of the message needs, but for a session's. `schema` is that of the tool which it calls.
pub fn for_message(message: &Message, schema: Option<&Value>) -> HeaderMap {
    let (params, mut headers) = (message.params(), HeaderMap::new());
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let name = ["name", "uri", "taskId"].into_iter().find_map(|key| params.get(key));
    set(&mut headers, VERSION, &params["_meta"][VERSION_KEY]);
    if !message.method().is_empty() {
        set(&mut headers, "mcp-method", &message.method().into());
    }
    set(&mut headers, "mcp-name", name.unwrap_or(&Value::Null));
    set_params(&mut headers, schema.unwrap_or(&Value::Null), &params["arguments"]);
    headers
}

/// Sets an `Mcp-Param-*` header for each argument that the schema marks with `x-mcp-header`.
pub fn set_params(headers: &mut HeaderMap, schema: &Value, args: &Value) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if let Some(header) = property["x-mcp-header"].as_str() {
            set(headers, &format!("mcp-param-{header}"), &args[name]);
        }
        set_params(headers, property, &args[name]);
    }
}

fn set(headers: &mut HeaderMap, name: &str, value: &Value) {
    let text = match value {
        Value::String(_) | Value::Number(_) | Value::Bool(_) => badday_core::plain(value),
        _ => return,
    };
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && text.trim() == text;
    let looks_wrapped = text.starts_with("=?base64?") && text.ends_with("?=");
    let text = if is_plain && !looks_wrapped {
        text
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
    };
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(text)) {
        headers.insert(name, value);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_nested_argument_that_no_header_can_hold_is_wrapped() {
        let schema = json!({"properties": {"to": {"properties": {"city": {"x-mcp-header": "City"}}}, "n": {"x-mcp-header": "N"}}});
        let mut headers = HeaderMap::new();
        set_params(&mut headers, &schema, &json!({"to": {"city": "Köln"}, "n": 3}));
        assert_eq!(
            (text(&headers, "mcp-param-city"), text(&headers, "mcp-param-n")),
            (Some("=?base64?S8O2bG4=?="), Some("3"))
        );
    }
}
