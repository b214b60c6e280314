//! The HTTP request that a case, an observer or a model means by `{tool, args}`.

use badday_core::{AWS_SCOPE, Route, plain};
use bytes::Bytes;
use hyper::Method;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::Outgoing;
use super::api::header_map;
use super::body::{FORM, form_of};
use super::protocol::TARGET;
use crate::wire::{self, headers};

const IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');
const JSON: &str = "application/json";
const MULTIPART: &str = "multipart/form-data";

type Fields = Map<String, Value>;

/// `host` is the one that the call is for, where the world names several.
pub(super) fn request_for(route: &Route, mut args: Fields, host: Option<HeaderValue>) -> Outgoing {
    let mut request = Outgoing {
        method: route.method.parse().expect("it was checked"),
        target: route.path.clone(),
        headers: header_map(&args.shift_remove("headers").unwrap_or_default()),
        ..Outgoing::default()
    };
    request.headers.extend(host.map(|host| (HOST, host)));
    request.keeps_host = request.headers.contains_key(HOST);
    // An emulator learns the service from the signature, and does not check it.
    if let Some(scope) = request.headers.remove(AWS_SCOPE) {
        let scope = scope.to_str().unwrap_or_default();
        let unsigned = format!(
            "AWS4-HMAC-SHA256 Credential=test/20000101/{scope}/aws4_request, SignedHeaders=host, Signature=0"
        );
        request.headers.extend(unsigned.parse().map(|it| (AUTHORIZATION, it)));
    }
    for name in route.parameters() {
        let value = args.shift_remove(name).as_ref().map(plain).unwrap_or_default();
        let value = utf8_percent_encode(&value, IN_A_PATH).to_string();
        request.target = request
            .target
            .replace(&format!("{{{name}}}"), &value.replace('/', "%2F"))
            .replace(&format!("{{*{name}}}"), &value);
    }
    let endpoint = route.endpoint.as_deref();
    let implied = route.operation.as_ref().map(|operation| add_operation(operation, &mut args, &mut request));
    let stated = endpoint.and_then(|it| it.media_type.as_deref());
    let has_body = [Method::POST, Method::PUT, Method::PATCH].contains(&request.method) || stated.is_some();
    let is_in_query = |name: &String| !has_body || endpoint.is_some_and(|it| it.query.contains(name));
    let (mut query, args): (Fields, Fields) = args.into_iter().partition(|(name, _)| is_in_query(name));
    // Strict function calling sends null for each optional argument that it does not use.
    query.retain(|_, value| endpoint.is_none() || !value.is_null());
    if !query.is_empty() {
        request.target += &format!("?{}", form_of(&query));
    }
    if has_body {
        // `{"body": "Hello"}` is a usual thing to post, and is then recorded with its media type.
        let is_field = wire::has_type(&request.headers, JSON)
            && args
                .get("body")
                .is_some_and(|it| it.as_str().is_some_and(|text| wire::rpc::parse_structure(text).is_none()));
        let is_whole = endpoint.filter(|_| stated.is_some()).map_or(!is_field, |it| it.has_whole_body);
        let kind = HeaderValue::try_from(implied.or(stated).unwrap_or(JSON));
        request.headers.entry(CONTENT_TYPE).or_insert(kind.unwrap_or(HeaderValue::from_static(JSON)));
        let content =
            args.get("body").filter(|_| is_whole && args.len() == 1).cloned().unwrap_or(args.into());
        request.body = encode(&content, &mut request, endpoint.map_or(&Value::Null, |it| &it.schema));
    }
    request
}

/// Puts in what tells the server the operation, unless the arguments have it. It gives the protocol's media type.
fn add_operation(operation: &str, args: &mut Fields, request: &mut Outgoing) -> &'static str {
    let is_amazons = operation.starts_with(char::is_uppercase) && !args.contains_key("method");
    if args.contains_key("query")
        || args.contains_key("operationName")
        || operation.contains(' ') && !args.contains_key("body")
    {
        JSON
    } else if let Some(batch) = args.get_mut("body").and_then(Value::as_array_mut) {
        let calls = batch.iter_mut().filter(|each| each.get("method").is_some());
        calls.zip(1..).for_each(|(call, id)| call["id"] = id.into());
        JSON
    } else if request.headers.contains_key(TARGET) || (is_amazons && operation.contains('.')) {
        if let Ok(target) = HeaderValue::try_from(operation) {
            request.headers.entry(TARGET).or_insert(target);
        }
        "application/x-amz-json-1.0"
    } else if is_amazons || args.contains_key("Action") {
        args.entry("Action").or_insert(operation.into());
        FORM
    } else {
        if !args.contains_key("method") {
            let params = args.shift_remove("params").unwrap_or_else(|| std::mem::take(args).into());
            args.extend([
                ("jsonrpc".into(), "2.0".into()),
                ("method".into(), operation.into()),
                ("params".into(), params),
            ]);
        }
        args.entry("id").or_insert(1.into());
        JSON
    }
}

fn encode(content: &Value, request: &mut Outgoing, schema: &Value) -> Bytes {
    let kind = headers::text(&request.headers, "content-type").unwrap_or_default();
    match content {
        Value::Object(fields) if kind.starts_with(FORM) => form_of(fields).into(),
        Value::Object(fields) if kind == MULTIPART => {
            let boundary = uuid::Uuid::new_v4().simple();
            let kind = HeaderValue::try_from(format!("{MULTIPART}; boundary={boundary}"));
            request.headers.insert(CONTENT_TYPE, kind.expect("it is ASCII"));
            let part = |(name, value): (&String, &Value)| {
                let is_file = schema["properties"][name]["format"] == "binary";
                let file = if is_file { format!("; filename={}", json!(name)) } else { String::new() };
                format!(
                    "--{boundary}\r\nContent-Disposition: form-data; name={}{file}\r\n\r\n{}\r\n",
                    json!(name),
                    plain(value)
                )
            };
            format!("{}--{boundary}--\r\n", fields.iter().map(part).collect::<String>()).into()
        }
        other => plain(other).into(),
    }
}
