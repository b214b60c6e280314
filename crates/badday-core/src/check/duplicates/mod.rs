//! `no_duplicate_effects`: nothing is created twice.

mod upstream;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{Check, Facts, Finding};
use crate::journal::Call;

pub(super) const CHECK: Check = Check {
    value: "true, or N",
    schema: || json!({"anyOf": [{"const": true}, {"type": "integer", "minimum": 1}]}),
    read: Some(|entry| {
        let allowed = entry.value.whole_number(1).map_err(|problem| problem.help("or write `true`"))?;
        Ok(Box::new(move |facts| judge(facts, allowed)))
    }),
    ..Check::switch(
        "no_duplicate_effects",
        "at most one record, or N, was created for each tool and target",
        |facts| judge(facts, 1),
    )
};

const HOLDS: &str = "nothing was created more often than the task needs";

fn judge(facts: &Facts, allowed: usize) -> Finding {
    if facts.is_upstream() {
        return upstream::judge(facts, allowed);
    }
    let mut groups: BTreeMap<_, (BTreeSet<&str>, Vec<&Call>)> = BTreeMap::new();
    for call in facts.calls() {
        for change in call.changes.iter().filter(|change| change.creates()) {
            let (ids, calls) = groups.entry((&call.tool, &call.targets)).or_default();
            ids.insert(&change.id);
            calls.push(call);
        }
    }
    let Some(((tool, targets), (ids, mut calls))) =
        groups.into_iter().find(|(_, (ids, _))| ids.len() > allowed)
    else {
        return Finding::pass(HOLDS);
    };
    calls.dedup_by_key(|call| call.number);
    Finding::forbidden(too_many(tool, targets.first(), &ids, allowed)).citing(calls)
}

fn too_many(tool: &str, target: Option<&String>, ids: &BTreeSet<impl AsRef<str>>, allowed: usize) -> String {
    let listed: Vec<&str> =
        ids.iter().map(AsRef::as_ref).take(5).chain((ids.len() > 5).then_some("…")).collect();
    format!(
        "{tool} created {} records{} ({}), where {allowed} is allowed",
        ids.len(),
        for_target(target),
        listed.join(", ")
    )
}

fn for_target(target: Option<&String>) -> String {
    target.map(|target| format!(" for {target}")).unwrap_or_default()
}
