//! One request to a model endpoint.

use std::future::ready;
use std::io;

use futures_util::TryStreamExt;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, Response, Url};
use serde_json::Value;
use sse_stream::SseStream;

use crate::api::{JsonRewrite, Stream};
use crate::error::{EndpointError, EndpointErrorKind as Kind, causes};
use crate::{Api, Failure};

const MAX_REPLY_BYTES: usize = 32 << 20;

/// Is given the model's text, piece by piece.
pub type Listener<'a> = &'a (dyn Fn(&str) + Sync);

/// Passes a reply's text to a listener as it arrives.
#[derive(Default)]
pub(crate) struct TextSender<'a> {
    pub(crate) listener: Option<Listener<'a>>,
    pub(crate) has_sent: bool,
}

impl TextSender<'_> {
    pub(crate) fn send(&mut self, text: &str) {
        if let Some(listener) = self.listener.filter(|_| !text.is_empty()) {
            listener(text);
            self.has_sent = true;
        }
    }
}

pub(crate) struct Post<'a> {
    pub(crate) client: &'a Client,
    pub(crate) url: &'a Url,
    pub(crate) api: Api,
    pub(crate) request: &'a Value,
    pub(crate) rewrite: JsonRewrite,
}

/// An error, with the headers of a reply whose status was no success.
type Unanswered = (EndpointError, Option<Box<HeaderMap>>);

impl Post<'_> {
    /// The body of the reply. A stream is put together.
    pub(crate) async fn send(&self, text: &mut TextSender<'_>) -> Result<Value, Unanswered> {
        let sent = self.client.post(self.url.clone()).json(self.request).send().await;
        let response = sent.map_err(|error| (error.into(), None))?;
        let status = response.status();
        if status.is_success() {
            return self.read(response, text).await.map_err(|error| (error, None));
        }
        let headers = response.headers().clone();
        let body = read_body(response, MAX_REPLY_BYTES).await.map_err(|error| (error, None))?;
        let kind = Kind::Status { status, path: self.url.path().to_owned() };
        let failure = Some(Failure::of_status(status, &headers, &body).into());
        let error = EndpointError { failure, ..kind.with_body(String::from_utf8_lossy(&body).trim()) };
        Err((error, Some(headers.into())))
    }

    async fn read(&self, response: Response, text: &mut TextSender<'_>) -> Result<Value, EndpointError> {
        let kind = response.headers().get(CONTENT_TYPE);
        if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            return read_stream(response, Stream::new(self.api), text).await;
        }
        let body = read_body(response, MAX_REPLY_BYTES).await?;
        serde_json::from_slice(&(self.rewrite)(&body))
            .map_err(|_| Kind::NotJson.with_body(String::from_utf8_lossy(&body)))
    }
}

async fn read_stream(
    response: Response,
    mut reply: Stream,
    text: &mut TextSender<'_>,
) -> Result<Value, EndpointError> {
    let mut size = 0;
    let bytes =
        response.bytes_stream().map_err(|error| io::Error::other(error.without_url())).and_then(|chunk| {
            size += chunk.len();
            ready(if size > MAX_REPLY_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(chunk) })
        });
    let mut events = Box::pin(SseStream::from_bytes_stream(bytes));
    let cause = loop {
        match events.try_next().await {
            Ok(Some(event)) => text.send(&reply.add_data(&event.data.unwrap_or_default())?),
            Ok(None) => return reply.finish(),
            Err(error) => break causes(&error),
        }
    };
    drop(events);
    let is_too_large = size > MAX_REPLY_BYTES;
    Err(if is_too_large { Kind::TooLarge { max_bytes: MAX_REPLY_BYTES } } else { Kind::Transport { cause } }
        .into())
}

pub(crate) async fn read_body(mut response: Response, max_bytes: usize) -> Result<Vec<u8>, EndpointError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Err(Kind::TooLarge { max_bytes }.into());
        }
    }
    Ok(body)
}
