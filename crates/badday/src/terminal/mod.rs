//! What people read in a terminal.

mod calls;
pub mod document;
pub mod exploration;
pub mod problem;
pub mod progress;
pub mod scoreboard;
pub mod trial;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use badday_core::Verdict;
pub use badday_files::terminal::{BOLD, DIM, paint, say_aside};
use badday_files::terminal::{GREEN, RED, YELLOW};

use crate::phrase::{shell_words, verdict_word};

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

/// The verdict in its colour, padded to `width`.
pub fn badge(verdict: impl Into<Option<Verdict>>, width: usize) -> String {
    let verdict = verdict.into();
    let style = match verdict {
        Some(Verdict::Pass) => GREEN,
        Some(Verdict::Fail) => RED.bold(),
        Some(Verdict::Error | Verdict::Inconclusive) => YELLOW.bold(),
        None => DIM,
    };
    paint(style, format!("{:width$}", verdict_word(verdict)))
}

/// A command line that starts this program with `words`, quoted for a shell.
pub fn command_line(words: &[String]) -> String {
    let program =
        std::env::args_os().next().map_or("badday".into(), |name| name.to_string_lossy().into_owned());
    shell_words(&[&[program], words].concat())
}
