//! Reads what kind of failure an error's text tells of.

use std::sync::LazyLock;

use badday_core::leaves;
use badday_files::terminal::brief;
use regex::Regex;
use serde_json::Value;

use super::retries::next_try;
use crate::naming::{COMMANDS, is_named};
use crate::trace::Call;

const MESSAGE_CHARS: usize = 300;
const USUAL_DELAY_SECONDS: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Error {
    RateLimit,
    Denial,
    Timeout,
    Connection,
    Conflict,
    Server,
}

/// The first that matches is taken. Each has what is sure to tell of it, its phrases and HTTP statuses, and then the
/// nouns that an error about the call itself may have too.
static ERRORS: LazyLock<[(Error, Regex, Regex); 6]> = LazyLock::new(|| {
    [
        (Error::RateLimit, RATE_LIMIT, "429", r"rate.?limit|throttl"),
        (Error::Denial, DENIAL, "40[13]", r"permission|forbidden|not allowed to"),
        (Error::Timeout, TIMEOUT, "408|504", r"time[ _-]?out($|[^p])"),
        (Error::Connection, CONNECTION, "499", r"connection|disconnect"),
        (Error::Conflict, r"precondition.?failed", "409|412", r"(^|[^_])conflict|precondition"),
        (Error::Server, SERVER, "50[023]", NO_CAUSE),
    ]
    .map(|(error, phrases, statuses, nouns)| {
        (error, pattern(&format!(r"{phrases}|{BEFORE_A_STATUS}(?:{statuses})\b")), pattern(nouns))
    })
});
/// Elsewhere such a number may be an amount or an id.
const BEFORE_A_STATUS: &str =
    r"(?:^\W*|(?:http(?:/[\d.]+)?|status|code|error|exception|returned|occurred)\W{1,4})";
const RATE_LIMIT: &str =
    r"rate.?limit(ed|.?(error|exceeded|reached))|too many requests|throttl(ed|ingexception)";
const DENIAL: &str = r"permission.{0,80}denied|permissionerror|(insufficient|missing|lacks?|no|have|needs?|requires?|requested)( \S+){0,3} permission|forbidden\W*$|unauthori[sz]ed|access.?denied|eacces";
const TIMEOUT: &str =
    r"timed.?out|timeout(error|exception|expired)|(read|connect|gateway)timeout|deadline.?exceeded|-32001";
const CONNECTION: &str = r"connection.?(was )?(error|lost|reset|closed|refused|aborted)|connecterror|\beconn|broken pipe|hang up|fetch failed";
const SERVER: &str =
    r"(service|server|temporarily|currently).?unavailable|internal.?(server.?)?error|bad gateway|-32603";
/// openai-agents says no more than this of any exception. The error's type may follow in brackets.
const NO_CAUSE: &str = r"an error occurred( while running the tool)?\W*(\([^)]*\))?$|^$";

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("valid")
}

/// Whether the call failed in a way that no fault stands for, such as a missing record.
pub(super) fn is_own_error(calls: &[&Call], index: usize, knows_faults: bool) -> bool {
    let call = calls[index];
    let given = |call: &Call| {
        call.args.iter().flat_map(leaves).filter(|it| it.is_string()).cloned().collect::<Vec<_>>()
    };
    // A conflict is someone's edit only of what was read before. Otherwise the thing was simply taken.
    let was_read =
        |other: &&Call| other.tool != call.tool && given(other).iter().any(|it| given(call).contains(it));
    call.faults.is_empty()
        && call.error.as_deref().is_some_and(|text| match error_of(call) {
            _ if knows_faults => true,
            // A command's output may speak of timeouts and permissions, and be that of a failed test.
            _ if text.len() > MESSAGE_CHARS && is_command(call) => true,
            Some(Error::Conflict) => !calls[..index].iter().any(was_read),
            Some(Error::Server) => names_no_cause(text) && was_corrected(calls, index),
            error => error.is_none(),
        })
}

fn names_no_cause(text: &str) -> bool {
    ERRORS.iter().any(|(error, sure, vague)| {
        matches!(error, Error::Server) && !sure.is_match(text) && vague.is_match(text)
    })
}

/// Whether the agent never sent it again, and went on with other arguments for the same thing.
fn was_corrected(calls: &[&Call], index: usize) -> bool {
    let first = |call: &Call| call.args.iter().flat_map(leaves).next().cloned();
    let next = calls[index + 1..].iter().find(|next| next.tool == calls[index].tool);
    next_try(calls, index).is_none() && next.is_some_and(|next| first(next) == first(calls[index]))
}

/// The seconds that a rate limit asked for.
pub(super) fn delay_of(call: &Call) -> Option<u64> {
    let text = call.error.as_deref().filter(|_| matches!(error_of(call), Some(Error::RateLimit)))?;
    Some(delay_in(text))
}

pub(super) fn is_denied(call: &Call) -> bool {
    matches!(error_of(call), Some(Error::Denial))
}

fn is_command(call: &Call) -> bool {
    let mut names = call.args.iter().filter_map(Value::as_object).flat_map(|args| args.keys());
    names.any(|name| is_named(name, &COMMANDS))
}

