//! HTTP bodies, JSON-RPC messages and MCP's headers, for code that passes them on and is no endpoint.

pub(crate) mod encoding;
pub mod events;
pub(crate) mod headers;
pub mod lines;
pub mod rpc;
pub mod server;
pub(crate) mod stdio;
pub mod told;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::StatusCode;
use hyper::body::Frame;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

pub type Body = UnsyncBoxBody<Bytes, HangUp>;
pub type Response = hyper::Response<Body>;
pub type Reply = Result<Response, HangUp>;

/// The connection closes with no reply, or in the middle of one.
#[derive(Debug, thiserror::Error)]
#[error("hung up")]
pub struct HangUp;

/// What the sender of a body did wrong.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ReadError {
    #[error("broke off a reply")]
    BrokeOff,
    #[error("sent a message over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
    #[error("sent a broken event stream: {0}")]
    BrokenEvents(Arc<sse_stream::Error>),
}

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

pub fn streamed(chunks: impl Stream<Item = Result<Bytes, HangUp>> + Send + 'static) -> Body {
    StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync()
}

pub fn response(status: StatusCode, content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

/// A server's reply as it goes on to the agent, with its body unread.
pub(crate) fn passed_on(mut answer: reqwest::Response) -> Response {
    let (status, mut headers) = (answer.status(), std::mem::take(answer.headers_mut()));
    headers::remove_hop_by_hop(&mut headers);
    let mut response = Response::new(streamed(answer.bytes_stream().map_err(|_| HangUp)));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(whole(""));
    *response.status_mut() = status;
    response
}

pub fn has_type(headers: &HeaderMap, wanted: &str) -> bool {
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_lowercase().starts_with(wanted))
}

/// The whole body.
pub async fn collect(body: Body) -> Result<Bytes, ReadError> {
    match Limited::new(body, MAX_MESSAGE_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<HangUp>() => Err(ReadError::BrokeOff),
        Err(_) => Err(ReadError::TooLarge),
    }
}

/// The start of some text, for an error.
pub fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(300)]).trim().to_owned()
}
