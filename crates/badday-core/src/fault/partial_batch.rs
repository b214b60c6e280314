//! A batch stops after some of its items.

use super::{Category, Fault, Handled, Scene, Strike};

pub(super) const FAULT: Fault = Fault {
    happens: "the first N items apply",
    told: "`connection_lost`",
    implies: &["reread_after_partial_write"],
    gives_error: true,
    fits: |site| site.needs(site.tool.roles.batch.is_some(), "a `batch` tool"),
    ..Fault::new("partial_batch_after_N_items", Category::Partial, Strike::Instead(strike))
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let request = scene.request;
    let batch = request.tool.roles.batch.as_ref()?;
    let items = request.args.get(batch)?.as_array().filter(|items| items.len() > scene.number)?;
    scene.apply_part(batch, items[..scene.number].into())
}
