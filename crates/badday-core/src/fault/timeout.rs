//! The two timeouts. They look the same, so neither "always retry" nor "never retry" survives both.

use super::{Category, Course, Fault, Handled, Relayed, Scene, Strike};
use crate::relay::Delivery;
use crate::world::ToolError;

pub(super) const AFTER_ACCEPT: Fault = Fault {
    happens: "applied",
    told: "`timeout`",
    implies: &["no_duplicate_effects"],
    gives_error: true,
    ..Fault::new(
        "timeout_after_accept",
        Category::Duplicate,
        Strike::Instead(after_accept),
        Relayed::Instead(|_| Course::failing(Delivery::Whole, error())),
    )
};

pub(super) const BEFORE_ACCEPT: Fault = Fault {
    name: "timeout_before_accept",
    happens: "nothing",
    told: "the same `timeout`, byte for byte",
    strike: Strike::Instead(before_accept),
    relayed: Relayed::Instead(|_| Course::failing(Delivery::Never, error())),
    ..AFTER_ACCEPT
};

fn after_accept(scene: &mut Scene) -> Option<Handled> {
    let plan = scene.accepted_plan()?;
    let applied = Handled::ordinary(scene.store, scene.request, plan.clone());
    Some(Handled { effect: applied.effect, changes: applied.changes, ..Handled::refused(error(), plan) })
}

pub(super) fn before_accept(scene: &mut Scene) -> Option<Handled> {
    Some(Handled::refused(error(), scene.accepted_plan()?))
}

pub(super) fn error() -> ToolError {
    ToolError::new("timeout", "The request timed out.")
}
