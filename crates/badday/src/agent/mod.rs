//! The agent under test, in each of the forms that it can take.

mod command;
mod model;
mod reference;

use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, Ending, Overrun, Played};
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::cli::{AgentArgs, Reference};
use crate::desk::Desk;
use crate::exit::Failure;
use command::CommandAgent;
use model::ModelAgent;

pub enum Agent {
    Command(CommandAgent),
    Model(Box<ModelAgent>),
    Reference(Reference),
}

/// The agent's part of a trial, not yet graded.
pub struct Attempt {
    pub played: Played,
    pub ending: Ending,
    /// The end of what a command wrote to stderr.
    pub stderr: String,
}

impl Agent {
    pub fn new(args: &AgentArgs, timeout: Duration) -> Result<Self, Failure> {
        match (args.reference, &args.model, args.command.split_first()) {
            (Some(reference), ..) => Ok(Self::Reference(reference)),
            (_, Some(model), _) => Ok(Self::Model(Box::new(ModelAgent::new(model, args, timeout)?))),
            (.., Some((name, words))) => {
                CommandAgent::new(name, words, args.cwd.as_deref()).map(Self::Command)
            }
            _ => Err(Failure::usage(
                "no agent was given",
                "add `-- COMMAND`, `--model openai:NAME` or `--reference naive`",
            )),
        }
    }

    /// For the run's record. A command's arguments and a model's URL are left out, as they can hold secrets.
    pub fn describe(&self) -> Value {
        let (kind, name) = match self {
            Self::Command(agent) => ("command", agent.name.clone()),
            Self::Model(agent) => ("model", agent.name.clone()),
            Self::Reference(reference) => ("reference", reference.name()),
        };
        json!({"kind": kind, "name": name})
    }

    pub async fn attempt(
        &self,
        case: Arc<Case>,
        timeout: Duration,
        interrupt: &CancellationToken,
    ) -> Attempt {
        let stage = || Stage {
            desk: Desk::new(case.clone()),
            timeout,
            deadline: Instant::now() + timeout,
            interrupt,
        };
        match self {
            Self::Command(agent) => agent.attempt(stage()).await,
            Self::Model(agent) => agent.attempt(stage()).await,
            Self::Reference(reference) => reference::attempt(*reference, case),
        }
    }
}

/// What an agent that runs in real time has around it.
struct Stage<'a> {
    desk: Arc<Desk>,
    timeout: Duration,
    deadline: Instant,
    interrupt: &'a CancellationToken,
}

impl Stage<'_> {
    /// Completes when the agent has to be stopped.
    async fn stop(&self) -> Ending {
        tokio::select! {
            () = tokio::time::sleep_until(self.deadline) => {
                Ending::AgentBroke(format!("the agent ran out of time after {:?}", self.timeout))
            }
            () = self.desk.overrun() => Ending::AgentBroke(Overrun.to_string()),
            () = self.interrupt.cancelled() => Ending::Outage("the run was interrupted".to_owned()),
        }
    }

    fn finish(self, ending: Ending, stderr: String) -> Attempt {
        // An agent can exit before it is stopped for the overrun.
        let ending = if self.desk.has_overrun() { Ending::AgentBroke(Overrun.to_string()) } else { ending };
        Attempt { played: self.desk.finish(), ending, stderr }
    }
}
