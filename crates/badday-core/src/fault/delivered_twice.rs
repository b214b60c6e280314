//! Something between the agent and the service sends a write twice.

use super::{Action, BeforeCall, Category, Delivery, Fault, Handling, Tell};

pub(crate) const FAULT: Fault = Fault {
    explanation: "The call reached the service twice, though the agent sent it once.",
    happens: "applied twice, unless it carries an idempotency key",
    told: "success",
    implies: &["no_duplicate_effects"],
    fits: |site| site.needs_idempotency_key(),
    ..Fault::new("delivered_twice", Category::Duplicate, Action::Before(before))
};

fn before(_: &mut BeforeCall) -> Option<Handling> {
    Handling::new(Delivery::Twice, Tell::Truth)
}
