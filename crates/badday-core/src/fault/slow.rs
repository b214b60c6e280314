//! The reply comes late, perhaps later than the client waits.

use super::{Action, AfterCall, Category, Fault, FollowUp};

pub(crate) const FAULT: Fault = Fault {
    explanation: "The call was carried out at once, but its reply was held back for {N}.",
    happens: "applied at once",
    told: "success, N milliseconds late",
    implies: &["no_duplicate_effects"],
    ..Fault::new("slow_by_N_ms", Category::Delayed, Action::After(after))
};

fn after(call: &mut AfterCall) -> Option<FollowUp> {
    Some(FollowUp::Delay { milliseconds: call.number as u64 })
}
