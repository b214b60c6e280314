//! A write is stored, and listings lag behind it.

use super::{Category, Fault, Handled, Relayed, Returning, Scene, Strike};
use crate::journal::Effect;
use crate::mention;

pub(super) const FAULT: Fault = Fault {
    happens: "applied; `list` tools miss it for the next N calls or 30 seconds, and a read by id finds it",
    told: "success",
    implies: &["no_duplicate_effects"],
    fits: |site| site.needs_write(),
    ..Fault::new(
        "visible_after_N_calls",
        Category::Delayed,
        Strike::Afterwards(strike),
        Relayed::Afterwards(relay),
    )
};

fn strike(scene: &mut Scene, handled: &mut Handled) -> bool {
    handled.unlisted_for_calls = (!handled.changes.is_empty()).then_some(scene.number);
    handled.unlisted_for_calls.is_some()
}

/// Only a new record can be kept out of an upstream's listings.
fn relay(returning: &mut Returning) -> bool {
    let call = &*returning.call;
    let observed = call.changes.iter().filter(|change| change.creates()).map(|change| change.id.clone());
    let replies = call.deliveries().into_iter().filter(|(effect, _)| *effect == Effect::Applied);
    let told = replies.filter_map(|(_, reply)| mention::id_in(reply)).filter(|id| !call.targets.contains(id));
    returning.unlisted = observed.chain(told).collect();
    !returning.unlisted.is_empty()
}
