//! Everything that is printed. Secrets are taken out here too, since a message may quote a line of a user's file.

pub mod problem;
pub mod progress;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use badday_redact::Secrets;

static STDOUT_FAILURE: OnceLock<String> = OnceLock::new();

pub fn print_line(text: impl Display) {
    print_verbatim(without_secrets(text));
}

pub fn eprint_line(text: impl Display) {
    badday_files::terminal::eprint_line(without_secrets(text));
}

fn without_secrets(text: impl Display) -> String {
    Secrets::in_environment().scrub_text(&text.to_string())
}

/// For what the user has to pass on as it is. A failure here does not end a run, whose record is still worth having.
pub fn print_verbatim(text: impl Display) {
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
