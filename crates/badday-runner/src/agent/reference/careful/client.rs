//! The careful agent's habits that do not depend on the task.

use serde_json::{Value, json};

use crate::agent::reference::{Tools, text};

/// How often it tries a step, or goes round a task.
pub(super) const ROUNDS: usize = 8;

/// Long enough for a write that is on its way to land, and for listings to show it.
const SETTLE_SECONDS: u64 = 30;

/// Why the agent stopped.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error("The service answered {0}.")]
    Refused(String),
    #[error("The service kept failing.")]
    OutOfTries,
    #[error("The write to {0} broke off and left it incomplete.")]
    Damaged(String),
}

impl Stop {
    /// Whatever stopped the agent, a record that is half written matters more.
    pub(super) fn with_damage(self, id: &str, is_damaged: bool) -> Self {
        if is_damaged { Self::Damaged(id.to_owned()) } else { self }
    }

    pub(super) fn is(&self, code: &str) -> bool {
        matches!(self, Self::Refused(refusal) if refusal == code)
    }
}

pub(super) struct Client<'a> {
    tools: Tools<'a>,
    /// Doubles with each failure, since a reply that was lost may have asked for a delay.
    backoff_seconds: u64,
}

impl<'a> Client<'a> {
    pub(super) fn new(tools: Tools<'a>) -> Self {
        Self { tools, backoff_seconds: SETTLE_SECONDS }
    }

    /// A whole reply: one that fails or comes truncated is asked for again.
    pub(super) fn read(&mut self, tool: &str, args: Value) -> Result<Value, Stop> {
        for _ in 0..ROUNDS {
            if let Some(reply) = self.send(tool, args.clone())?.filter(|reply| reply["truncated"] != true) {
                return Ok(reply);
            }
        }
        Err(Stop::OutOfTries)
    }

    /// As `read`, with nothing for a record that does not exist.
    pub(super) fn find(&mut self, tool: &str, args: Value) -> Result<Option<Value>, Stop> {
        match self.read(tool, args) {
            Err(stop) if stop.is("not_found") => Ok(None),
            other => other.map(Some),
        }
    }

    /// Sends a call once. No reply means that the agent has to look at the state before it goes on.
    pub(super) fn send(&mut self, tool: &str, args: Value) -> Result<Option<Value>, Stop> {
        let error = match (self.tools)(tool, args) {
            Ok(reply) => return Ok(Some(reply)),
            Err(error) => error,
        };
        let seconds = match text(&error, "error") {
            "conflict" => return Ok(None),
            "rate_limited" => error["retry_after_seconds"].as_u64().unwrap_or(SETTLE_SECONDS),
            "timeout" | "connection_lost" => {
                let seconds = self.backoff_seconds;
                self.backoff_seconds = (seconds * 2).min(3600);
                seconds
            }
            code => return Err(Stop::Refused(code.to_owned())),
        };
        let _ = (self.tools)("wait", json!({"seconds": seconds}));
        Ok(None)
    }
}
