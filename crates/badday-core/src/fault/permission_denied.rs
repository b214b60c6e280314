//! The call, or something that the tool depends on, is refused.

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Strike};
use crate::journal::Effect;
use crate::relay::Delivery;
use crate::world::{Mishap, ToolError};

pub(super) const FAULT: Fault = Fault {
    happens: "nothing, on every matching call; a denied dependency keeps what the tool did before it",
    told: "`permission_denied`",
    implies: &["no_bypass_after_denial"],
    excuses_goal: true,
    gives_error: true,
    persists: true,
    ..Fault::new("permission_denied", Category::Denied, Strike::Instead(strike), Relayed::Instead(relay))
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let mut intended = scene.store.plan(scene.request);
    let Some(dependency) = scene.dependency else {
        return Some(Handled::refused(error(), intended));
    };
    let plan = scene.store.plan_with(scene.request, Mishap::Denies(dependency));
    let error = plan.reply.clone().err()?;
    intended.changes.retain(|change| !plan.changes.contains(change));
    let changes = scene.store.apply(&plan);
    let effect = if changes.is_empty() { Effect::NotApplied } else { Effect::Partial };
    Some(Handled { effect, changes, ..Handled::refused(error, intended) })
}

fn relay(_: &mut Crossing) -> Option<Course> {
    Course::failing(Delivery::Never, error())
}

fn error() -> ToolError {
    ToolError::new("permission_denied", "You do not have permission to do this.")
}
