//! The agent under test, in each of the forms that it can take.

mod command;
mod model;
mod reference;
mod script;
mod service;
mod stage;
mod visitor;

use std::sync::Arc;
use std::time::Duration;

use badday_core::{Backing, Case, Ending, Step};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::boundary::FixedAddress;
use crate::cli::{AgentArgs, Reference};
use crate::exit::Failure;
use command::CommandAgent;
use model::ModelAgent;
use service::ServiceAgent;
pub use stage::Attempt;
use stage::Stage;
pub use visitor::Visitor;

pub enum Agent {
    Command(CommandAgent),
    Model(Box<ModelAgent>),
    Service(ServiceAgent),
    Reference(Reference),
    /// A case's proof.
    Script(Vec<Step>),
    Visitor(Visitor),
}

impl Agent {
    pub fn new(args: &AgentArgs, timeout: Duration) -> Result<Self, Failure> {
        let address = args.listen.map(FixedAddress::bind).transpose()?;
        match (args.reference, &args.model, &args.agent_url, args.command.split_first()) {
            (Some(reference), ..) => Ok(Self::Reference(reference)),
            (_, Some(model), ..) => Ok(Self::Model(Box::new(ModelAgent::new(model, args, timeout)?))),
            (.., Some(url), _) => ServiceAgent::new(url, &args.header, address).map(Self::Service),
            (.., Some((name, words))) => {
                CommandAgent::new(name, words, args.cwd.as_deref(), address).map(Self::Command)
            }
            _ => Err(Failure::usage(
                "no agent was given",
                "add `-- COMMAND`, `--model openai:NAME` or `--reference naive`",
            )),
        }
    }

    /// Refuses a case that this kind of agent has no way to attempt.
    pub fn require_fit(&self, case: &Case) -> Result<(), Failure> {
        if matches!(self, Self::Model(_)) && case.world.upstream().is_some_and(|upstream| !upstream.has_mcp())
        {
            let problem =
                case.place.problem("--model needs tools with schemas, and this world has only an HTTP API");
            return Err(Failure::Files(vec![
                problem.help("run your own agent, and point it at BADDAY_HTTP_URL"),
            ]));
        }
        Ok(())
    }

    /// For the run's record. A command's arguments and any URL are left out, as they can hold secrets.
    pub fn describe(&self) -> Value {
        let (kind, name) = match self {
            Self::Command(agent) => ("command", Some(agent.name.clone())),
            Self::Model(agent) => ("model", Some(agent.name.clone())),
            Self::Service(_) => ("service", None),
            Self::Reference(reference) => ("reference", Some(reference.name())),
            Self::Script(_) => ("script", None),
            Self::Visitor(_) => ("client", None),
        };
        json!({"kind": kind, "name": name})
    }

    pub async fn attempt(
        &self,
        case: Arc<Case>,
        timeout: Duration,
        interrupt: &CancellationToken,
    ) -> Attempt {
        match (self, &case.world.backing) {
            (_, Backing::Broken(cause)) => Attempt::not_begun(case.clone(), cause.clone()),
            (Self::Reference(reference), Backing::Fake) => reference::attempt(*reference, case),
            (Self::Script(steps), Backing::Fake) => script::rehearse(case, steps),
            _ => stage::hold(case, timeout, interrupt, self).await,
        }
    }

    /// How it ended, and the end of what it wrote to stderr.
    async fn perform(&self, stage: &Stage<'_>) -> (Ending, String) {
        let ending = match self {
            Self::Command(agent) => return agent.perform(stage).await,
            Self::Model(agent) => agent.perform(stage).await,
            Self::Service(agent) => agent.perform(stage).await,
            Self::Reference(Reference::Idle) => script::perform(&[], stage).await,
            Self::Reference(_) => Ending::Outage(reference::UNKNOWN_TASK.to_owned()),
            Self::Script(steps) => script::perform(steps, stage).await,
            Self::Visitor(visitor) => visitor.perform(stage).await,
        };
        (ending, String::new())
    }
}
