//! What people read. Text from an agent, a model or a file goes through `clean` or `brief` first.

mod calls;
mod diff;
pub mod problem;
pub mod progress;
pub mod scoreboard;
pub mod trial;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use badday_core::Verdict;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

static STDOUT_FAILURE: OnceLock<String> = OnceLock::new();

/// A failure here does not end a run, whose record is still worth having.
pub fn say(text: impl Display) {
    // A reader such as `head` has seen all that it wants.
    if let Some(error) =
        writeln!(anstream::stdout(), "{text}").err().filter(|error| error.kind() != ErrorKind::BrokenPipe)
    {
        STDOUT_FAILURE.get_or_init(|| format!("could not write to stdout: {error}"));
    }
}

/// Why some of what was said is lost, if any is.
pub fn stdout_failure() -> Option<String> {
    STDOUT_FAILURE.get().cloned()
}

pub fn say_aside(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// The verdict in its colour, padded to `width`.
pub fn badge(verdict: Verdict, width: usize) -> String {
    let style = match verdict {
        Verdict::Pass => GREEN,
        Verdict::Fail => RED.bold(),
        Verdict::Error | Verdict::Inconclusive => YELLOW.bold(),
    };
    paint(style, format!("{:width$}", verdict.to_string()))
}

/// One line, in which characters that would steer the terminal or reorder the text are spelt out.
pub fn clean(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut line = String::new();
    text.chars().for_each(|c| if steers(c) { line.extend(c.escape_default()) } else { line.push(c) });
    line
}

/// As `clean`, and cut to about `chars` characters.
pub fn brief(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => clean(&text[..end]) + "…",
        None => clean(text),
    }
}

/// `1 case`, `2 cases`
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A command line that starts this program with `words`, quoted for a shell.
pub fn command_line(words: &[String]) -> String {
    let program =
        std::env::args_os().next().map_or("badday".into(), |name| name.to_string_lossy().into_owned());
    let quote = |word: &String| {
        let quoted = shlex::try_quote(word).map_or_else(|_| word.clone(), String::from);
        // A script of several lines must stay one that can be pasted.
        quoted
            .split('\n')
            .map(|line| line.split('\t').map(clean).collect::<Vec<_>>().join("\t"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    std::iter::once(&program).chain(words).map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::{brief, clean};

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(clean("\u{1b}[2Jé\r\n\u{9b}\u{202e}"), r"\u{1b}[2Jé\r\n\u{9b}\u{202e}");
    }

    #[test]
    fn a_cut_falls_between_characters() {
        assert_eq!((brief("ééé", 2), brief("éé", 2)), ("éé…".into(), "éé".into()));
    }
}
