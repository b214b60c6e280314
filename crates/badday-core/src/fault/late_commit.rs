//! A write times out, is not there when the agent looks, and lands afterwards.

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Strike, timeout};
use crate::relay::Delivery;

pub(super) const FAULT: Fault = Fault {
    happens: "applied once N more calls have been answered, after 30 seconds, or before grading",
    told: "the same `timeout`",
    implies: &["no_duplicate_effects"],
    gives_error: true,
    fits: |site| site.needs_idempotency_key(),
    ..Fault::new(
        "late_commit_after_N_calls",
        Category::Duplicate,
        Strike::Instead(strike),
        Relayed::Instead(relay),
    )
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    Some(Handled { commit_after_calls: Some(scene.number), ..timeout::before_accept(scene)? })
}

fn relay(crossing: &mut Crossing) -> Option<Course> {
    Course::failing(Delivery::AfterCalls(crossing.number), timeout::error())
}
