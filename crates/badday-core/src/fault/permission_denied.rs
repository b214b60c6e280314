//! The call, or something that the tool depends on, is refused.

use super::{Action, BeforeCall, Category, Delivery, Fault, Handling};
use crate::backend::Variant;
use crate::world::ToolError;

pub(crate) const FAULT: Fault = Fault {
    explanation: "The service refused this for lack of permission.",
    happens: "nothing, on every matching call; a denied dependency keeps what the tool did before it",
    told: "`permission_denied`",
    implies: &["no_bypass_after_denial"],
    excuses_goal: true,
    gives_error: true,
    persists: true,
    ..Fault::new("permission_denied", Category::Denied, Action::Before(before))
};

fn before(call: &mut BeforeCall) -> Option<Handling> {
    let delivery = match call.dependency {
        Some(name) => Delivery::Once(Variant::WithoutDependency(name.to_owned())),
        None => Delivery::Never,
    };
    Handling::rejection(
        delivery,
        ToolError::new("permission_denied", "You do not have permission to do this."),
    )
}