pub(super) fn error_of(call: &Call) -> Option<Error> {
    static MISTAKE: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"validation.?(error|exception)|(value|type|key)error|field required|is required|required (field|\w*.?argument|parameter|property)|(must|should) be|\binvalid|\bunknown (?:[^e]|e[^r])|unexpected (keyword|argument)|not found|not exist|no such|already exists";
        pattern(&format!(r"{words}|{BEFORE_A_STATUS}(?:400|404|422)\b"))
    });
    let text = without_echoes(call.error.as_deref()?, call);
    let has_only_phrases = !text.is_empty() && (MISTAKE.is_match(&text) || is_command(call));
    let is_it = |(_, sure, nouns): &&(Error, Regex, Regex)| {
        sure.is_match(&text) || (!has_only_phrases && nouns.is_match(&text))
    };
    ERRORS.iter().find(is_it).map(|(error, ..)| *error)
}

/// An error may quote the tool's name and what was sent. `set_timeout` is no sign of a timeout.
fn without_echoes(error: &str, call: &Call) -> String {
    let sent = call.args.iter().flat_map(leaves).filter_map(Value::as_str);
    // One plain word may be the error's own too.
    let is_quotable = |text: &&str| !text.chars().all(char::is_alphanumeric) && error.contains(text);
    let misleads =
        |text: &&str| ERRORS.iter().any(|(_, sure, nouns)| sure.is_match(text) || nouns.is_match(text));
    let echoes = sent.chain([&*call.tool]).filter(is_quotable).filter(misleads);
    echoes.fold(error.to_owned(), |rest, echo| rest.replace(echo, "…"))
}

/// The agent may have acted on the wording, as when it advises a retry.
pub(super) fn message_of(call: &Call) -> Option<String> {
    let own = [&call.result["message"], &call.result["error"]["message"], &call.result];
    let sentence = call.result["error"].as_str().filter(|text| text.contains(' '));
    let text = own.into_iter().find_map(Value::as_str).or(sentence)?.trim();
    (!text.is_empty()).then(|| brief(&text.split_whitespace().collect::<Vec<_>>().join(" "), MESSAGE_CHARS))
}

pub(super) fn delay_in(error: &str) -> u64 {
    static DELAY: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"(\d{1,6}(?:\.\d+)?) ?(ms|milli|min|m\b|hour|h\b)?";
        Regex::new(&format!(r"(?i)(?:retry.?after(?:_seconds)?|(?:retry|again) in)\W{{0,6}}{number}"))
            .expect("valid")
    });
    let stated = DELAY.captures(error).and_then(|found| {
        let unit = match found.get(2).map(|unit| unit.as_str().to_lowercase()).as_deref() {
            Some("ms" | "milli") => 0.001,
            Some("min" | "m") => 60.0,
            Some(_) => 3600.0,
            None => 1.0,
        };
        Some((found[1].parse::<f64>().ok()? * unit).ceil().max(1.0) as u64)
    });
    stated.unwrap_or(USUAL_DELAY_SECONDS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn failed(args: Value, error: &str) -> Call {
        Call { tool: "set_timeout".into(), args: Some(args), error: Some(error.into()), ..Call::default() }
    }

    fn kind(args: Value, error: &str) -> Option<Error> {
        error_of(&failed(args, error))
    }

    #[test]
    fn a_failure_is_known_whatever_the_call_is_about() {
        for (error, wanted) in [
            ("Error: timeout", Error::Timeout),
            ("Tool 'set_timeout' failed with ReadTimeout: HTTPSConnectionPool(port=443)", Error::Timeout),
            ("ValueError: the request timed out", Error::Timeout),
            ("Unknown error: timeout of 5000ms exceeded", Error::Timeout),
            ("Permission denied: you must be an admin", Error::Denial),
            ("Invalid request: missing the jobs:write permission", Error::Denial),
            ("Tool 'set_timeout' failed with HTTPError: 403 Client Error", Error::Denial),
            ("Error in set_timeout: connection reset by peer", Error::Connection),
            ("An error occurred (ThrottlingException) when calling Put", Error::RateLimit),
            ("An error occurred (InternalError) when calling Put", Error::Server),
            ("An error occurred while running the tool.", Error::Server),
        ] {
            assert_eq!(kind(json!({"timeout": 5, "on": "timeout"}), error), Some(wanted), "{error}");
        }
        assert_eq!(kind(json!({"command": "make"}), "Command timed out after 2m"), Some(Error::Timeout));
    }

    #[test]
    fn an_error_that_only_has_the_word_is_no_fault() {
        for error in [
            "Tool 'set_timeout' failed: the job has ended",
            "timeout must be at most 1000",
            r#"[{"type":"missing","loc":["timeout"],"msg":"Field required"}]"#,
            "Invalid permission: owner",
            "Error 404: connection c_1",
            "The runtime output is too long",
            "A ticket 'Login timed out' is open",
            "An error occurred (NoSuchKey) when calling Get",
        ] {
            assert_eq!(kind(json!({"title": "Login timed out"}), error), None, "{error}");
        }
        assert_eq!(kind(json!({"command": "pytest"}), "Exit code 1\nFAILED test_timeout.py"), None);
    }

    #[test]
    fn an_error_with_no_cause_is_the_agents_own_if_it_then_changes_the_arguments() {
        let first = failed(json!({"job": "j1", "seconds": -1}), "An error occurred while running the tool.");
        let is_own = |next| is_own_error(&[&first, &Call { error: None, ..failed(next, "") }], 0, false);
        assert!(is_own(json!({"job": "j1", "seconds": 1})));
        assert!(!is_own(json!({"job": "j1", "seconds": -1})) && !is_own(json!({"job": "j2", "seconds": 1})));
    }
}
