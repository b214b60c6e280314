//! Everything that is printed.

pub mod problem;
pub mod progress;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

pub use badday_files::terminal::eprint_line;

static STDOUT_FAILURE: OnceLock<String> = OnceLock::new();

/// A failure here does not end a run, whose record is still worth having.
pub fn print_line(text: impl Display) {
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
