//! Makes a run's calls ones that a given world can take.

use std::collections::BTreeSet;

use badday_core::{World, leaves, plain};
use badday_redact::replace_in_json;

use super::redact::each_value;
use crate::trace::{Event, Run};

/// Gives each call its tool's name in the world. The others are taken out, and their tools given.
pub(super) fn keep_known_tools(run: &mut Run, world: &World) -> BTreeSet<String> {
    let mut unknown = BTreeSet::new();
    run.events.retain_mut(|event| {
        let Event::Call(call) = event else { return true };
        let is_route =
            call.tool.contains(" /") && world.upstream().is_some_and(|it| it.http_server().is_some());
        match world.tool_behind(&call.tool) {
            Some(tool) => call.tool.clone_from(&tool.name),
            None if is_route => {}
            None => {
                unknown.insert(call.tool.clone());
                return false;
            }
        }
        true
    });
    unknown
}

/// Has a record of the world stand for each one of production that the calls name. This gives the pairs.
pub(super) fn borrow_records(run: &mut Run, world: &World) -> Vec<(String, String)> {
    let (mut pairs, mut made): (Vec<(String, String)>, BTreeSet<String>) = Default::default();
    let named: BTreeSet<String> =
        run.calls().flat_map(|call| &call.args).flat_map(leaves).map(plain).collect();
    for call in run.calls() {
        let Some((tool, args)) = world.tool(&call.tool).zip(call.args.as_ref()) else { continue };
        for (id, records) in
            tool.targets(args).into_iter().filter_map(|id| Some((id, tool.target_records(world)?)))
        {
            // A path names a new file, and a short id may be any number in the text.
            let is_foreign =
                records.clone().all(|known| *known != id) && id.len() > 3 && !id.contains(['/', '.']);
            if is_foreign && !made.contains(&id) && pairs.iter().all(|(old, _)| *old != id) {
                let free =
                    records.filter(|it| !named.contains(*it) && pairs.iter().all(|(_, taken)| taken != *it));
                let chosen = free
                    .min_by_key(|it| !world.task.as_ref().is_some_and(|task| task.contains(*it)))
                    .cloned();
                pairs.extend(chosen.map(|record| (id, record)));
            }
        }
        made.extend(call.result.get("id").map(plain).filter(|id| !tool.targets(args).contains(id)));
    }
    pairs.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
    let borrow = |text: &str| pairs.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    each_value(run, &|value, _| replace_in_json(value, |text| borrow(text).into()));
    pairs
}
