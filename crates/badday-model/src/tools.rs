//! The tools that a model may call, and the interface that runs them.

use serde_json::{Map, Value};

use crate::{Stop, Tokens};

pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema of the arguments.
    pub schema: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub args: Map<String, Value>,
}

pub struct ToolOutput {
    pub text: String,
    pub is_error: bool,
}

/// What the model wrote in one reply.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Said {
    pub text: String,
    /// Thinking, or a summary of it.
    pub reasoning: String,
    /// `None` for an ordinary end.
    pub stop: Option<Stop>,
    /// The name and the arguments of each call, as the model wrote them.
    pub calls: Vec<(String, String)>,
    /// What it cost, if the endpoint said.
    pub tokens: Option<Tokens>,
}

pub trait Toolbox {
    /// Runs the calls of one reply, and gives one output for each, in order. They come together
    /// because the model asked for all of them before it saw any result.
    fn run(&mut self, calls: Vec<ToolCall>) -> impl Future<Output = Vec<ToolOutput>> + Send;

    /// Is told of each reply, before its calls run.
    fn replied(&mut self, _said: &Said) {}

    /// Is asked before each request to the model.
    fn may_spend(&mut self) -> bool {
        true
    }
}
