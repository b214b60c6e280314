//! Exit codes, and the failures that end a command early.

use badday_config::ConfigError;
use badday_core::{Problem, Verdict};
use badday_import::ImportError;
use badday_import::survey::SurveyError;
use badday_proxy::connect::ConnectError;
use badday_record::{Manifest, RecordError};
use badday_report::ReportError;
use badday_runner::RunError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// A gate was missed with a `fail`, or `compare` found a regression.
    Failed = 1,
    BadInput = 2,
    /// A gate was missed without a `fail` or left open, or badday itself could not go on.
    Undecided = 3,
    Interrupted = Manifest::INTERRUPTED as isize,
}

#[derive(Debug)]
pub enum Failure {
    /// Mistakes in cases or worlds.
    Files(Vec<Problem>),
    /// A mistake on the command line.
    Usage { message: String, help: String },
    /// The machine refused something that badday needs.
    Harness(String),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Files(vec![problem])
    }
}

impl From<RecordError> for Failure {
    fn from(error: RecordError) -> Self {
        match error {
            RecordError::Damaged(problem) => problem.into(),
            error => Self::new(&error, error.help()),
        }
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        match error {
            ConfigError::Files(problems) => Self::Files(problems),
            error => Self::new(&error, error.help()),
        }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Config(error) => error.into(),
            RunError::Record(error) => error.into(),
            error => Self::new(&error, error.help()),
        }
    }
}

impl From<ReportError> for Failure {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::Record(error) => error.into(),
            error => Self::new(&error, error.help()),
        }
    }
}

impl From<ImportError> for Failure {
    fn from(error: ImportError) -> Self {
        match error {
            ImportError::File(problem) => problem.into(),
            error => Self::new(&error, error.help()),
        }
    }
}

impl From<SurveyError> for Failure {
    fn from(error: SurveyError) -> Self {
        Self::new(&error, error.help())
    }
}

impl From<ConnectError> for Failure {
    fn from(error: ConnectError) -> Self {
        match error {
            ConnectError::BadUrl(_) => Self::usage(error.to_string(), "give the value of BADDAY_MCP_URL"),
            _ => Self::Harness(error.to_string()),
        }
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Success,
            Verdict::Fail => Self::Failed,
            Verdict::Error | Verdict::Inconclusive => Self::Undecided,
        }
    }
}

impl Failure {
    /// A library's error has help exactly when the input is at fault.
    fn new(error: &impl std::error::Error, help: Option<String>) -> Self {
        match help {
            Some(help) => Self::usage(error.to_string(), help),
            None => Self::Harness(error.to_string()),
        }
    }

    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Usage { message: message.into(), help: help.into() }
    }

    /// For `map_err`.
    pub fn harness<E: std::fmt::Display>(what: impl std::fmt::Display) -> impl FnOnce(E) -> Self {
        move |cause| Self::Harness(format!("{what}: {cause}"))
    }

    pub fn exit(&self) -> Exit {
        match self {
            Self::Files(_) | Self::Usage { .. } => Exit::BadInput,
            Self::Harness(_) => Exit::Undecided,
        }
    }
}
