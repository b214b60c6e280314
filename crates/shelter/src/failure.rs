//! The failures that end a command, and how the command speaks.

use std::fmt::Display;
use std::io::Write;

use badday_files::problem::Problem;
pub use badday_files::terminal::eprint_line;
use badday_files::terminal::{RED, headline, help_line, render};

#[derive(Debug)]
pub enum Failure {
    /// Mistakes in the file.
    File(Vec<Problem>),
    /// A mistake in a flag or a setting.
    Usage { message: String, help: String },
    /// The audit trail is not whole.
    AuditBroken(String),
    /// An upstream's definitions are not the pinned ones.
    PinsChanged(String),
    /// With its exit code.
    AgentFailed(u8),
    /// The machine or the database refused something.
    System(String),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::File(vec![problem])
    }
}

impl Failure {
    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Usage { message: message.into(), help: help.into() }
    }

    /// For `map_err`.
    pub fn system<E: Display>(what: impl Display) -> impl FnOnce(E) -> Self {
        move |cause| Self::System(format!("{what}: {cause}"))
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::AuditBroken(_) | Self::PinsChanged(_) => 1,
            Self::AgentFailed(code) => *code,
            Self::File(_) | Self::Usage { .. } => 2,
            Self::System(_) => 3,
        }
    }

    pub fn report(&self) {
        match self {
            Self::File(problems) => problems.iter().for_each(|each| eprint_line(render(RED, "error", each))),
            Self::Usage { message, help } => eprint_line(headline(RED, "error", message) + &help_line(help)),
            Self::AgentFailed(_) => {}
            Self::AuditBroken(message) | Self::PinsChanged(message) | Self::System(message) => {
                eprint_line(headline(RED, "error", message))
            }
        }
    }
}

pub fn say(text: impl Display) -> Result<(), Failure> {
    writeln!(anstream::stdout(), "{text}").map_err(Failure::system("could not write to stdout"))
}
