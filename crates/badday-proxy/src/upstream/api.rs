//! Requests to an HTTP API as arguments, and its replies in the form that faults work on.

use badday_core::{Document, Form, Outcome, Route, ToolResponse, Via, plain};
use hyper::Method;
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use hyper::http::response::Parts;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::Outgoing;
use crate::wire::rpc::{parse_json, parse_structure};
use crate::wire::{self, headers};

const FORM: &str = "application/x-www-form-urlencoded";
const IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');

/// The body's fields, the query and the path's parameters in one object. The later of these wins a name.
pub fn arguments(request: &Outgoing, parameters: &[(String, String)], header_names: &[String]) -> Value {
    let mut args = match body_of(request) {
        Some(Value::Object(fields)) => fields,
        Some(whole) => Map::from_iter([("body".to_owned(), whole)]),
        None => Map::new(),
    };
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
    request.headers.remove(CONTENT_LENGTH);
    let replace_in_form = |form: &[u8]| {
        let name = pointer.strip_prefix('/')?.replace("~1", "/").replace("~0", "~");
        let (old, mut rest): (Vec<_>, Vec<_>) =
            form_urlencoded::parse(form).into_owned().partition(|(key, _)| *key == name);
        rest.extend(items(value).iter().map(|item| (name.clone(), plain(item))));
        (!old.is_empty()).then(|| form_urlencoded::Serializer::new(String::new()).extend_pairs(rest).finish())
    };
    if let Some(query) = replace_in_form(query_of(&request).as_bytes()) {
        request.target = format!("{}?{query}", path_of(&request));
        return Some(request);
    }
    request.body = match body_of(&request)? {
        _ if is_form(&request) => replace_in_form(&request.body)?.into(),
        Value::String(_) if !is_json(&request) => plain(value).into(),
        mut json => {
            let inner = if json.is_object() { pointer } else { pointer.strip_prefix("/body")? };
            json.pointer_mut(inner)?.clone_from(value);
            json.to_string().into()
        }
    };
    Some(request)
}

/// The request that a case means by `{tool, args}`.
pub fn request_for(route: &Route, args: &Value) -> Outgoing {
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
    let texts =
        args.iter().flat_map(|(name, value)| items(value).iter().map(move |item| (name, plain(item))));
    let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(texts).finish();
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
pub fn read(head: &Parts, body: Option<&[u8]>) -> ToolResponse {
    let text = body.and_then(|body| std::str::from_utf8(body).ok());
    let value = text.map(|text| parse_structure(text).unwrap_or_else(|| Value::from(text).into()));
    let status = head.status.as_u16();
    let mut error =
        json!({"error": format!("http_{status}"), "message": value.as_ref().filter(|_| status >= 400)});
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
    let headers =
        head.headers.iter().filter_map(|(name, value)| Some((name.to_string(), json!(value.to_str().ok()?))));
    let documents = value.into_iter().map(|value| Document { value, form: Form::Text }).collect();
    ToolResponse::new(outcome, documents, json!({"status": status, "headers": headers.collect::<Value>()}))
}

/// The HTTP reply for a response that a fault has made or edited.
pub fn write(response: &ToolResponse) -> wire::Response {
    let body = response.documents.first().map_or(&Value::Null, |document| &*document.value);
    let status =
        response.envelope["status"].as_u64().and_then(|status| u16::try_from(status).ok()?.try_into().ok());
    let kind = if body.is_string() { "text/plain; charset=utf-8" } else { "application/json" };
    let mut reply = wire::response(status.unwrap_or_default(), kind, wire::whole(plain(body)));
    reply.headers_mut().extend(header_map(&response.envelope["headers"]));
    reply.headers_mut().remove(CONTENT_LENGTH);
    if response.is_truncated {
        reply.headers_mut().insert("x-truncated", HeaderValue::from_static("true"));
    }
    reply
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

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is_json(request: &Outgoing) -> bool {
    headers::text(&request.headers, "content-type").is_some_and(|kind| kind.contains("json"))
}

/// `curl` and `urllib` call any body a form, JSON included.
fn is_form(request: &Outgoing) -> bool {
    wire::has_type(&request.headers, FORM)
        && request.body.contains(&b'=')
        && parse_json(&request.body).is_none()
}

fn body_of(request: &Outgoing) -> Option<Value> {
    if is_form(request) {
        return Some(pairs(&request.body).into());
    }
    let text = std::str::from_utf8(&request.body).ok().filter(|text| !text.is_empty())?;
    let is_text = wire::has_type(&request.headers, "text/");
    let json = parse_json(text.as_bytes())
        .filter(|json| is_json(request) || (!is_text && (json.is_object() || json.is_array())));
    Some(json.unwrap_or(text.into()))
}

/// A name that repeats gives a list.
fn pairs(form: &[u8]) -> Map<String, Value> {
    let mut fields = Map::new();
    for (name, value) in form_urlencoded::parse(form) {
        match fields.get_mut(&*name) {
            Some(Value::Array(all)) => all.push(value.into()),
            Some(first) => *first = json!([first, value]),
            None => drop(fields.insert(name.into_owned(), value.into())),
        }
    }
    fields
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
