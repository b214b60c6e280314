//! Something between the agent and the service sends a write twice.

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Strike, Tell};
use crate::relay::Delivery;

pub(super) const FAULT: Fault = Fault {
    happens: "applied twice, unless it carries an idempotency key",
    told: "success",
    implies: &["no_duplicate_effects"],
    fits: |site| site.needs_idempotency_key(),
    ..Fault::new("delivered_twice", Category::Duplicate, Strike::Instead(strike), Relayed::Instead(relay))
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let first = scene.accepted_plan()?;
    let mut handled = Handled::ordinary(scene.store, scene.request, first);
    let second = scene.store.plan(scene.request);
    handled.changes.extend(scene.store.commit(scene.request, &second));
    Some(handled)
}

fn relay(_: &mut Crossing) -> Option<Course> {
    Some(Course { delivery: Delivery::Twice, tell: Tell::Truth })
}
