//! What a server did wrong. Each text follows the server's name in an outage.

use std::time::Duration;

use hyper::StatusCode;

use crate::wire::ReadError;

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("has a bad URL: {0}")]
    BadUrl(url::ParseError),
    #[error("{}: {}", if .0.is_connect() { "could not be reached" } else { "gave no reply" }, root_cause(.0))]
    Request(reqwest::Error),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("redirects to {0}; if that is the server, make it the `url`")]
    Redirected(String),
    #[error("redirects in a circle")]
    RedirectLoop,
    #[error("ended its stream with no reply")]
    StreamEnded,
    #[error("answered {request} with {excerpt}")]
    BadReply { request: &'static str, excerpt: String },
    #[error("answered with HTTP {status} and no MCP reply: {excerpt}")]
    NoMcpReply { status: StatusCode, excerpt: String },
    #[error("did not list its tools within {0:?}; `start_timeout` allows more")]
    SlowToList(Duration),
    #[error("did not answer `{tool}` within {limit:?}")]
    SlowToAnswer { tool: String, limit: Duration },
    #[error("had not answered {request} after {waited:.0?}")]
    Silent { request: String, waited: Duration },
    #[error("stopped")]
    Stopped,
    #[error("a `payload` or `batch` must be in the request's body or query")]
    NoPlaceToCut,
}

impl ServerError {
    pub(crate) fn bad_reply(request: &'static str, reply: &[u8]) -> Self {
        Self::BadReply { request, excerpt: crate::wire::excerpt(reply) }
    }
}

/// Without the URL, which can hold a key.
impl From<reqwest::Error> for ServerError {
    fn from(error: reqwest::Error) -> Self {
        Self::Request(error.without_url())
    }
}

fn root_cause(error: &reqwest::Error) -> &dyn std::error::Error {
    std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source())
        .last()
        .unwrap_or(error)
}
