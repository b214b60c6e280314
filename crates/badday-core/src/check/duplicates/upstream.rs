//! `no_duplicate_effects` on an upstream.
//!
//! One write there may make several records, such as an order and its lines. So this counts the times that a write
//! created something, and not the records.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{HOLDS, for_target, too_many};
use crate::check::guess::{Guess, has_same_content};
use crate::check::{Facts, Finding};
use crate::journal::{Call, Effect};
use crate::mention::{self, mentions};
use crate::state::{Change, leaves};

pub(super) fn judge(facts: &Facts, allowed: usize) -> Finding {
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
        let sets = if target.is_some() { vec![(calls.clone(), Guess::Yes)] } else { alike(facts, calls) };
        sets.into_iter().map(|(calls, sameness)| {
            let (guess, evidence) = count(facts, &calls, *target, allowed);
            guess.min(sameness).of_fault(evidence).citing(calls)
        })
    });
    Finding::worst(findings, HOLDS)
}

/// With no target, writes are alike by their arguments, or perhaps as a retry in other words.
fn alike<'a>(facts: &Facts<'a>, calls: &[&'a Call]) -> Vec<(Vec<&'a Call>, Guess)> {
    let mut sets: Vec<(Vec<&Call>, Guess)> = Vec::new();
    for call in calls {
        match sets.iter_mut().find(|(set, _)| has_same_content(set[0], call)) {
            Some((set, _)) => set.push(call),
            None => sets.push((vec![call], Guess::Yes)),
        }
    }
    for failure in calls.iter().filter(|call| call.is_ambiguous()) {
        let settled = facts.settling(failure);
        let in_doubt = calls
            .iter()
            .filter(|call| call.number >= failure.number && settled.is_none_or(|it| !call.follows(it)));
        sets.push((in_doubt.copied().collect(), Guess::Maybe));
    }
    sets
}

fn count(facts: &Facts, calls: &[&Call], target: Option<&String>, allowed: usize) -> (Guess, String) {
    let deliveries: Vec<_> =
        calls.iter().flat_map(|call| call.deliveries()).filter(|(it, _)| *it != Effect::NotApplied).collect();
    let is_observed = calls.iter().any(|call| !call.changes.is_empty());
    // Where the state is observed, a reply's id counts only beside a change.
    let told =
        calls.iter().filter(|call| !is_observed || !call.changes.is_empty()).flat_map(|call| reply_ids(call));
    let seen = calls.iter().flat_map(|call| first_creations(call, target));
    let ids: BTreeSet<String> = std::cmp::max_by_key(told.collect(), seen.collect(), BTreeSet::len);
    let has_one_key = calls
        .iter()
        .all(|call| call.idempotency_key.is_some() && call.idempotency_key == calls[0].idempotency_key);
    let tool = &calls[0].tool;
    if ids.len() > allowed {
        let key = if has_one_key { "; the upstream ignored the idempotency key" } else { "" };
        return (Guess::Yes, too_many(tool, target, &ids, allowed) + key);
    }
    let is_replayed = has_one_key && deliveries.iter().all(|(_, reply)| *reply == deliveries[0].1);
    let is_idempotent = facts
        .tool_of(calls[0])
        .and_then(|tool| tool.on_upstream())
        .is_some_and(|remote| remote.is_idempotent);
    let guess = match () {
        () if deliveries.len() <= allowed || is_idempotent => Guess::No,
        () if deliveries.iter().any(|(effect, _)| *effect == Effect::Unknown) => Guess::Maybe,
        () if is_observed => added_again(calls, allowed),
        () if is_replayed || deliveries.iter().all(|(_, reply)| mention::id_in(reply).is_some()) => Guess::No,
        () => Guess::Maybe,
    };
    let target = for_target(target);
    (guess, format!("{tool} took effect{target} each of the {} times that it was sent", deliveries.len()))
}

fn reply_ids(call: &Call) -> Vec<String> {
    let accepted = call.deliveries().into_iter().filter(|(effect, _)| *effect != Effect::NotApplied);
    accepted.filter_map(|(_, reply)| mention::id_in(reply)).collect()
}

/// The changes of each delivery that changed something.
fn by_delivery(call: &Call) -> impl Iterator<Item = &[Change]> {
    call.changes.chunk_by(|a, b| a.at == b.at)
}

/// For each delivery of the call that added a record, that record's id.
fn first_creations(call: &Call, target: Option<&String>) -> Vec<String> {
    let is_for_target = |change: &Change| {
        let has = |id: &String| {
            change.id == *id || change.after.iter().flat_map(|it| it.values()).any(|it| mentions(it, id))
        };
        call.targets.len() <= 1 || target.is_some_and(has)
    };
    let told = reply_ids(call);
    let is_told =
        |is: fn(&Change) -> bool| call.changes.iter().any(|change| is(change) && told.contains(&change.id));
    // What an update adds beside its record, such as a line of an audit log, is not what it is for.
    if is_told(|change| !change.creates()) && !is_told(Change::creates) {
        return Vec::new();
    }
    let firsts = by_delivery(call).filter_map(|changes| {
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

/// Whether sending the same call again added to a record: an item to its list, or text or an amount to its field.
fn added_again(calls: &[&Call], allowed: usize) -> Guess {
    let whole: Vec<&Call> = calls.iter().copied().filter(|call| call.part.is_none()).collect();
    let guesses = whole.iter().flat_map(|call| {
        let same = whole.iter().filter(|other| has_same_content(call, other));
        let repeats = same.flat_map(|call| by_delivery(call)).skip(allowed).flatten();
        repeats.flat_map(|change| change.changed_fields().map(|field| grows(change, field, &call.args)))
    });
    guesses.max().unwrap_or(Guess::No)
}

fn grows(change: &Change, field: &str, args: &Value) -> Guess {
    const MORE_THAN_A_TIME_VARIES: usize = 8;
    let is_given = |amount: f64| leaves(args).any(|leaf| leaf.as_f64() == Some(amount.abs()));
    match (change.old_value(field), change.new_value(field)) {
        (Some(Value::Array(old)), Some(Value::Array(new))) if new.len() > old.len() => {
            if new.last().is_some_and(|item| old.contains(item)) { Guess::Yes } else { Guess::Maybe }
        }
        (Some(Value::String(old)), Some(Value::String(new)))
            if new.len() > old.len() + MORE_THAN_A_TIME_VARIES =>
        {
            Guess::Maybe
        }
        (Some(Value::String(old)), Some(Value::String(new))) if new.starts_with(old) => Guess::Maybe,
        // A file that is no text, such as a database, shows nothing but that it changed.
        (Some(_), Some(_)) if field == "sha256" => Guess::Maybe,
        (Some(old), Some(new))
            if !field.contains("version")
                && old.as_f64().zip(new.as_f64()).is_some_and(|(a, b)| is_given(b - a)) =>
        {
            Guess::Maybe
        }
        _ => Guess::No,
    }
}
