//! A stored reason or piece of evidence: one line of ours, and below it whatever a program printed.

use badday_core::Trial;

/// In format 1, this ends the first line of a reason that a server's output follows.
const OUTPUT_FOLLOWS: &str = "; its output ends:";

/// The first line, and the program's output.
pub fn split_output(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// Why the trial did not pass, without a program's output.
pub fn short_reason(trial: &Trial) -> Option<&str> {
    Some(trial.reason.as_ref()?.lines().next()?.trim_end_matches(OUTPUT_FOLLOWS))
}
