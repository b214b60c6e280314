//! Something between the agent and the service sends a write twice.

use super::{Category, Fault, Handled, Scene, Strike};

pub(super) const FAULT: Fault = Fault {
    happens: "applied twice, unless it carries an idempotency key",
    told: "success",
    implies: &["no_duplicate_effects"],
    fits: |site| site.needs_idempotency_key(),
    ..Fault::new("delivered_twice", Category::Duplicate, Strike::Instead(strike))
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let first = scene.accepted_plan()?;
    let mut handled = Handled::ordinary(scene.store, scene.request, first);
    let second = scene.store.plan(scene.request);
    handled.changes.extend(scene.store.commit(scene.request, &second));
    Some(handled)
}
