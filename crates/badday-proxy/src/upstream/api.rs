//! Requests to an HTTP API as arguments, and its replies in the form that faults work on.

use badday_core::{AWS_SCOPE, Form, Host, Outcome, Route, ToolResponse, Via, plain};
use bytes::Bytes;
use hyper::header::{CONTENT_LENGTH, HeaderValue};
use hyper::http::response::Parts;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::body::{self, Body, FORM, form_of, pairs};
use super::links::Links;
use super::request::request_for;
use super::{Connection, Outgoing, ServerError, protocol};
use crate::wire::{self, headers};

/// The body's fields, the query and the path's parameters in one object. The later of these wins a name.
pub fn arguments(request: &Outgoing, parameters: &[(String, String)], header_names: &[String]) -> Value {
    let mut args = Body::new(&request.headers, request.body.clone()).arguments();
    // The media type is all that tells `{"body": "Hello"}` from a body that is the text `Hello`.
    let is_lone_field = args.len() == 1
        && args.get("body").is_some_and(Value::is_string)
        && wire::has_type(&request.headers, "application/json")
        && request.body.trim_ascii_start().starts_with(b"{");
    let own = is_lone_field.then(|| "content-type".to_owned());
    args.extend(pairs(query_of(request).as_bytes()));
    args.extend(
        parameters
            .iter()
            .map(|(name, value)| (name.clone(), percent_decode_str(value).decode_utf8_lossy().into())),
    );
    let headers = header_names
        .iter()
        .chain(&own)
        .filter_map(|name| Some((name.clone(), json!(headers::text(&request.headers, name)?))));
    let scope = headers::aws_scope(&request.headers).map(|scope| (AWS_SCOPE.to_owned(), json!(scope)));
    for (name, value) in headers.chain(scope) {
        if let Some(headers) = args.entry("headers").or_insert_with(|| json!({})).as_object_mut() {
            headers.insert(name, value);
        }
    }
    args.into()
}

/// The request with another value for the argument at `pointer`, if that is in its body or its query.
pub fn with_argument(request: &Outgoing, pointer: &str, value: &Value) -> Option<Outgoing> {
    let mut request = request.clone();
    if let Some(query) = body::replace_in_form(query_of(&request).as_bytes(), pointer, value) {
        request.target = format!("{}?{query}", path_of(&request));
        return Some(request);
    }
    (request.headers, request.body) =
        Body::new(&request.headers, request.body).with_argument(pointer, value)?;
    Some(request)
}

/// Makes a call that is not the agent's own request. `hosts` are the world's.
pub(super) async fn call(
    connection: &Connection,
    route: &Route,
    hosts: &[Host],
    args: &Value,
) -> Result<ToolResponse, ServerError> {
    let (links, mut args) = (connection.links().expect("an API is on HTTP"), args.clone());
    links.restore(&mut args);
    let mut args = if let Value::Object(fields) = args { fields } else { Map::new() };
    let is_named =
        |host: &&str| Host::parse(host).is_ok_and(|it| hosts.iter().any(|named| named.has_name(it.name())));
    let host = args.get("host").and_then(Value::as_str).filter(is_named).and_then(|host| host.parse().ok());
    host.as_ref().and_then(|_| args.shift_remove("host"));
    let request = request_for(route, args, host);
    let (dialect, _) = protocol::identify(&request, &mut arguments(&request, &[], &[]));
    let (head, body) = connection.send(request).await?.into_parts();
    let mut response = read(&head, Some(wire::collect(body).await?), Some(links));
    dialect.interpret(&mut response);
    Ok(response)
}

