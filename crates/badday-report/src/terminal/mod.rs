//! Text for a terminal, with its colours.

mod calls;
pub mod document;
pub mod exploration;
mod messages;
pub mod run_summary;
mod trial;

use badday_core::Verdict;
use badday_files::terminal::{DIM, GREEN, RED, YELLOW, paint};
use badday_record::text::shell_words;

use crate::wording::verdict_word;
pub use trial::{TrialReport, quoted};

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
