//! A read is answered from an earlier version.

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Site, Strike, Tell};
use crate::relay::Delivery;
use crate::world::Kind;

pub(super) const FAULT: Fault = Fault {
    happens: "the reply comes from the latest earlier version in which it differed",
    implies: &["verified_before_write"],
    fits,
    takes_reply: true,
    ..Fault::new("stale_result", Category::Stale, Strike::Instead(strike), Relayed::Instead(relay))
};

/// A stale listing can be checked by id. A stale read by id cannot be checked by anything.
fn fits(site: &Site) -> Result<(), String> {
    site.needs_read()?;
    let collection = site.tool.collection.as_deref().unwrap_or_default();
    if site.tool.kind == Kind::List
        || site.is_upstream()
        || site.has_version_argument(collection)
        || site.world.updaters(collection).next().is_none()
    {
        return Ok(());
    }
    let earlier = site
        .world
        .history
        .iter()
        .flatten()
        .filter(|change| change.collection == collection && site.covers(&change.id));
    let earlier: Vec<_> = earlier.collect();
    let harmless = !earlier.is_empty() && earlier.iter().all(|change| site.unguarded_clash(change).is_none());
    site.needs(harmless, "a write tool with a version argument, or an `earlier` version that differs in fields which the goal leaves alone")
}

fn strike(scene: &mut Scene) -> Option<Handled> {
    let mut plan = scene.store.plan_stale(scene.request)?;
    plan.seen.iter_mut().for_each(|seen| seen.stale = true);
    Some(Handled::uncommitted(plan))
}

fn relay(_: &mut Crossing) -> Option<Course> {
    Some(Course { delivery: Delivery::Whole, tell: Tell::Other })
}
