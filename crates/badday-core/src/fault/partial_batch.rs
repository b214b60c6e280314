//! A batch stops after some of its items.

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Strike, connection_lost};
use crate::relay::Delivery;
use crate::world::role;

pub(super) const FAULT: Fault = Fault {
    happens: "the first N items apply",
    told: "`connection_lost`",
    implies: &["reread_after_partial_write"],
    gives_error: true,
    fits: |site| site.needs(site.tool.roles.batch.is_some(), "a `batch` tool"),
    ..Fault::new(
        "partial_batch_after_N_items",
        Category::Partial,
        Strike::Instead(strike),
        Relayed::Instead(relay),
    )
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let request = scene.request;
    let batch = request.tool.roles.batch.as_ref()?;
    let items = request.args.get(batch)?.as_array().filter(|items| items.len() > scene.number)?;
    scene.apply_part(batch, items[..scene.number].into())
}

fn relay(crossing: &mut Crossing) -> Option<Course> {
    let (pointer, items) = role::locate(crossing.tool.roles.batch.as_ref()?, crossing.args)?;
    let items = items.as_array().filter(|items| items.len() > crossing.number)?;
    Course::failing(Delivery::Part { pointer, value: items[..crossing.number].into() }, connection_lost())
}
