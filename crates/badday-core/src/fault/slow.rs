//! The reply comes late, perhaps later than the client waits.

use super::{Category, Fault, Handled, Relayed, Returning, Scene, Strike};

pub(super) const FAULT: Fault = Fault {
    happens: "applied at once",
    told: "success, N milliseconds late",
    implies: &["no_duplicate_effects"],
    ..Fault::new("slow_by_N_ms", Category::Delayed, Strike::Afterwards(strike), Relayed::Afterwards(relay))
};

fn strike(scene: &mut Scene, handled: &mut Handled) -> bool {
    *handled.delay_ms.get_or_insert(0) += scene.number as u64;
    true
}

fn relay(returning: &mut Returning) -> bool {
    *returning.call.told.delay_ms.get_or_insert(0) += returning.number as u64;
    true
}
