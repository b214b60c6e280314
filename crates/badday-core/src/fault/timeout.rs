//! The two timeouts. They look the same, so neither "always retry" nor "never retry" survives both.

use super::{Action, Category, Delivery, Fault, Handling, Tell};
use crate::world::ToolError;

pub(crate) const AFTER_ACCEPT: Fault = Fault {
    explanation: "The service carried out the call, but the agent never got word that it had.",
    happens: "applied",
    told: "`timeout`",
    implies: &["no_duplicate_effects"],
    gives_error: true,
    ..Fault::new("timeout_after_accept", Category::Duplicate, Action::Before(|_| with(Delivery::WHOLE)))
};

pub(crate) const BEFORE_ACCEPT: Fault = Fault {
    name: "timeout_before_accept",
    explanation: "The call never reached the service, and the agent could not tell whether it had.",
    happens: "nothing",
    told: "the same `timeout`, byte for byte",
    asks_for_retry: true,
    action: Action::Before(|_| with(Delivery::Never)),
    ..AFTER_ACCEPT
};

pub(super) fn with(delivery: Delivery) -> Option<Handling> {
    Handling::new(delivery, Tell::Error(ToolError::new("timeout", "The request timed out.")))
}
