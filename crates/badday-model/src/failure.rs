//! Tells from a provider's reply what kind of failure it is, and so whose.
//!
//! The status alone does not tell: low credit can be a 400, and an outage a 200.

mod kind;
mod report;
mod words;

use std::fmt;

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

pub use kind::FailureKind;
use report::ErrorReport;

const MESSAGE_CHARS: usize = 300;

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// `None` for an error inside a reply whose status was a success.
    pub status: Option<StatusCode>,
    /// The start of the provider's own words. They can quote the conversation, or the key.
    pub message: String,
}

impl Failure {
    /// For a reply whose status is no success.
    pub fn of_status(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let report = ErrorReport::of_body(body);
        let wait = headers.get(RETRY_AFTER).and_then(|text| text.to_str().ok()?.trim().parse().ok());
        let kind = kind::classify(Some(status), wait, &report);
        Self::new(kind, Some(status), &report)
    }

    /// The failure inside the body of a 200, or inside one event of a stream, in any of the three APIs.
    pub fn in_reply(reply: &Value) -> Option<Self> {
        let report = ErrorReport::in_reply(reply)?;
        Some(Self::new(kind::classify(report.status, None, &report), None, &report))
    }

    fn new(kind: FailureKind, status: Option<StatusCode>, report: &ErrorReport) -> Self {
        let words = report.message().split_whitespace().collect::<Vec<_>>().join(" ");
        Self { kind, status, message: words.chars().take(MESSAGE_CHARS).collect() }
    }
}

/// It continues "the model endpoint".
impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            FailureKind::Quota => out.write_str("has no quota or credit left, and ")?,
            FailureKind::BadKey => out.write_str("does not accept the key, and ")?,
            _ => {}
        }
        match self.status {
            Some(status) => write!(out, "answered HTTP {}", status.as_u16())?,
            None => out.write_str("sent an error in its reply")?,
        }
        if self.message.is_empty() { Ok(()) } else { write!(out, ": {}", self.message) }
    }
}
