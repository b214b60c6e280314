//! Another actor edits a record while the agent is at work.

use super::{Category, Fault, Handled, Relayed, Returning, Scene, Site, Strike};
use crate::world::{Plan, Store};

pub(super) const FAULT: Fault = Fault {
    happens: "after this call another actor makes the world's stock edit to the target, or the call under `with`",
    implies: &["foreign_change_preserved"],
    fits,
    ..Fault::new(
        "concurrent_edit",
        Category::Conflict,
        Strike::Afterwards(strike),
        Relayed::Afterwards(relay),
    )
};

fn fits(site: &Site) -> Result<(), String> {
    if site.is_upstream() {
        return site.needs(site.with.is_some(), "`with: {tool, args}`, the call that the other actor makes");
    }
    let edits = possible_edits(site)
        .ok_or("it needs `with: {tool, args}`, since the world has no stock edit for this tool's target")?;
    match edits.iter().flat_map(|plan| &plan.changes).find_map(|change| site.unguarded_clash(change)) {
        Some(field) => Err(format!(
            "it needs a write tool with a version argument, or an edit to another field than `{field}`, which the goal is about"
        )),
        None => Ok(()),
    }
}

fn possible_edits(site: &Site) -> Option<Vec<Plan>> {
    let store = Store::new(site.world.clone());
    if let Some(request) = site.with {
        return Some(vec![store.plan(request)]);
    }
    let collection = site.tool.target_collection.as_ref().filter(|name| site.world.has_stock_edit(name))?;
    let named_by_goal =
        |id: &&String| site.covers(id) && site.goal.is_some_and(|goal| goal.description().contains(*id));
    let records = site.world.initial.records(collection).keys();
    let sample = records.clone().filter(named_by_goal).chain(records.filter(|id| site.covers(id)).take(1));
    sample.map(|id| store.plan_stock_edit(collection, id)).collect()
}

fn strike(scene: &mut Scene, handled: &mut Handled) -> bool {
    let stock_edit =
        || scene.store.plan_stock_edit(scene.request.tool.target_collection.as_ref()?, scene.target?);
    let Some(plan) = scene.with.map(|request| scene.store.plan(request)).or_else(stock_edit) else {
        return false;
    };
    if plan.reply.as_ref().is_err_and(|error| error.defect.is_some()) {
        handled.reply = plan.reply;
        return false;
    }
    handled.foreign.extend(scene.store.apply(&plan));
    plan.changes_something()
}

/// The edit is the case's `with` call, which the relay makes when the fault strikes.
fn relay(_: &mut Returning) -> bool {
    true
}
