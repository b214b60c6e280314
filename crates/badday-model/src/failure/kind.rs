//! The kinds of failure, and the codes and words by which providers name each.

use reqwest::StatusCode;

use super::report::ErrorReport;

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
    /// The endpoint does not serve this model, path or region. Another attempt gets the same.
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

const MISTAKE_CODES: &[&str] =
    &["tool_use_failed", "json_validate_failed", "output_parse_failed", "malformed_function_call"];
const MISTAKE_WORDS: &[&str] = &[
    "error parsing tool call",
    "failed to parse tool call",
    "tool call validation failed",
    "failed to call a function",
];

const TOO_LONG_CODES: &[&str] =
    &["context_length_exceeded", "exceed_context_size_error", "request_too_large", "string_above_max_length"];
const TOO_LONG_WORDS: &[&str] = &[
    "prompt is too long",
    "maximum context length",
    "exceeds the context window",
    "exceeds the available context size",
];
const POLICY_CODES: &[&str] = &[
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "bio_policy",
    "cyber_policy",
    "misalignment_policy_violation",
];
const POLICY_WORDS: &[&str] = &["requires moderation", "was flagged"];

const QUOTA_CODES: &[&str] = &[
    "insufficient_quota",
    "billing_error",
    "billing_hard_limit_reached",
    "billing_not_active",
    "credit_balance_too_low",
    "budget_exceeded",
    "exceeded_current_quota_error",
    "usage_limit_reached",
    "usage_limit_exceeded",
    "organization_usage_limit_exceeded",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "credit_balance_exhausted",
    "blocked_api_access",
    "insufficient_balance",
    "arrearage",
];
const QUOTA_WORDS: &[&str] = &[
    "credit balance is too low",
    "insufficient credits",
    "insufficient balance",
    "budget has been exceeded",
    "key limit exceeded",
    "spending limit",
    "spending cap",
    "spend limit",
    "credits are depleted",
    "have any credits",
    "no credits remaining",
    "exceeded your current quota",
    "usage limit",
];

/// Google and Alibaba word a limit for each minute as OpenAI words exhausted quota. Only its period, or a link, tells.
const SHORT_PERIOD_WORDS: &[&str] = &["per min", "per-min", "per_min", "per second", "#token-limit"];
const LONG_PERIOD_WORDS: &[&str] =
    &["per day", "per-day", "per_day", "daily", "weekly", "monthly", "per month"];
/// No run can sit out so long a wait.
const LONG_WAIT_SECONDS: f64 = 3600.0;

/// Gateways send some outages as a 400.
const DOWN_WORDS: &[&str] = &["overloaded", "temporarily", "try again later", "no capacity"];

const KEY_CODES: &[&str] = &[
    "invalid_api_key",
    "authentication_error",
    "api_key_invalid",
    "account_deactivated",
    "unauthenticated",
    "permission_error",
    "permission_denied",
];
const KEY_WORDS: &[&str] = &[
    "api key not valid",
    "api key expired",
    "pass a valid api key",
    "incorrect api key",
    "invalid api key",
    "api key was reported as leaked",
    "organization has been disabled",
];

const UNAVAILABLE_CODES: &[&str] = &[
    "model_not_found",
    "model_decommissioned",
    "not_found_error",
    "data_residency_mismatch",
    "failed_precondition",
];
const UNAVAILABLE_WORDS: &[&str] =
    &["not a valid model", "invalid model", "model not exist", "model is unavailable"];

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
        _ if is_limit && error.says(LONG_PERIOD_WORDS) => Quota,
        _ if error.has_code(&["resource_exhausted"]) && error.says(&["current quota"]) => RateLimit,
        _ if is(QUOTA_CODES, QUOTA_WORDS) => Quota,
        _ if is_limit => RateLimit,
        _ if status == Some(401) || is(KEY_CODES, KEY_WORDS) => BadKey,
        Some(501) => Unavailable,
        Some(408 | 409 | 424 | 498..) => Transient,
        _ if is(UNAVAILABLE_CODES, UNAVAILABLE_WORDS) => Unavailable,
        _ if error.says(DOWN_WORDS) => Transient,
        Some(400 | 413 | 422) => Refused,
        Some(_) => Unavailable,
        None if error.codes.iter().any(|code| code.starts_with("invalid_") || code.contains("image")) => {
            Refused
        }
        None => Transient,
    }
}
