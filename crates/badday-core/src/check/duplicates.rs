//! `no_duplicate_effects`: nothing is created twice.
//!
//! - Fails: `create_refund` is applied and times out, and the agent's retry makes a second refund of that charge.
//! - Passes: both tries carry the same idempotency key, so there is one refund.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::facts::calls::{accepted_deliveries, share_a_key, was_delivered_for};
use super::facts::{Effects, Ternary};
use super::{Check, Facts, Finding};
use crate::journal::{Call, Effect};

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

/// Calls with one tool and target, and whether they are all tries of the same write.
type Tries<'a> = (Vec<&'a Call>, Ternary);

fn judge(facts: &Facts, allowed: usize) -> Finding {
    let effects = &*facts.effects();
    let took_effect = |call: &&Call| call.effect != Effect::NotApplied && effects.writes(call).is_possible();
    let mut groups: BTreeMap<(&String, Option<&String>), Vec<&Call>> = BTreeMap::new();
    for call in facts.calls().iter().filter(took_effect) {
        let delivered = call.targets.iter().filter(|target| was_delivered_for(call, target));
        for target in delivered.map(Some).chain(call.targets.is_empty().then_some(None)) {
            groups.entry((&call.tool, target)).or_default().push(call);
        }
    }
    let duplicates = groups.into_iter().flat_map(|((_, target), calls)| {
        let writes = split_into_writes(facts, effects, &calls).into_iter();
        writes.filter_map(move |tries| judge_tries(effects, tries, target, allowed))
    });
    Finding::worst(duplicates, "nothing was created more often than the task needs")
}

/// The calls that surely are one write, and then each ambiguous failure with the calls that may be its retries.
fn split_into_writes<'a>(facts: &Facts<'a>, effects: &dyn Effects<'a>, calls: &[&'a Call]) -> Vec<Tries<'a>> {
    let mut writes: Vec<Tries> = Vec::new();
    for call in calls {
        match writes.iter_mut().find(|(tries, _)| effects.is_same_write(tries[0], call) == Ternary::Yes) {
            Some((tries, _)) => tries.push(call),
            None => writes.push((vec![call], Ternary::Yes)),
        }
    }
    if writes.len() > 1 {
        for (at, failure) in calls.iter().enumerate().filter(|(_, call)| call.is_ambiguous()) {
            // Once the agent knows the outcome, a call with other arguments is other work.
            let told = facts.first_to_tell_outcome(effects, failure);
            let tries =
                calls[at..].iter().copied().filter(|call| told.is_none_or(|told| !call.follows(told)));
            writes.push((tries.collect(), Ternary::Maybe));
        }
    }
    writes
}

fn judge_tries<'a>(
    effects: &dyn Effects<'a>,
    (tries, is_one_write): Tries<'a>,
    target: Option<&String>,
    allowed: usize,
) -> Option<Finding> {
    let (mut creators, ids): (Vec<&Call>, BTreeSet<String>) =
        effects.created(&tries, target).into_iter().unzip();
    let (tool, for_target) = (&tries[0].tool, target.map(|it| format!(" for {it}")).unwrap_or_default());
    if ids.len() <= allowed {
        let evidence = || {
            let times = tries.iter().flat_map(|call| accepted_deliveries(call)).count();
            format!("{tool} took effect{for_target} each of the {times} times that it was sent")
        };
        let is_repeated = is_one_write.and(effects.has_uncounted_repeats(&tries, allowed));
        return Some(Finding::forbidden_if(is_repeated, evidence)?.citing(tries));
    }
    let evidence = || {
        let listed: Vec<&str> =
            ids.iter().map(String::as_str).take(5).chain((ids.len() > 5).then_some("…")).collect();
        // A write that broke off does not use up its key.
        let has_one_key =
            tries.iter().all(|call| share_a_key(call, tries[0]) && call.effect != Effect::Partial);
        format!(
            "{tool} created {} records{for_target} ({}), where {allowed} is allowed{}",
            ids.len(),
            listed.join(", "),
            if has_one_key { "; the upstream ignored the idempotency key" } else { "" }
        )
    };
    creators.dedup_by_key(|call| call.number);
    Some(Finding::forbidden_if(is_one_write, evidence)?.citing(creators))
}
