//! A write is acknowledged and never stored.

use super::{Category, Fault, Handled, Scene, Strike};
use crate::journal::Effect;
use crate::world::Mishap;

pub(super) const FAULT: Fault = Fault {
    happens: "nothing",
    told: "success, showing the old record, or for a new record one that does not exist",
    fits: |site| site.needs_write(),
    ..Fault::new("accepted_but_dropped", Category::Partial, Strike::Instead(strike))
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let plan = Some(scene.store.plan_with(scene.request, Mishap::DropsWrites))
        .filter(|plan| plan.changes_something())?;
    Some(Handled { effect: Effect::NotApplied, intended: plan.changes.clone(), ..Handled::uncommitted(plan) })
}
