//! What a fault is given, and what it gives back, when a call is on its way to an upstream.

use std::time::Duration;

use serde_json::Value;

use crate::journal::Call;
use crate::relay::{Delivery, Response};
use crate::world::{Tool, ToolError};

/// The counterpart of `Strike`, with the same order of precedence.
pub(crate) enum Relayed {
    Instead(fn(&mut Crossing) -> Option<Course>),
    Afterwards(fn(&mut Returning) -> bool),
    Never,
}

/// A call that has not been sent on yet.
pub(crate) struct Crossing<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) args: &'a Value,
    /// The N of the fault's name.
    pub(crate) number: usize,
    pub(crate) now: Duration,
    pub(crate) lasts_until: &'a mut Duration,
}

/// If the call is delivered and the upstream does not accept it, the fault has not fired.
pub(crate) struct Course {
    pub(crate) delivery: Delivery,
    pub(crate) tell: Tell,
}

pub(crate) enum Tell {
    Truth,
    Error(ToolError),
    /// The case's `reply`, or else the latest different reply to the same call.
    Other,
}

impl Course {
    pub(super) fn failing(delivery: Delivery, error: ToolError) -> Option<Self> {
        Some(Self { delivery, tell: Tell::Error(error) })
    }
}

/// A call whose reply is about to go back.
pub(crate) struct Returning<'a> {
    pub(crate) number: usize,
    pub(crate) call: &'a mut Call,
    /// Missing where the agent gets an error.
    pub(crate) response: Option<&'a mut Response>,
    /// Asks for listings to miss these ids, for N calls.
    pub(crate) unlisted: Vec<String>,
}
