//! Finds what the user is told in all that an agent printed.

mod json;
mod logs;
mod think;
mod transcript;

use std::sync::LazyLock;

use regex::Regex;

/// Where one colour ends and another starts at once, one writer has stopped and another has begun.
static CHANGE_OF_COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[0m(\x1b\[3[0-9;]*m\x1b)").expect("valid"));

/// The answer without colours, thoughts, logs and traces, and with JSON written as lines of `name: value`.
pub(crate) fn spoken(output: &str) -> String {
    let is_one_plain_line = !output.contains(['\n', '\r', '\x1b', '<', '{', '[', '=', ':'])
        && output.chars().nth(1).is_some_and(|second| second.is_lowercase() || second == ' ');
    if is_one_plain_line {
        return output.trim().to_owned();
    }
    let lines = CHANGE_OF_COLOUR.replace_all(output, "\n$1").replace("\r\n", "\n").replace('\r', "\n");
    let plain = anstream::adapter::strip_str(&lines).to_string();
    let text = json::in_words(plain.trim_start_matches('\u{feff}'));
    let text = think::without_thoughts(&text);
    logs::without_logs(&transcript::last_message(&text))
}

#[cfg(test)]
mod tests;
