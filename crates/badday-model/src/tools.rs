//! The tools that a model may call, and the interface that runs them.

use serde_json::{Map, Value};

use crate::Tokens;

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

pub trait Toolbox {
    /// Runs the calls of one reply, and gives one output for each, in order. They come together
    /// because the model asked for all of them before it saw any result.
    fn run(&mut self, calls: Vec<ToolCall>) -> impl Future<Output = Vec<ToolOutput>> + Send;

    /// Is told what each reply cost, if the endpoint said.
    fn spent(&mut self, _tokens: Option<Tokens>) {}

    /// Is told what the model said beside its calls, before they run.
    fn remarked(&mut self, _text: &str) {}

    /// Is asked before each request to the model.
    fn may_spend(&mut self) -> bool {
        true
    }
}
