//! Tells a result that is an error from one that only speaks of one, where the trace does not mark it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::json::any_of;

/// A longer text that speaks of a timeout is more likely a document.
const LONGEST_ERROR_BYTES: usize = 200;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

pub(super) fn is_told_by(result: &Value, args: Option<&Value>) -> bool {
    match result {
        Value::String(text) => is_told_by_text(text, args),
        // A record may be that of a job which failed.
        _ if result.get("id").is_some() => false,
        _ => {
            let none = [Value::Null, json!(false), json!(""), json!(0), json!([]), json!({})];
            let status = any_of(result, &["status_code", "statusCode", "http_status", "status"]);
            !none.contains(&result["error"])
                || result["success"] == false
                || result["ok"] == false
                || result["status"] == "error"
                || status.as_u64().is_some_and(|status| (400..600).contains(&status))
        }
    }
}

fn is_told_by_text(text: &str, args: Option<&Value>) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let timeout = r"timeout(\W*$|: *[a-z]| (after|while|when|waiting|error|occurred)\b|\b.*\b(exceeded|expired|reached))";
        let status = r"(http(/[\d.]+)? [45]\d\d\b|[45]\d\d\W+(bad|unauthorized|forbidden|not found|conflict|internal|gateway|client error|server error))";
        pattern(&format!(
            r"(?i)^\W*(an? )?(\w*(error|exception)\b|traceback|failed\b|(request |tool )?timed out|{timeout}|{status})"
        ))
    });
    // A report on errors, or a log with lines of other levels.
    static REPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i:^\W*((error|exception) (rates?|counts?|budgets?|logs?|reports?|summary|list)|failed [a-z]{2,}[^su\W]s)\b)|\n\W*(INFO|DEBUG)\b",
        )
    });
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)timed out|(permission|access) denied|too many requests|rate.limit (exceeded|reached)|service unavailable|connection (was )?(lost|reset|closed|refused)",
        )
    });
    // A reply may repeat what was sent, such as a ticket's title.
    let was_sent = |words: &str| args.is_some_and(|args| args.to_string().contains(words));
    let has_words = || WORDS.find_iter(text).any(|words| !was_sent(words.as_str()));
    (OPENING.is_match(text) || (text.len() <= LONGEST_ERROR_BYTES && has_words())) && !REPORT.is_match(text)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::trace::Call;

    fn is_error(result: &Value) -> bool {
        let mut call = Call { args: Some(json!({"title": "Login timed out"})), ..Call::default() };
        call.take_result(result, false);
        call.error.is_some()
    }

    #[test]
    fn an_error_is_known_with_no_mark() {
        for error in [
            json!("Error: 403"),
            json!("TimeoutError: no reply"),
            json!("timeout of 5000ms exceeded"),
            json!("Timeout"),
            json!("Failed to save"),
            json!("HTTP 502"),
            json!("403 Forbidden"),
            json!("Rate limit exceeded, try again in 5s"),
            json!("{\"error\": \"x\"}\n\nTry again."),
            json!({"status_code": 503, "body": ""}),
            json!({"status": "error", "message": "no"}),
            json!({"id": "m1", "tool_call_id": "c1", "status": "error", "content": "no"}),
        ] {
            assert!(is_error(&error), "{error}");
        }
    }

    #[test]
    fn a_result_that_speaks_of_an_error_is_none() {
        for result in [
            json!({"id": "j1", "error": "disk full"}),
            json!({"id": "j1", "status": "error"}),
            json!({"error": null}),
            json!({"error": 0, "data": 1}),
            json!({"error": [], "status": 200}),
            json!("Errors fell by half."),
            json!("Error rate: 2%"),
            json!("Failed payments: 3"),
            json!("500 credits added"),
            json!("Timeout of J-4 set to 900"),
            json!("Opened T-1: Login timed out"),
            json!("ERROR 10:02 query timed out\nINFO 10:03 retrying"),
        ] {
            assert!(!is_error(&result), "{result}");
        }
    }
}
