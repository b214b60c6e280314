//! Tools against faults.

use badday_core::{Category, FAULTS, Kind, Search};
use badday_record::exploration::{Cell, Fate, Map, Tool};

use super::bench::Probe;

/// A read changes nothing, so it has only one way to time out.
const SAME_ON_A_READ: (&str, &str) = ("timeout_before_accept", "timeout_after_accept");

pub(super) fn draw(probes: &[&Probe], search: &Search) -> Map {
    let (world, scope) = (&search.base.case.world, &search.scope);
    let faults = FAULTS.iter().filter(|fault| scope.at_model || fault.category != Category::Model);
    let struck = probes.iter().flat_map(|probe| &probe.point.faults).map(|fault| fault.tool.clone());
    let called: Vec<String> = search.tools_called().chain(struck).collect();
    let declared = world.tools.iter().filter(|tool| tool.kind != Kind::Wait).map(|tool| &tool.name);
    let mut tools: Vec<Tool> = Vec::new();
    for name in called.iter().chain(declared) {
        if tools.iter().any(|tool| tool.name == *name) {
            continue;
        }
        let (reached, fitting) = (called.contains(name), search.fitting(name));
        let is_read = world.tool(name).map_or(name.starts_with("GET "), |tool| tool.kind != Kind::Write);
        let cells = faults.clone().map(|fault| {
            let tried_as =
                if is_read && fault.name == SAME_ON_A_READ.0 { SAME_ON_A_READ.1 } else { fault.name };
            let is_here = |probe: &&Probe| {
                probe.point.faults.last().is_some_and(|last| {
                    last.tool == *name && last.definition().is_some_and(|it| it.name == tried_as)
                })
            };
            let is_left_out =
                !scope.has(name, tried_as) || (fault.name.starts_with("slow") && !scope.has_time);
            match probes.iter().copied().filter(is_here).rev().max_by_key(|probe| probe.fate()) {
                Some(probe) => Cell {
                    fate: probe.fate(),
                    case: probe.trials.first().map(|_| probe.point.case.name.clone()),
                },
                None if !fitting.contains(&fault.name) && fault.category != Category::Model => {
                    Cell { fate: Fate::DoesNotApply, case: None }
                }
                None if !reached => Cell { fate: Fate::NotReached, case: None },
                None => {
                    Cell { fate: if is_left_out { Fate::NotTried } else { Fate::DoesNotApply }, case: None }
                }
            }
        });
        tools.push(Tool { name: name.clone(), reached, cells: cells.collect() });
    }
    Map { faults: faults.map(|fault| fault.name.to_owned()).collect(), tools }
}
