//! Exit codes, and the failures that end a command early.

use badday_core::{Problem, Verdict};
use badday_proxy::tool_server::ListenError;
use badday_proxy::tool_server::bridge::BridgeError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// A gate was missed with a `fail`, or `compare` found a regression.
    Failed = 1,
    BadInput = 2,
    /// A gate was missed without a `fail` or left open, or badday itself could not go on.
    Undecided = 3,
    Interrupted = 130,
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

impl From<ListenError> for Failure {
    fn from(error: ListenError) -> Self {
        Self::usage(error.to_string(), "give --listen a free address of this machine")
    }
}

impl From<BridgeError> for Failure {
    fn from(error: BridgeError) -> Self {
        match error {
            BridgeError::BadUrl(_) => Self::usage(error.to_string(), "give the value of BADDAY_MCP_URL"),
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
    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Usage { message: message.into(), help: help.into() }
    }

    /// For `map_err`.
    pub fn harness<E: std::fmt::Display>(what: impl std::fmt::Display) -> impl FnOnce(E) -> Self {
        move |cause| Self::Harness(format!("{what}: {cause}"))
    }

    /// `way` is what the agent would have to do.
    pub fn blind_cap(way: &str) -> Self {
        Self::Harness(format!("--max-tokens cannot be kept, as the agent did not tell what it spent: {way}"))
    }

    pub fn exit(&self) -> Exit {
        match self {
            Self::Files(_) | Self::Usage { .. } => Exit::BadInput,
            Self::Harness(_) => Exit::Undecided,
        }
    }
}
