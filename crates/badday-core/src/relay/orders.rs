//! What the session asks its caller to do with a call.

use serde_json::Value;

/// What is to be done with a call.
pub struct Orders {
    pub number: usize,
    pub delivery: Delivery,
    /// Whether the state is to be read before and after it, with no other such call between.
    pub is_watched: bool,
    /// Whether the agent may get something else than the upstream's reply.
    pub is_struck: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Delivery {
    Whole,
    /// With the argument at this JSON pointer replaced.
    Part {
        pointer: String,
        value: Value,
    },
    Twice,
    /// When `late_calls` names it.
    AfterCalls(usize),
    Never,
}
