//! The codes and words by which providers name each kind of failure.

pub(super) const MISTAKE_CODES: &[&str] =
    &["tool_use_failed", "json_validate_failed", "output_parse_failed", "malformed_function_call"];
pub(super) const MISTAKE_WORDS: &[&str] = &[
    "error parsing tool call",
    "failed to parse tool call",
    "tool call validation failed",
    "failed to call a function",
];

pub(super) const TOO_LONG_CODES: &[&str] =
    &["context_length_exceeded", "exceed_context_size_error", "request_too_large", "string_above_max_length"];
pub(super) const TOO_LONG_WORDS: &[&str] = &[
    "prompt is too long",
    "maximum context length",
    "exceeds the context window",
    "exceeds the available context size",
    "context size has been exceeded",
    "exceed context window",
    "input is too long",
];
pub(super) const POLICY_CODES: &[&str] = &[
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "bio_policy",
    "cyber_policy",
    "misalignment_policy_violation",
];
pub(super) const POLICY_WORDS: &[&str] = &["requires moderation", "was flagged"];

pub(super) const QUOTA_CODES: &[&str] = &[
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
pub(super) const QUOTA_WORDS: &[&str] = &[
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
    // "Insufficient balance" and "in arrears", as Chinese providers say them.
    "余额不足",
    "欠费",
];
/// A word of each of these two lists means the same.
pub(super) const MONEY_WORDS: &[&str] = &["credit", "balance", "funds"];
pub(super) const SHORTAGE_WORDS: &[&str] =
    &["insufficient", "out of", "too low", "exhausted", "depleted", "used up"];

/// Google and Alibaba word a limit for each minute as OpenAI words exhausted quota. Only its period, or a link, tells.
pub(super) const SHORT_PERIOD_WORDS: &[&str] =
    &["per min", "per-min", "per_min", "per second", "concurren", "#token-limit"];
pub(super) const LONG_PERIOD_WORDS: &[&str] =
    &["per day", "per-day", "per_day", "daily", "weekly", "monthly", "per month"];

/// Gateways send some outages as a 400.
pub(super) const DOWN_WORDS: &[&str] = &["overloaded", "temporarily", "try again later", "no capacity"];

pub(super) const KEY_CODES: &[&str] = &[
    "invalid_api_key",
    "authentication_error",
    "api_key_invalid",
    "account_deactivated",
    "unauthenticated",
    "permission_error",
    "permission_denied",
];
pub(super) const KEY_WORDS: &[&str] = &[
    "api key not valid",
    "api key expired",
    "pass a valid api key",
    "incorrect api key",
    "invalid api key",
    "api key was reported as leaked",
    "organization has been disabled",
];

pub(super) const UNAVAILABLE_CODES: &[&str] = &[
    "model_not_found",
    "model_decommissioned",
    "not_found_error",
    "data_residency_mismatch",
    "failed_precondition",
];
pub(super) const UNAVAILABLE_WORDS: &[&str] = &[
    "not a valid model",
    "invalid model",
    "model not exist",
    "model is unavailable",
    "no healthy deployment",
    "must be verified",
    "does not support tools",
    "--enable-auto-tool-choice",
];

/// What a server names when it finds fault with a request: a part of it, or a rule that it breaks.
pub(super) const REQUEST_WORDS: &[&str] = &[
    "message",
    "role",
    "content",
    "prompt",
    "input",
    "item",
    "image",
    "token",
    "context",
    "tool",
    "function call",
    "function_",
    "function name",
    "argument",
    "param",
    "field",
    "propert",
    "schema",
    "json",
    " column ",
    "template",
    "thinking",
    "reasoning",
    "signature",
    "invalid",
    "validation",
    "malformed",
    "expect",
    "must ",
    "required",
    "too long",
    "too large",
    "policy",
    "safety",
];
