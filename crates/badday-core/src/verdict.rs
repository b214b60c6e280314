//! How a trial, or one check of it, came out.

use serde::{Deserialize, Serialize};

/// In order of gravity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Inconclusive,
    Error,
    Fail,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// How the agent's part ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "how", content = "cause")]
pub enum Ending {
    Finished,
    /// It crashed, ran out of time or passed a limit.
    AgentBroke(String),
    /// The model, the world or badday itself broke, for a reason that was not injected.
    Outage(String),
}
