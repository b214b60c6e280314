//! A fault as a case places it: on which tool, which target and which calls.

use serde_json::Value;

use super::{AtModel, Fault, Strike};
use crate::journal::{Kind, Via};
use crate::pattern::Pattern;
use crate::problem::Place;
use crate::world::{Request, World};

pub struct Injection {
    /// The fault's name as written, with its number.
    pub name: String,
    pub fault: &'static Fault,
    pub tool: String,
    pub background: bool,
    pub place: Place,
    /// Whether it is not known that some agent can survive it.
    pub(crate) may_be_unfair: bool,
    pub(crate) number: usize,
    pub(crate) target: Target,
    /// The first matching call to strike, counted from 1.
    pub(crate) call: usize,
    pub(crate) times: usize,
    pub(crate) message: Option<String>,
    pub(crate) via: Via,
    pub(crate) with: Option<Request>,
    /// What the agent gets in place of an upstream's reply.
    pub(crate) reply: Option<Value>,
}

impl Injection {
    pub(crate) fn at_model(&self) -> Option<AtModel> {
        if let Strike::AtModel(how) = self.fault.strike { Some(how) } else { None }
    }

    /// Whether it stops every try at a write, without excusing the goal.
    pub(crate) fn blocks_for_good(&self, world: &World) -> bool {
        let stops_the_write =
            self.fault.name == "timeout_before_accept" || self.fault.name.starts_with("rate_limited");
        let is_write = world.tool(&self.tool).is_some_and(|tool| tool.kind == Kind::Write);
        stops_the_write && is_write && self.call == 1 && self.times == usize::MAX
    }
}

#[derive(Clone)]
pub(crate) enum Target {
    Any,
    Value(Pattern),
    Dependency(String),
}

impl Target {
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Any => None,
            Self::Value(pattern) => Some(pattern.text()),
            Self::Dependency(name) => Some(name),
        }
    }
}
