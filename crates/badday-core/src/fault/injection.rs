//! A fault as a case places it: on which tool, which target and which calls.

use serde_json::Value;

use super::{Action, AtModel, Fault};
use crate::journal::{Kind, Via};
use crate::pattern::Pattern;
use crate::problem::{Place, Problem};
use crate::world::{ToolCall, World};

pub struct Injection {
    /// The fault's name as written, with its number.
    pub name: String,
    pub fault: &'static Fault,
    pub tool: String,
    pub background: bool,
    pub place: Place,
    /// Why an agent may have no way to survive it.
    pub unfairness: Option<Problem>,
    pub(crate) number: usize,
    pub(crate) target: Target,
    /// The first matching call that it meets, counted from 1.
    pub(crate) call: usize,
    pub(crate) times: usize,
    pub(crate) message: Option<String>,
    pub(crate) via: Via,
    pub(crate) with: Option<ToolCall>,
    /// What the agent gets in place of the tool's reply.
    pub(crate) reply: Option<Value>,
}

impl Injection {
    pub(crate) fn at_model(&self) -> Option<AtModel> {
        if let Action::AtModel(how) = self.fault.action { Some(how) } else { None }
    }

    /// Whether it stops every try at a write, without excusing the goal.
    pub(crate) fn blocks_for_good(&self, world: &World) -> bool {
        let is_write = world.tool(&self.tool).is_some_and(|tool| tool.kind == Kind::Write);
        self.fault.asks_for_retry && is_write && self.call == 1 && self.times == usize::MAX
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
