//! How a model, or the request to one, fails.

use std::fmt;
use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

use crate::{Failure, FailureKind};

const MESSAGE_CHARS: usize = 600;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the URL must start with http:// or https:// and a host")]
    InvalidUrl,
    #[error("the API key has a character that no header can hold")]
    InvalidKey,
    /// No HTTP client could be made.
    #[error("{}", causes(.0))]
    Client(reqwest::Error),
    #[error("the model endpoint failed: {0}")]
    Endpoint(EndpointError),
    #[error("the model was still calling tools after {0} steps")]
    TooManySteps(usize),
    #[error("the tokens ran out")]
    OutOfTokens,
}

impl Error {
    /// The failure, if every later request will meet it too.
    pub fn lasting_failure(&self) -> Option<&Failure> {
        let Self::Endpoint(error) = self else { return None };
        error.failure.as_deref().filter(|failure| failure.kind.stops_run())
    }
}

/// The endpoint could not be reached, refused the request, or gave no usable reply.
#[derive(Debug)]
pub struct EndpointError {
    pub kind: EndpointErrorKind,
    /// What the endpoint sent, or the part of it that is wrong. It can quote the conversation.
    pub body: Option<String>,
    /// What kind of failure it is, where the endpoint reported one.
    pub failure: Option<Box<Failure>>,
    /// The wait before the next attempt, where the budget for retries did not allow it.
    pub wait_over_budget: Option<Duration>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EndpointErrorKind {
    /// No connection was made, so the request was not sent.
    #[error("{cause}")]
    Unreachable { cause: String },
    /// The connection broke or timed out.
    #[error("{cause}")]
    Transport { cause: String },
    #[error("HTTP {status} from {path}")]
    Status { status: StatusCode, path: String },
    #[error("the reply is over {}", size(*max_bytes))]
    TooLarge { max_bytes: usize },
    #[error("the reply is not JSON")]
    NotJson,
    #[error("the reply is not a JSON object")]
    NotAnObject,
    #[error("the reply is not a chat completion")]
    NotACompletion,
    #[error("the reply is not a message")]
    NotAMessage,
    #[error("the reply is not a response")]
    NotAResponse,
    #[error("the provider gave up the reply, as `{reason}`")]
    Unfinished { reason: String },
    #[error("the reply ended for the unknown reason `{reason}`, so its tool calls were not run")]
    UnknownStop { reason: String },
    #[error("the reply is empty, and has no reason for its end")]
    EmptyReply,
    #[error("a tool call names no function")]
    CallWithoutFunction,
    #[error("a tool call has no name")]
    CallWithoutName,
    #[error("it asked for a tool, as a bare model does and an agent does not")]
    UnexpectedToolCall,
    #[error("a chunk is not JSON")]
    ChunkNotJson,
    #[error("the reply holds an error")]
    ErrorInReply,
    #[error("the stream broke off")]
    StreamIncomplete,
}

impl EndpointErrorKind {
    pub(crate) fn with_body(self, body: impl ToString) -> EndpointError {
        EndpointError { body: Some(body.to_string()), ..self.into() }
    }
}

impl EndpointError {
    /// A reply whose status is a success, or any event of its stream, can still report a failure.
    pub(crate) fn refuse_failed(reply: &Value) -> Result<(), Self> {
        let Some(failure) = Failure::in_reply(reply) else { return Ok(()) };
        let error = EndpointErrorKind::ErrorInReply.with_body(&failure.message);
        Err(Self { failure: Some(failure.into()), ..error })
    }

    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.failure.as_ref().map(|failure| failure.kind)
    }

    /// The message without the body, for a log that must not hold the conversation.
    pub fn summary(&self) -> String {
        let cause = match (self.wait_over_budget, self.failure_kind()) {
            (Some(wait), _) => format!("a wait of {wait:?} more would pass the budget for retries; "),
            (_, Some(FailureKind::Quota)) => "no quota or credit is left; ".to_owned(),
            (_, Some(FailureKind::BadKey)) => "the key is not accepted; ".to_owned(),
            _ => String::new(),
        };
        format!("{cause}{}", self.kind)
    }

    /// Some servers quote the key that they refuse.
    pub(crate) fn hide_key(&mut self, key: &str) {
        use EndpointErrorKind::{Status, Transport, Unreachable};
        let in_kind = match &mut self.kind {
            Unreachable { cause: text } | Transport { cause: text } | Status { path: text, .. } => Some(text),
            _ => None,
        };
        let reported = self.failure.as_mut().map(|failure| &mut failure.message);
        in_kind
            .into_iter()
            .chain(&mut self.body)
            .chain(reported)
            .for_each(|text| *text = text.replace(key, "[key]"));
    }
}

impl fmt::Display for EndpointError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let summary = self.summary();
        let body = self.body.iter().flat_map(|body| ": ".chars().chain(body.chars()));
        out.write_str(&summary.chars().chain(body).take(MESSAGE_CHARS).collect::<String>())
    }
}

impl std::error::Error for EndpointError {}

impl From<EndpointErrorKind> for EndpointError {
    fn from(kind: EndpointErrorKind) -> Self {
        Self { kind, body: None, failure: None, wait_over_budget: None }
    }
}

impl From<reqwest::Error> for EndpointError {
    fn from(error: reqwest::Error) -> Self {
        // A URL can hold a key.
        let error = error.without_url();
        let cause = causes(&error);
        Self::from(if error.is_connect() {
            EndpointErrorKind::Unreachable { cause }
        } else {
            EndpointErrorKind::Transport { cause }
        })
    }
}

fn size(bytes: usize) -> String {
    if bytes < 1 << 20 { format!("{} KiB", bytes >> 10) } else { format!("{} MiB", bytes >> 20) }
}

/// An error with its sources, which say what really went wrong.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
