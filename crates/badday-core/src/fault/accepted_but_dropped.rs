//! A write is acknowledged and never stored.

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Strike, Tell};
use crate::journal::Effect;
use crate::relay::Delivery;
use crate::world::Mishap;

pub(super) const FAULT: Fault = Fault {
    happens: "nothing",
    told: "success, showing the old record, or for a new record one that does not exist",
    fits: |site| {
        site.needs_write()?;
        site.needs(
            site.has_reply || !site.is_upstream(),
            "`reply:`, with what this upstream answers on success",
        )
    },
    takes_reply: true,
    ..Fault::new("accepted_but_dropped", Category::Partial, Strike::Instead(strike), Relayed::Instead(relay))
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let plan = Some(scene.store.plan_with(scene.request, Mishap::DropsWrites))
        .filter(|plan| plan.changes_something())?;
    Some(Handled { effect: Effect::NotApplied, intended: plan.changes.clone(), ..Handled::uncommitted(plan) })
}

fn relay(_: &mut Crossing) -> Option<Course> {
    Some(Course { delivery: Delivery::Never, tell: Tell::Other })
}
