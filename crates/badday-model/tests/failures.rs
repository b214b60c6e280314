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

fn limit(id: &str) -> Value {
    google(429, "RESOURCE_EXHAUSTED", EXCEEDED, json!({"violations": [{"quotaId": id}]}))
}

fn failed(code: &str) -> Value {
    json!({"type": "response.failed", "response": coded(code, "No.")})
}

/// As OpenRouter passes its provider's error on.
fn routed(raw: &Value) -> Value {
    json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw.to_string()}}})
}

fn assert_all(expected: FailureKind, replies: &[(u16, Value)]) {
    for (status, body) in replies {
        assert_eq!(kind(*status, body), Some(expected), "{status} {body}");
    }
}

#[test]
fn exhausted_quota() {
    let low_credit = typed("invalid_request_error", LOW_CREDIT);
    let replies = [
        (400, low_credit.clone()),
        (400, typed("invalid_request_error", "You have reached your specified API usage limits.")),
        (400, coded("400", &format!("litellm.BadRequestError: AnthropicException - {low_credit}. Group=a"))),
        (402, coded(402, "This request requires more credits")),
        (429, coded("insufficient_quota", EXCEEDED)),
        (429, coded("project_spend_limit_exceeded", "No.")),
        (429, limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier")),
        (429, coded("rate_limit_exceeded", "Rate limit reached on tokens per day (TPD): Limit 100000")),
        (200, coded(402, "Insufficient credits")),
        (200, failed("insufficient_quota")),
        (429, coded(429, "You've reached your 5-hour usage limit.")),
        (429, coded(429, "Rate limit exceeded: free-models-per-day")),
        (
            429,
            json!({"error": "Your team has used all available credits or reached its monthly spending limit."}),
        ),
        (
            429,
            google(
                429,
                "RESOURCE_EXHAUSTED",
                &format!("{EXCEEDED} Metric: requests, limit: 0, model: pro"),
                json!({}),
            ),
        ),
        (403, json!({"error": "You have run out of credits or need a subscription."})),
        (403, json!({"code": 30011, "message": "Your paid balance is insufficient."})),
        (429, coded("1113", "您的账户已欠费，请充值后重试。")),
        (429, coded(429, "Your quota will reset after 8h44m7s.")),
    ];
    assert_all(Quota, &replies);
}

#[test]
fn a_bad_key() {
    let replies = [
        (
            403,
            typed("permission_error", "Your API key does not have permission to use the specified resource."),
        ),
        (401, typed("authentication_error", "invalid x-api-key")),
        (401, json!({"detail": "Unauthorized"})),
        (400, google(400, "INVALID_ARGUMENT", "No.", json!({"reason": "API_KEY_INVALID"}))),
        (400, json!({"code": "Client specified an invalid argument", "error": "Incorrect API key provided"})),
    ];
    assert_all(BadKey, &replies);
}

#[test]
fn a_rate_limit() {
    let replies = [
        (
            429,
            google(
                429,
                "RESOURCE_EXHAUSTED",
                &format!("{EXCEEDED} Metric: requests, limit: 10, model: pro"),
                json!({}),
            ),
        ),
        (429, coded("insufficient_quota", &format!("{EXCEEDED} See /error-code#token-limit"))),
        (429, limit("GenerateContentInputTokensPerModelPerMinute-FreeTier")),
        (429, coded("rate_limit_exceeded", "Rate limit reached on requests per min. See /settings/billing")),
        (413, coded("rate_limit_exceeded", "Request too large on tokens per minute (TPM)")),
        (200, typed("rate_limit_error", "Slow down")),
        (429, coded(429, "Your quota will reset after 5s.")),
        (429, coded(429, "You have reached your concurrent usage limit.")),
    ];
    assert_all(RateLimit, &replies);
}

#[test]
fn an_outage() {
    let replies = [
        (400, coded(400, "Service temporarily overloaded")),
        (200, coded(502, "Upstream error from Minimax: insufficient balance (1008)")),
        (529, typed("overloaded_error", "Overloaded")),
        (498, coded("capacity_exceeded", "Flex is full")),
        (200, typed("overloaded_error", "Overloaded")),
        (200, coded(502, "Provider returned error")),
        (200, json!({"choices": [coded("server_error", "Disconnected")]})),
        (200, json!({"choices": [{"finish_reason": "error"}]})),
        (200, json!({"type": "error", "code": "server_error", "message": "No."})),
        (200, failed("server_error")),
    ];
    assert_all(Transient, &replies);
}

#[test]
fn what_is_not_served() {
    let replies = [
        (404, coded("model_not_found", "No such model")),
        (400, coded("model_decommissioned", "It is gone")),
        (400, google(400, "FAILED_PRECONDITION", "User location is not supported", json!({}))),
        (403, json!("<html>Blocked</html>")),
    ];
    assert_all(Unavailable, &replies);
}

#[test]
fn the_models_own_mistake() {
    let replies = [
        (400, coded("tool_use_failed", "Failed to call a function.")),
        (200, coded("tool_use_failed", "Failed to call a function.")),
        (200, routed(&coded("tool_use_failed", "No."))),
        (500, json!({"error": "error parsing tool call: raw='{'"})),
        (
            200,
            json!({"choices": [{"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]}),
        ),
    ];
    assert_all(ModelMistake, &replies);
}

#[test]
fn a_refused_request() {
    let replies = [
        (400, coded("context_length_exceeded", "Too long")),
        (400, typed("invalid_request_error", "prompt is too long: 210000 tokens")),
        (400, typed("invalid_request_error", "tool_use ids were found without tool_result blocks")),
        (413, typed("request_too_large", "Too large")),
        (403, coded(403, "This model requires moderation. Your input was flagged")),
        (200, failed("context_length_exceeded")),
        (200, failed("invalid_image")),
        (500, coded(500, "Context size has been exceeded.")),
    ];
    assert_all(Refused, &replies);
}

#[test]
fn a_400_is_the_agents_only_if_it_finds_fault_with_the_request() {
    let plain = |message| typed("invalid_request_error", message);
    let of_the_provider = [
        json!(""),
        json!({"error": "Model is unloaded."}),
        json!({"status": 400, "detail": "Function id '3b97': DEGRADED function cannot be invoked"}),
        json!({"messages": [], "error": [{"code": 2005, "message": "Failed to get response from provider"}]}),
        plain("Failed to load model"),
        plain("There are no healthy deployments for this model"),
        plain("Your organization must be verified to stream this model."),
        plain("gemma3 does not support tools"),
        plain(
            "OpenAIException - {'error': {'message': 'Worker lost', 'type': 'invalid_request_error', 'param': None}}",
        ),
        routed(&plain("Worker lost")),
    ];
    assert_all(Unavailable, &of_the_provider.map(|body| (400, body)));
    let of_the_agent = [
        plain("The `reasoning_content` in the thinking mode must be passed back to the API."),
        plain("Unterminated string starting at: line 1 column 9 (char 8)"),
        json!({"error": {"message": "Only 1 is allowed.", "param": "temperature"}}),
        json!({"object": "error", "message": {"detail": [{"msg": "Extra inputs are not permitted"}]}}),
        routed(&plain("Expected last role User or Tool")),
        plain("1 validation error for messages [type=list_type, input_value='Insufficient balance']"),
    ];
    assert_all(Refused, &of_the_agent.map(|body| (400, body)));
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
