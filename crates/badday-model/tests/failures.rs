//! The kind of each failure, for replies in the shapes that providers send.

use badday_model::Failure;
use badday_model::FailureKind::{self, *};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::{Value, json};

fn kind(status: u16, body: &Value) -> Option<FailureKind> {
    let failure = match status {
        200 => Failure::in_reply(body)?,
        _ => Failure::of_status(status.try_into().unwrap(), &HeaderMap::new(), body.to_string().as_bytes()),
    };
    Some(failure.kind)
}

fn coded(code: impl Into<Value>, message: &str) -> Value {
    json!({"error": {"code": code.into(), "message": message}})
}

fn typed(kind: &str, message: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": message}})
}

fn google(code: u16, status: &str, message: &str, detail: Value) -> Value {
    json!([{"error": {"code": code, "status": status, "message": message, "details": [detail]}}])
}

const EXCEEDED: &str = "You exceeded your current quota, please check your plan and billing details.";
const LOW_CREDIT: &str = "Your credit balance is too low to access the Anthropic API.";

#[test]
fn each_documented_failure_has_its_kind() {
    let limit =
        |id: &str| google(429, "RESOURCE_EXHAUSTED", EXCEEDED, json!({"violations": [{"quotaId": id}]}));
    let low_credit = typed("invalid_request_error", LOW_CREDIT);
    let failed = |code: &str| json!({"type": "response.failed", "response": coded(code, "No.")});
    let routed = |raw: Value| json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw.to_string()}}});
    let failures = [
        (400, low_credit.clone(), Quota),
        (400, typed("invalid_request_error", "You have reached your specified API usage limits."), Quota),
        (
            400,
            coded("400", &format!("litellm.BadRequestError: AnthropicException - {low_credit}. Group=a")),
            Quota,
        ),
        (402, coded(402, "This request requires more credits"), Quota),
        (429, coded("insufficient_quota", EXCEEDED), Quota),
        (429, coded("project_spend_limit_exceeded", "No."), Quota),
        (429, limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), Quota),
        (
            429,
            coded("rate_limit_exceeded", "Rate limit reached on tokens per day (TPD): Limit 100000"),
            Quota,
        ),
        (200, coded(402, "Insufficient credits"), Quota),
        (200, failed("insufficient_quota"), Quota),
        (429, coded(429, "You've reached your 5-hour usage limit."), Quota),
        (429, coded(429, "Rate limit exceeded: free-models-per-day"), Quota),
        (
            429,
            json!({"error": "Your team has used all available credits or reached its monthly spending limit."}),
            Quota,
        ),
        (
            429,
            google(
                429,
                "RESOURCE_EXHAUSTED",
                &format!("{EXCEEDED} Metric: requests, limit: 0, model: pro"),
                json!({}),
            ),
            Quota,
        ),
        (
            429,
            google(
                429,
                "RESOURCE_EXHAUSTED",
                &format!("{EXCEEDED} Metric: requests, limit: 10, model: pro"),
                json!({}),
            ),
            RateLimit,
        ),
        (429, coded("insufficient_quota", &format!("{EXCEEDED} See /error-code#token-limit")), RateLimit),
        (400, coded(400, "Service temporarily overloaded"), Transient),
        (200, coded(502, "Upstream error from Minimax: insufficient balance (1008)"), Transient),
        (
            403,
            typed("permission_error", "Your API key does not have permission to use the specified resource."),
            BadKey,
        ),
        (401, typed("authentication_error", "invalid x-api-key"), BadKey),
        (401, json!({"detail": "Unauthorized"}), BadKey),
        (400, google(400, "INVALID_ARGUMENT", "No.", json!({"reason": "API_KEY_INVALID"})), BadKey),
        (
            400,
            json!({"code": "Client specified an invalid argument", "error": "Incorrect API key provided"}),
            BadKey,
        ),
        (429, limit("GenerateContentInputTokensPerModelPerMinute-FreeTier"), RateLimit),
        (
            429,
            coded("rate_limit_exceeded", "Rate limit reached on requests per min. See /settings/billing"),
            RateLimit,
        ),
        (413, coded("rate_limit_exceeded", "Request too large on tokens per minute (TPM)"), RateLimit),
        (200, typed("rate_limit_error", "Slow down"), RateLimit),
        (529, typed("overloaded_error", "Overloaded"), Transient),
        (498, coded("capacity_exceeded", "Flex is full"), Transient),
        (200, typed("overloaded_error", "Overloaded"), Transient),
        (200, coded(502, "Provider returned error"), Transient),
        (200, json!({"choices": [coded("server_error", "Disconnected")]}), Transient),
        (200, json!({"choices": [{"finish_reason": "error"}]}), Transient),
        (200, json!({"type": "error", "code": "server_error", "message": "No."}), Transient),
        (200, failed("server_error"), Transient),
        (404, coded("model_not_found", "No such model"), Unavailable),
        (400, coded("model_decommissioned", "It is gone"), Unavailable),
        (400, google(400, "FAILED_PRECONDITION", "User location is not supported", json!({})), Unavailable),
        (403, json!("<html>Blocked</html>"), Unavailable),
        (400, coded("tool_use_failed", "Failed to call a function."), ModelMistake),
        (200, coded("tool_use_failed", "Failed to call a function."), ModelMistake),
        (200, routed(coded("tool_use_failed", "No.")), ModelMistake),
        (500, json!({"error": "error parsing tool call: raw='{'"}), ModelMistake),
        (
            200,
            json!({"choices": [{"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]}),
            ModelMistake,
        ),
        (400, coded("context_length_exceeded", "Too long"), Refused),
        (400, typed("invalid_request_error", "prompt is too long: 210000 tokens"), Refused),
        (400, typed("invalid_request_error", "tool_use ids were found without tool_result blocks"), Refused),
        (413, typed("request_too_large", "Too large"), Refused),
        (403, coded(403, "This model requires moderation. Your input was flagged"), Refused),
        (200, failed("context_length_exceeded"), Refused),
        (200, failed("invalid_image"), Refused),
    ];
    for (status, body, expected) in failures {
        assert_eq!(kind(status, &body), Some(expected), "{status} {body}");
    }
}

#[test]
fn the_wait_that_is_asked_for_tells_a_rate_limit_from_a_quota() {
    for (status, seconds, expected) in [(402, 5, RateLimit), (429, 60, RateLimit), (429, 86_400, Quota)] {
        let headers = HeaderMap::from_iter([(RETRY_AFTER, seconds.into())]);
        assert_eq!(Failure::of_status(status.try_into().unwrap(), &headers, b"{}").kind, expected);
    }
}

#[test]
fn a_good_reply_holds_no_failure() {
    let replies = [
        json!({"status": "completed", "error": null, "output": []}),
        json!({"error": {"code": 0, "message": ""}, "choices": [{"message": {"content": LOW_CREDIT}}]}),
        json!({"type": "response.output_item.done", "item": {"status": "failed", "error": "The tool is down"}}),
        json!({"content": [{"type": "tool_use", "input": {"error": "insufficient_quota"}}]}),
        json!("[DONE]"),
    ];
    replies.iter().for_each(|reply| assert_eq!(kind(200, reply), None, "{reply}"));
}

/// A tool's own error is in the conversation, and some servers quote the request that they refuse.
#[test]
fn what_an_error_quotes_of_the_conversation_does_not_stop_a_run() {
    for quoted in [
        json!({"content": LOW_CREDIT}),
        coded("insufficient_quota", "Invalid API key"),
        coded(402, "Declined"),
    ] {
        let message = format!("1 validation error for messages, input: {quoted}");
        assert_eq!(kind(400, &coded(400, &message)), Some(Refused), "{message}");
    }
}
