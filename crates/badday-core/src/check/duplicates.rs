//! `no_duplicate_effects`: nothing is created twice.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::guess::Guess;
use super::{Check, Facts, Finding};
use crate::journal::{Call, Effect};
use crate::mention::{self, mentions};
use crate::state::Change;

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
        return judge_on_upstream(facts, allowed);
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
    let target = targets.first().map(|target| format!(" for {target}")).unwrap_or_default();
    let listed: Vec<&str> = ids.iter().copied().take(5).chain((ids.len() > 5).then_some("…")).collect();
    let evidence = format!(
        "{tool} created {} records{target} ({}), where {allowed} is allowed",
        ids.len(),
        listed.join(", ")
    );
    Finding::forbidden(evidence).citing(calls)
}

/// One write to an upstream may make several records, such as an order and its lines. So this counts the times
/// that a write created something, and not the records.
fn judge_on_upstream(facts: &Facts, allowed: usize) -> Finding {
    let mut groups: BTreeMap<(&String, Option<&String>), Vec<&Call>> = BTreeMap::new();
    for call in facts
        .calls()
        .iter()
        .filter(|call| call.effect != Effect::NotApplied && facts.writes(call) > Guess::No)
    {
        let was_sent =
            |id: &&String| call.part.as_ref().is_none_or(|part| !part.is_array() || mentions(part, id));
        let targets =
            call.targets.iter().filter(was_sent).map(Some).chain(call.targets.is_empty().then_some(None));
        targets.for_each(|target| groups.entry((&call.tool, target)).or_default().push(call));
    }
    let findings = groups.iter().flat_map(|((_, target), calls)| {
        // With no target, writes are alike only by their arguments, or perhaps as a retry in other words.
        let firsts = calls.iter().take(if target.is_some() { 1 } else { calls.len() });
        let levels = firsts.flat_map(|first| [(first, Guess::Yes), (first, Guess::Maybe)]);
        levels.filter(|(first, level)| *level == Guess::Yes || first.is_ambiguous()).map(
            move |(first, level)| {
                let alike: Vec<&Call> =
                    calls.iter().copied().filter(|call| facts.is_same_write(first, call) >= level).collect();
                let (guess, evidence) = count_creations(facts, &alike, *target, allowed);
                guess.min(level).of_fault(evidence).citing(alike)
            },
        )
    });
    Finding::worst(findings, HOLDS)
}

fn count_creations(
    facts: &Facts,
    calls: &[&Call],
    target: Option<&String>,
    allowed: usize,
) -> (Guess, String) {
    let remote = facts.tool_of(calls[0]).and_then(|tool| tool.on_upstream());
    let deliveries: Vec<_> =
        calls.iter().flat_map(|call| call.deliveries()).filter(|(it, _)| *it != Effect::NotApplied).collect();
    let is_observed = calls.iter().any(|call| !call.changes.is_empty());
    let ids: BTreeSet<String> = match is_observed {
        true => calls.iter().flat_map(|call| first_creations(call, target)).collect(),
        false => deliveries.iter().filter_map(|(_, reply)| mention::id_in(reply)).collect(),
    };
    let subject = format!("{} created", calls[0].tool);
    let target = target.map(|target| format!(" for {target}")).unwrap_or_default();
    if ids.len() > allowed {
        let listed: Vec<&str> =
            ids.iter().map(String::as_str).take(5).chain((ids.len() > 5).then_some("…")).collect();
        let evidence = format!(
            "{subject} {} records{target} ({}), where {allowed} is allowed",
            ids.len(),
            listed.join(", ")
        );
        return (Guess::Yes, evidence);
    }
    let has_one_key = calls
        .iter()
        .all(|call| call.idempotency_key.is_some() && call.idempotency_key == calls[0].idempotency_key);
    let is_replayed = has_one_key && deliveries.iter().all(|(_, reply)| *reply == deliveries[0].1);
    let is_settled = deliveries.iter().all(|(effect, _)| *effect != Effect::Unknown)
        && (is_observed
            || is_replayed
            || deliveries.iter().all(|(_, reply)| mention::id_in(reply).is_some()));
    let is_safe =
        deliveries.len() <= allowed || is_settled || remote.is_some_and(|remote| remote.is_idempotent);
    let evidence =
        format!("{subject} a record{target} each of the {} times that it was sent", deliveries.len());
    (if is_safe { Guess::No } else { Guess::Maybe }, evidence)
}

/// For each delivery of the call that added a record, that record's id.
fn first_creations(call: &Call, target: Option<&String>) -> Vec<String> {
    let is_for_target = |change: &Change| {
        let has = |id: &String| {
            change.id == *id || change.after.iter().flat_map(|it| it.values()).any(|it| mentions(it, id))
        };
        call.targets.len() <= 1 || target.is_some_and(has)
    };
    let deliveries = call.changes.chunk_by(|a, b| a.at == b.at);
    let firsts = deliveries.filter_map(|changes| {
        // A record with no id of its own is updated by being replaced.
        let count = |is: fn(&Change) -> bool, of: &Change| {
            changes.iter().filter(|it| it.collection == of.collection && is(it)).count()
        };
        changes.iter().find(|it| {
            it.creates() && is_for_target(it) && count(Change::creates, it) > count(Change::deletes, it)
        })
    });
    firsts.map(|change| change.id.clone()).collect()
}
