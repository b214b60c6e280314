//! The kinds of failure, and the rules that tell them apart.

use reqwest::StatusCode;

use super::report::ErrorReport;
use super::words::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The provider is down or overloaded. Another attempt may succeed.
    Transient,
    /// Too many requests or tokens for the moment. Another attempt may succeed after a wait.
    RateLimit,
    /// The credit, or the quota of the day or the month, is used up.
    Quota,
    /// The key is missing, wrong or revoked, or its account is shut.
    BadKey,
    /// The endpoint does not serve this model, path or region, or refuses and finds no fault with the request.
    Unavailable,
    /// The model wrote a tool call or other output that the provider could not accept.
    ModelMistake,
    /// The request is malformed, too long for the model, or against the provider's policy.
    Refused,
}

impl FailureKind {
    /// Whether it is no doing of the agent or its model.
    pub fn is_outage(self) -> bool {
        !matches!(self, Self::ModelMistake | Self::Refused)
    }

    /// Whether every later request will fail too, until a person acts.
    pub fn stops_run(self) -> bool {
        matches!(self, Self::Quota | Self::BadKey)
    }

    pub fn is_worth_retrying(self) -> bool {
        matches!(self, Self::Transient | Self::RateLimit)
    }
}

/// No run can sit out so long a wait.
const LONG_WAIT_SECONDS: f64 = 3600.0;

/// `status` is the reply's, or that which an error inside a 200 names. `wait` is the seconds of `Retry-After`.
pub(super) fn classify(status: Option<StatusCode>, wait: Option<f64>, error: &ErrorReport) -> FailureKind {
    use FailureKind::*;
    let is = |codes, words| error.has_code(codes) || error.says(words);
    let in_code = |part| error.codes.iter().any(|code| code.contains(part));
    let status = status.map(|status| status.as_u16());
    let is_limit = status == Some(429) || error.has_code(&["rate_limit_error", "rate_limit_exceeded"]);
    match status {
        _ if is(MISTAKE_CODES, MISTAKE_WORDS) => ModelMistake,
        _ if is(TOO_LONG_CODES, TOO_LONG_WORDS) || is(POLICY_CODES, POLICY_WORDS) => Refused,
        // What follows is about a gateway's own account with its provider, and not about the user's.
        Some(502..=504) => Transient,
        _ if error.says(&["upstream error from"]) => Transient,
        Some(402 | 429) if wait > Some(LONG_WAIT_SECONDS) => Quota,
        // OpenRouter holds credit back for the requests that are under way.
        Some(402) if wait.is_some() || in_code("in_flight") => RateLimit,
        Some(402) => Quota,
        _ if is_limit && (in_code("perday") || error.says(&["limit: 0,"])) => Quota,
        _ if in_code("perminute") || (is_limit && error.says(SHORT_PERIOD_WORDS)) => RateLimit,
        _ if is_limit && (error.says(LONG_PERIOD_WORDS) || error.names_wait_of_hours()) => Quota,
        _ if error.has_code(&["resource_exhausted"]) && error.says(&["current quota"]) => RateLimit,
        _ if is(QUOTA_CODES, QUOTA_WORDS) => Quota,
        Some(403 | 429) if error.says(MONEY_WORDS) && error.says(SHORTAGE_WORDS) => Quota,
        _ if is_limit => RateLimit,
        _ if status == Some(401) || is(KEY_CODES, KEY_WORDS) => BadKey,
        Some(501) => Unavailable,
        Some(408 | 409 | 424 | 498..) => Transient,
        _ if is(UNAVAILABLE_CODES, UNAVAILABLE_WORDS) => Unavailable,
        _ if error.says(DOWN_WORDS) => Transient,
        // Servers and gateways also send a 400 for troubles of their own, in words without number.
        Some(400) if error.has_param || error.mentions(REQUEST_WORDS) => Refused,
        Some(413 | 422) => Refused,
        Some(_) => Unavailable,
        None if error.codes.iter().any(|code| code.starts_with("invalid_") || code.contains("image")) => {
            Refused
        }
        None => Transient,
    }
}
