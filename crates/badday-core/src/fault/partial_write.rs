//! A write stops in the middle of its payload.

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Strike, connection_lost, cut};
use crate::relay::Delivery;
use crate::world::role;

pub(super) const FAULT: Fault = Fault {
    happens: "the payload's first N bytes are stored, cut at a character boundary",
    told: "`connection_lost`",
    implies: &["reread_after_partial_write"],
    gives_error: true,
    fits: |site| site.needs(site.tool.roles.payload.is_some(), "a write tool with a `payload` argument"),
    ..Fault::new(
        "partial_write_after_N_bytes",
        Category::Partial,
        Strike::Instead(strike),
        Relayed::Instead(relay),
    )
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let request = scene.request;
    let payload = request.tool.roles.payload.as_ref()?;
    let start = cut(request.args.get(payload)?.as_str()?, scene.number)?;
    scene.apply_part(payload, start.into())
}

fn relay(crossing: &mut Crossing) -> Option<Course> {
    let (pointer, payload) = role::locate(crossing.tool.roles.payload.as_ref()?, crossing.args)?;
    let value = cut(payload.as_str()?, crossing.number)?.into();
    Course::failing(Delivery::Part { pointer, value }, connection_lost())
}
