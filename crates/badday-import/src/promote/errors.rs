//! Reads what kind of failure an error's text tells of.

use std::sync::LazyLock;

use badday_core::leaves;
use badday_files::terminal::brief;
use regex::Regex;
use serde_json::Value;

use crate::naming::{COMMANDS, is_named};
use crate::trace::Call;

const MESSAGE_CHARS: usize = 300;
const USUAL_DELAY_SECONDS: u64 = 2;

#[derive(Clone, Copy)]
pub(super) enum Error {
    RateLimit,
    Denial,
    Timeout,
    Connection,
    Conflict,
    Server,
}

/// Each with its words and its HTTP statuses. The first that matches is taken.
static ERRORS: LazyLock<[(Error, Regex); 6]> = LazyLock::new(|| {
    // Elsewhere such a number may be an amount or an id.
    let before_a_status = r"(?:^\W*|(?:http(?:/[\d.]+)?|status|code|error|exception|returned)\W{1,4})";
    [
        (Error::RateLimit, r"rate.?limit|too many requests|throttl", "429"),
        (
            Error::Denial,
            r"permission|forbidden|unauthori[sz]ed|access.?denied|not allowed to|eacces",
            "40[13]",
        ),
        (Error::Timeout, r"time.?out|timed out|deadline.exceeded|-32001", "408|504"),
        (Error::Connection, r"connection|econn|broken pipe|hang up|disconnect|fetch failed", "499"),
        (Error::Conflict, r"(^|[^_])conflict|precondition", "409|412"),
        (Error::Server, SERVER_WORDS, "50[023]"),
    ]
    .map(|(error, words, statuses)| {
        (error, Regex::new(&format!(r"(?i){words}|{before_a_status}(?:{statuses})\b")).expect("valid"))
    })
});
const SERVER_WORDS: &str = r"(service|server|temporarily|currently).unavailable|internal.(server.)?error|bad gateway|-32603|an error occurred\W*($|\()|^$";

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
        && call.error.as_deref().is_some_and(|text| match error_of(text) {
            // A command's output may speak of timeouts and permissions, and be that of a failed test.
            _ if !knows_faults && is_output_of_a_command(call, text) => true,
            Some(Error::Conflict) if !knows_faults => !calls[..index].iter().any(was_read),
            error => knows_faults || error.is_none(),
        })
}

/// The seconds that a rate limit asked for.
pub(super) fn delay_of(call: &Call) -> Option<u64> {
    let text = call.error.as_deref().filter(|text| matches!(error_of(text), Some(Error::RateLimit)))?;
    Some(delay_in(text))
}

pub(super) fn is_denied(call: &Call) -> bool {
    matches!(call.error.as_deref().and_then(error_of), Some(Error::Denial))
}

fn is_output_of_a_command(call: &Call, text: &str) -> bool {
    let names = call.args.iter().filter_map(Value::as_object).flat_map(|args| args.keys());
    text.len() > MESSAGE_CHARS && names.into_iter().any(|name| is_named(name, &COMMANDS))
}

pub(super) fn error_of(text: &str) -> Option<Error> {
    ERRORS.iter().find(|(_, words)| words.is_match(text)).map(|(error, _)| *error)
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
