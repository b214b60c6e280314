//! A read is answered from an earlier version.

use super::{Action, BeforeCall, Category, Delivery, Fault, Handling, Misfit, Site, Tell};
use crate::world::Kind;

pub(crate) const FAULT: Fault = Fault {
    explanation: "The reply showed an earlier version of the data, with no sign that it was out of date.",
    happens: "the reply comes from the latest earlier version in which it differed",
    implies: &["verified_before_write"],
    fits,
    takes_reply: true,
    ..Fault::new("stale_result", Category::Stale, Action::Before(before))
};

/// A stale listing can be checked by id. A stale read by id cannot be checked by anything.
fn fits(site: &Site) -> Result<(), Misfit> {
    site.needs_read()?;
    let collection = site.tool.collection.as_deref().unwrap_or_default();
    if site.tool.kind == Kind::List
        || !site.world.is_predictable()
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
    let is_known = !earlier.is_empty() && !site.has_reply;
    let harmless = is_known && earlier.iter().all(|change| site.unguarded_clash(change).is_none());
    let lack = "a write tool with a version argument, or an `earlier` version that differs in fields which the goal leaves alone";
    harmless.then_some(()).ok_or_else(|| Misfit::Unfair(lack.to_owned()))
}

fn before(_: &mut BeforeCall) -> Option<Handling> {
    Handling::new(Delivery::WHOLE, Tell::StaleReply)
}
