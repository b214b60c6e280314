//! One request to a model endpoint, with its retries.

use std::future::ready;
use std::io;
use std::time::Duration;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, Response, StatusCode, Url};
use serde_json::Value;
use sse_stream::SseStream;

use crate::conversation::Listener;
use crate::openai_stream;

const MAX_REPLY_BYTES: usize = 32 << 20;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const ATTEMPTS_WHEN_BROKEN: u32 = 5;
const ATTEMPTS_WHEN_LIMITED: u32 = 8;

pub(crate) struct Failure {
    pub(crate) cause: String,
    pub(crate) status: Option<StatusCode>,
    pub(crate) is_unreached: bool,
    /// How many attempts a failure of this kind is worth.
    attempts: u32,
    asked_wait: Option<Duration>,
}

impl Failure {
    fn passing(cause: String) -> Self {
        Self { cause, status: None, is_unreached: false, attempts: ATTEMPTS_WHEN_BROKEN, asked_wait: None }
    }

    fn lasting(cause: String) -> Self {
        Self { attempts: 1, ..Self::passing(cause) }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // A URL can hold a key.
        Self { is_unreached: error.is_connect(), ..Self::passing(causes(&error.without_url())) }
    }
}

/// Who hears a reply's text as it arrives.
#[derive(Default)]
pub(crate) struct Audience<'a> {
    pub(crate) listener: Option<Listener<'a>>,
    /// In bytes.
    pub(crate) heard: usize,
}

impl Audience<'_> {
    pub(crate) fn tell(&mut self, text: &str) {
        if let Some(listener) = self.listener.filter(|_| !text.is_empty()) {
            listener(text);
            self.heard += text.len();
        }
    }
}

pub(crate) async fn post(
    client: &Client,
    url: &Url,
    request: &Value,
    mut budget: Duration,
    audience: &mut Audience<'_>,
) -> Result<Value, String> {
    let mut attempts = 0;
    loop {
        let failure = match attempt(client, url, request, audience).await {
            Ok(body) => return Ok(body),
            Err(failure) => failure,
        };
        let wait = failure.asked_wait.unwrap_or(FIRST_BACKOFF * 2u32.pow(attempts));
        attempts += 1;
        // What was heard cannot be taken back.
        if attempts >= failure.attempts || audience.heard > 0 {
            return Err(failure.cause);
        }
        let Some(left) = budget.checked_sub(wait) else {
            return Err(format!(
                "a wait of {wait:?} more would pass the budget for retries; {}",
                failure.cause
            ));
        };
        budget = left;
        tokio::time::sleep(wait).await;
    }
}

pub(crate) async fn attempt(
    client: &Client,
    url: &Url,
    request: &Value,
    audience: &mut Audience<'_>,
) -> Result<Value, Failure> {
    let response = client.post(url.clone()).json(request).send().await?;
    let (status, headers) = (response.status(), response.headers().clone());
    let is_stream =
        headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
    if status.is_success() && is_stream {
        return openai_stream::assemble(&read_events(response, audience).await?).map_err(Failure::passing);
    }
    let body = read_body(response, MAX_REPLY_BYTES).await?;
    if !status.is_success() {
        let attempts = match status {
            StatusCode::TOO_MANY_REQUESTS => ATTEMPTS_WHEN_LIMITED,
            _ if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT => ATTEMPTS_WHEN_BROKEN,
            _ => 1,
        };
        let cause = format!("HTTP {status} from {}: {}", url.path(), String::from_utf8_lossy(&body).trim());
        let asked_wait = asked_wait(&headers, Timestamp::now());
        return Err(Failure { cause, status: Some(status), is_unreached: false, attempts, asked_wait });
    }
    serde_json::from_slice(&body)
        .map_err(|_| Failure::lasting(format!("the reply is not JSON: {}", String::from_utf8_lossy(&body))))
}

async fn read_events(response: Response, audience: &mut Audience<'_>) -> Result<Vec<String>, Failure> {
    let mut size = 0;
    let bytes =
        response.bytes_stream().map_err(|error| io::Error::other(error.without_url())).and_then(|chunk| {
            size += chunk.len();
            ready(if size > MAX_REPLY_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(chunk) })
        });
    let mut stream = Box::pin(SseStream::from_bytes_stream(bytes));
    let mut events = Vec::new();
    let broken = loop {
        match stream.try_next().await {
            Ok(Some(event)) => {
                let Some(data) = event.data else { continue };
                if audience.listener.is_some() {
                    let chunk: Value = serde_json::from_str(&data).unwrap_or_default();
                    audience.tell(chunk["choices"][0]["delta"]["content"].as_str().unwrap_or_default());
                }
                events.push(data);
            }
            Ok(None) => return Ok(events),
            Err(error) => break causes(&error),
        }
    };
    drop(stream);
    Err(if size > MAX_REPLY_BYTES { too_large(MAX_REPLY_BYTES) } else { Failure::passing(broken) })
}

fn too_large(most: usize) -> Failure {
    let (size, unit) = if most < 1 << 20 { (most >> 10, "KiB") } else { (most >> 20, "MiB") };
    Failure::lasting(format!("the reply is over {size} {unit}"))
}

pub(crate) async fn read_body(mut response: Response, most: usize) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > most {
            return Err(too_large(most));
        }
    }
    Ok(body)
}

/// `Retry-After` is a number of seconds or a date.
fn asked_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(date.duration_since(now).try_into().unwrap_or_default())
}

/// An error with its sources, which say what really went wrong.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_a_date() {
        let now = "2026-03-02T09:00:00Z".parse().unwrap();
        let wait =
            |text: &str| asked_wait(&HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]), now);
        assert_eq!(wait("7"), Some(Duration::from_secs(7)));
        assert_eq!(wait("Mon, 02 Mar 2026 09:00:30 GMT"), Some(Duration::from_secs(30)));
        assert_eq!(wait("Mon, 02 Mar 2026 08:00:00 GMT"), Some(Duration::ZERO));
        assert_eq!([wait("-1"), wait("NaN"), wait("soon")], [None; 3]);
    }
}
