//! Server-sent events.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use http_body_util::BodyExt;
use hyper::header::HeaderMap;
use sse_stream::{Sse, SseStream};

use super::rpc::Message;
use super::{Body, HangUp, MAX_MESSAGE_BYTES, ReadError};

pub const CONTENT_TYPE: &str = "text/event-stream";
/// The wait before asking for the rest of a stream, where the server names none.
pub const USUAL_RETRY_MS: u64 = 100;

pub fn is_stream(headers: &HeaderMap) -> bool {
    super::has_type(headers, CONTENT_TYPE)
}

pub fn read(body: Body) -> BoxStream<'static, Result<Sse, ReadError>> {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counter = unparsed.clone();
    let chunks = body.into_data_stream().map(move |chunk| {
        chunk.and_then(|chunk| {
            let total = counter.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len();
            if total > MAX_MESSAGE_BYTES { Err(HangUp) } else { Ok(chunk) }
        })
    });
    let events = SseStream::from_bytes_stream(chunks).map(move |event| {
        let is_too_large = unparsed.swap(0, Ordering::Relaxed) > MAX_MESSAGE_BYTES;
        event.map_err(|error| match error {
            _ if is_too_large => ReadError::TooLarge,
            sse_stream::Error::Body(_) => ReadError::BrokeOff,
            error => ReadError::BrokenEvents(error.into()),
        })
    });
    events.boxed()
}

pub(crate) fn message_in(event: &Sse) -> Option<Message> {
    Message::parse(event.data.clone()?.into())
}

pub(crate) fn carrying(message: &Message) -> Sse {
    Sse::default().event("message").data(String::from_utf8_lossy(&message.line()))
}

pub fn encode(mut event: Sse) -> Bytes {
    // The encoder takes the data for one line.
    event.data = event.data.map(|data| data.replace('\n', "\ndata: "));
    event.into()
}
