//! Requests to an HTTP API as arguments, and its replies in the form that faults work on.

use badday_core::{Form, Outcome, Route, ToolResponse, Via, plain};
use bytes::Bytes;
use hyper::Method;
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use hyper::http::response::Parts;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::body::{self, Body, FORM, form_of, pairs};
use super::links::Links;
use super::{Connection, Outgoing, ServerError};
use crate::wire::{self, headers};

const IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');

/// The body's fields, the query and the path's parameters in one object. The later of these wins a name.
pub fn arguments(request: &Outgoing, parameters: &[(String, String)], header_names: &[String]) -> Value {
    let mut args = Body::new(&request.headers, request.body.clone()).arguments();
    args.extend(pairs(query_of(request).as_bytes()));
    args.extend(
        parameters
            .iter()
            .map(|(name, value)| (name.clone(), percent_decode_str(value).decode_utf8_lossy().into())),
    );
    let headers = header_names
        .iter()
        .filter_map(|name| Some((name.clone(), json!(headers::text(&request.headers, name)?))));
    for (name, value) in headers {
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

/// Makes a call that is not the agent's own request.
pub(super) async fn call(
    connection: &Connection,
    route: &Route,
    args: &Value,
) -> Result<ToolResponse, ServerError> {
    let (links, mut args) = (connection.links().expect("an API is on HTTP"), args.clone());
    links.restore(&mut args);
    let (head, body) = connection.send(request_for(route, &args)).await?.into_parts();
    Ok(read(&head, Some(wire::collect(body).await?), Some(links)))
}

/// The request that a case means by `{tool, args}`.
fn request_for(route: &Route, args: &Value) -> Outgoing {
    let mut args = args.as_object().cloned().unwrap_or_default();
    let mut request = Outgoing {
        method: route.method.parse().expect("it was checked"),
        target: route.path.clone(),
        ..Outgoing::default()
    };
    for name in route.parameters() {
        let value = args.shift_remove(name).as_ref().map(plain).unwrap_or_default();
        let value = utf8_percent_encode(&value, IN_A_PATH).to_string();
        request.target = request
            .target
            .replace(&format!("{{{name}}}"), &value.replace('/', "%2F"))
            .replace(&format!("{{*{name}}}"), &value);
    }
    let has_body = [Method::POST, Method::PUT, Method::PATCH].contains(&request.method);
    if has_body {
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    }
    let headers = args.shift_remove("headers").unwrap_or_default();
    request.headers.extend(header_map(&headers));
    let form = form_of(&args);
    match args.get("body").filter(|_| args.len() == 1) {
        _ if !has_body && !form.is_empty() => request.target += &format!("?{form}"),
        _ if !has_body => {}
        Some(whole) => request.body = plain(whole).into(),
        None if wire::has_type(&request.headers, FORM) => request.body = form.into(),
        None => request.body = Value::from(args).to_string().into(),
    }
    request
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

fn header_map(headers: &Value) -> hyper::HeaderMap {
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