/// `body` is missing where it passes unread.
pub fn read(head: &Parts, body: Option<Bytes>, links: Option<&Links>) -> ToolResponse {
    let mut body = body.map(|bytes| Body::new(&head.headers, bytes));
    body.iter_mut().zip(links).for_each(|(body, links)| links.record_body(body));
    let document = body.as_ref().map(Body::document);
    let status = head.status.as_u16();
    let mut error = json!({"error": format!("http_{status}"), "message": document.as_ref().filter(|_| status >= 400).map(|it| &it.value)});
    let delay = headers::text(&head.headers, "retry-after").and_then(|seconds| seconds.parse::<u32>().ok());
    if let (429, Some(seconds)) = (status, delay) {
        (error["error"], error["retry_after_seconds"]) = ("rate_limited".into(), seconds.into());
    }
    let outcome = match status {
        500.. => Outcome::Failed { via: Via::ToolError, error },
        // The request is to be made again elsewhere.
        307 | 308 => Outcome::Interim,
        400.. => Outcome::Refused { via: Via::ToolError, error },
        _ => Outcome::Accepted,
    };
    let headers = body.as_ref().map_or(&head.headers, |body| &body.headers);
    let headers =
        headers.iter().filter_map(|(name, value)| Some((name.to_string(), json!(value.to_str().ok()?))));
    let envelope = json!({"status": status, "headers": headers.collect::<Value>()});
    ToolResponse {
        is_queued: status == 202,
        bytes: body
            .filter(|_| document.as_ref().is_some_and(|it| it.form == Form::Summary))
            .map(|it| it.bytes),
        ..ToolResponse::new(outcome, document.into_iter().collect(), envelope)
    }
}

/// The HTTP reply for a response that a fault has made or edited.
pub fn write(response: &ToolResponse) -> (Parts, Bytes) {
    let body = response.documents.first().map_or(&Value::Null, |document| &*document.value);
    let status =
        response.envelope["status"].as_u64().and_then(|status| u16::try_from(status).ok()?.try_into().ok());
    let kind = if body.is_string() { "text/plain; charset=utf-8" } else { "application/json" };
    let headers = header_map(&response.envelope["headers"]);
    let bytes = response.bytes.clone().unwrap_or_else(|| match body {
        Value::Object(fields) if wire::has_type(&headers, FORM) => form_of(fields).into(),
        other => plain(other).into(),
    });
    let mut reply = wire::response(status.unwrap_or_default(), kind, wire::whole(""));
    reply.headers_mut().extend(headers);
    reply.headers_mut().remove(CONTENT_LENGTH);
    headers::remove_checksums(reply.headers_mut());
    if response.is_truncated {
        reply.headers_mut().insert("x-truncated", HeaderValue::from_static("true"));
    }
    (reply.into_parts().0, bytes)
}

pub fn path_of(request: &Outgoing) -> &str {
    request.target.split('?').next().unwrap_or_default()
}

fn query_of(request: &Outgoing) -> &str {
    request.target.split_once('?').map_or("", |(_, query)| query)
}

pub(super) fn header_map(headers: &Value) -> hyper::HeaderMap {
    let given = headers.as_object().into_iter().flatten();
    given.filter_map(|(name, value)| Some((name.parse().ok()?, plain(value).parse().ok()?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_is_replaced_where_it_was_and_nothing_else_changes() {
        for (kind, target, body, pointer) in [
            ("application/json", "/n?a=1", r#"{"note": {"text": "abcdef"}, "n": 2}"#, "/note/text"),
            (FORM, "/n", "text=abc%20def&n=2", "/text"),
            (FORM, "/n", r#"{"text": "a=b"}"#, "/text"),
            ("text/plain", "/n", r#"{"looks": "like JSON"}"#, "/body"),
            ("application/json", "/n", r#"[{"text": "abcdef"}]"#, "/body/0/text"),
            ("application/json", "/n?text=abcdef&n=1&n=2", "{}", "/text"),
        ] {
            let headers = header_map(&json!({"content-type": kind}));
            let request =
                Outgoing { target: target.into(), headers, body: body.into(), ..Outgoing::default() };
            let mut wanted = arguments(&request, &[], &[]);
            *wanted.pointer_mut(pointer).unwrap() = json!("a &");
            assert_eq!(
                arguments(&with_argument(&request, pointer, &json!("a &")).unwrap(), &[], &[]),
                wanted,
                "{body}"
            );
        }
    }
}
