//! What an upstream's reply says of whether a write took effect.

use std::sync::LazyLock;

use regex::Regex;

use crate::journal::{Effect, TOOL_ERROR, Via};
use crate::response::{Outcome, ToolResponse};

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
            Outcome::Accepted => Self::Done,
            Outcome::Refused { error, .. } if error["error"] == TOOL_ERROR => {
                let message = error["message"].as_str().unwrap_or_default();
                if REFUSAL.is_match(message) && !CRASH.is_match(message) {
                    Self::Refused
                } else {
                    Self::Failed
                }
            }
            Outcome::Interim | Outcome::Refused { .. } => Self::Refused,
            Outcome::Failed { via: Via::DroppedConnection, .. } => Self::Lost,
            Outcome::Failed { .. } => Self::Failed,
        }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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
