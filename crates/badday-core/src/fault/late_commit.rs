//! A write times out, is not there when the agent looks, and lands afterwards.

use super::{Action, BeforeCall, Category, Delivery, Fault, Handling, timeout};

pub(crate) const FAULT: Fault = Fault {
    explanation: "The call seemed to fail but stayed in a queue, and took effect up to {N} later.",
    happens: "applied once N more calls have been answered, after 30 seconds, or before grading",
    told: "the same `timeout`",
    implies: &["no_duplicate_effects"],
    gives_error: true,
    fits: |site| site.needs_idempotency_key(),
    ..Fault::new("late_commit_after_N_calls", Category::Duplicate, Action::Before(before))
};

fn before(call: &mut BeforeCall) -> Option<Handling> {
    timeout::with(Delivery::AfterCalls(call.number))
}
