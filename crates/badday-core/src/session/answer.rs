//! What an upstream's reply says of whether a write took effect.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::journal::{Effect, TOOL_ERROR, Via};
use crate::response::{Outcome, ToolResponse};
use crate::state::plain;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Done,
    /// It will be done later.
    Queued,
    Refused,
    /// The server ended its work with an error, at some unknown point.
    Failed,
    /// No reply came, so the server may still be at work.
    Lost,
}

/// SDKs turn any exception into `isError`, so only the words tell a refusal from a crash.
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"not.?found|no.such|(does|do)(.not|n't).(exist|match|have)|(could|can)(.?not|n't|'t).find|no.match|unknown.(tool|arg|param|field)|
        invalid|validation|malformed|bad.request|required|missing|must\b|expected\b.*\b(got|received)|unsupported|
        denied|forbidden|unauthori[sz]ed|unauthenticated|permission|not.(allowed|permitted|authori[sz]ed|supported)|read.?only|
        already|duplicate|conflict|precondition|mismatch|rate.?limit|too.(many|long|large)|quota|exceed|insufficient|
        refus|reject|declin|expired|\be(noent|acces|perm|exist|isdir|notdir|notempty)\b|(http|status|code|error)\W{1,3}4\d\d\b",
    )
});
/// These outweigh a refusal's words, as in `TypeError: send() missing 1 required argument`.
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"traceback|nonetype|has.no.attribute|(type|key|index|attribute|reference|runtime|name)error|null.?pointer|nil.pointer|
        panic|of.(undefined|null)|is.not.a.function|internal.(server.)?error|timed.out|deadline.exceeded|
        connection.(refused|reset|closed|lost)|\beconn|broken.pipe|output.validation|structured.content|
        (http|status|code|error)\W{1,3}5\d\d\b",
    )
});

fn words(pattern: &str) -> Regex {
    Regex::new(&format!("(?ix){pattern}")).expect("valid")
}

impl Answer {
    pub(super) fn of(response: &ToolResponse) -> Self {
        match &response.outcome {
            Outcome::Accepted if response.is_queued => Self::Queued,
            Outcome::Accepted => {
                error_inside(response).map_or(Self::Done, |message| Self::by_words(&message))
            }
            Outcome::Refused { error, .. } if error["error"] == TOOL_ERROR => {
                Self::by_words(error["message"].as_str().unwrap_or_default())
            }
            Outcome::Interim | Outcome::Refused { .. } => Self::Refused,
            Outcome::Failed { via: Via::DroppedConnection, .. } => Self::Lost,
            Outcome::Failed { .. } => Self::Failed,
        }
    }

    fn by_words(message: &str) -> Self {
        if REFUSAL.is_match(message) && !CRASH.is_match(message) { Self::Refused } else { Self::Failed }
    }

    /// As far as the reply alone tells.
    pub(super) fn effect(self) -> Effect {
        match self {
            Self::Done | Self::Queued => Effect::Applied,
            Self::Refused => Effect::NotApplied,
            Self::Failed | Self::Lost => Effect::Unknown,
        }
    }
}

/// Many tools return their error: a text such as `Error: no such order`, or `{"ok": false}`. A record has an id.
fn error_inside(response: &ToolResponse) -> Option<String> {
    let reply = &*response.documents.first().filter(|it| it.value.large_text().is_none())?.value;
    let is_error = match reply {
        Value::String(text) => text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("error:")),
        Value::Object(fields) if !fields.contains_key("id") => {
            let has_error =
                reply["error"].is_object() || reply["error"].as_str().is_some_and(|it| !it.is_empty());
            let says = |flag: bool| reply["ok"] == flag || reply["success"] == flag;
            says(false) || reply["status"] == "error" || (has_error && !says(true))
        }
        _ => false,
    };
    is_error.then(|| plain(reply))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_error_that_is_returned_is_no_success() {
        for (reply, answer) in [
            (json!("Error: order not found"), Answer::Refused),
            (json!({"ok": false, "error": "channel_not_found"}), Answer::Refused),
            (json!({"success": false}), Answer::Failed),
            (json!({"error": null, "sent": 1}), Answer::Done),
            (json!({"id": 7, "error": "disk full"}), Answer::Done),
            (json!("Errors were cleared"), Answer::Done),
        ] {
            assert_eq!(Answer::of(&ToolResponse::accepted(reply.clone())), answer, "{reply}");
        }
    }

    #[test]
    fn an_error_is_a_refusal_only_if_it_reads_as_one() {
        let answer =
            |message| Answer::of(&ToolResponse::refused(json!({"error": TOOL_ERROR, "message": message})));
        for message in [
            "not_found",
            "Error executing tool add: 1 validation error for addArguments",
            "ENOENT: no such file or directory, open 'a'",
            "Access denied - path outside allowed directories",
            "timeout must be a positive number",
            "Request failed with status code 422",
            "Could not find exact match for edit",
        ] {
            assert_eq!(answer(message), Answer::Refused, "{message}");
        }
        for message in [
            "",
            "Error executing tool add",
            "Error executing tool add: 'NoneType' object has no attribute 'send'",
            "TypeError: send() missing 1 required positional argument",
            "Cannot read properties of undefined (reading 'id')",
            "SMTP: connection refused",
            "Output validation error: 'id' is a required property",
            "Etwas ist schiefgelaufen",
        ] {
            assert_eq!(answer(message), Answer::Failed, "{message}");
        }
    }
}
