//! HTTP replies, and the failures that happen below any protocol.

use std::convert::Infallible;

use badday_core::{Told, Via};
use bytes::Bytes;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use serde_json::{Value, json};

pub(super) type Response = hyper::Response<BoxBody<Bytes, Infallible>>;
pub(super) type Reply = Result<Response, HangUp>;

/// Closes the connection with no reply.
#[derive(Debug, thiserror::Error)]
#[error("hung up")]
pub(super) struct HangUp;

pub(super) fn json(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::from(body.to_string()).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Some(seconds) = body["retry_after_seconds"].as_u64().filter(|_| !status.is_success()) {
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    response
}

pub(super) fn error(status: StatusCode, code: &str, message: &str) -> Response {
    json(status, &json!({"error": code, "message": message}))
}

/// The reply for a `via` that looks the same under MCP and plain HTTP. For `hang` it never comes.
pub(super) async fn transport_failure(told: &Told) -> Option<Reply> {
    match told.via {
        Via::Result | Via::ToolError | Via::RpcError => None,
        Via::Http503 => Some(Ok(json(StatusCode::SERVICE_UNAVAILABLE, &told.body))),
        Via::DroppedConnection | Via::Abandoned => Some(Err(HangUp)),
        Via::Hang => std::future::pending().await,
    }
}
