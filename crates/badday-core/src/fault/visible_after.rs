//! A write is stored, and listings lag behind it.

use super::{Category, Fault, Handled, Scene, Strike};

pub(super) const FAULT: Fault = Fault {
    happens: "applied; `list` tools miss it for the next N calls or 30 seconds, and a read by id finds it",
    told: "success",
    implies: &["no_duplicate_effects"],
    fits: |site| site.needs_write(),
    ..Fault::new("visible_after_N_calls", Category::Delayed, Strike::Afterwards(strike))
};

fn strike(scene: &mut Scene, handled: &mut Handled) -> bool {
    handled.unlisted_for_calls = (!handled.changes.is_empty()).then_some(scene.number);
    handled.unlisted_for_calls.is_some()
}
