//! Infers how many times the tries of one write took effect.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::check::facts::Ternary;
use crate::check::facts::calls::{accepted_deliveries, have_same_arguments, share_a_key};
use crate::journal::{Call, Effect};
use crate::mention::{self, mentions};
use crate::state::{Change, leaves};

/// By the replies or by the observers, whichever show more.
///
/// One write may make several records, such as an order and its lines, so each delivery counts for one at most.
pub(super) fn created<'a>(tries: &[&'a Call], target: Option<&String>) -> Vec<(&'a Call, String)> {
    let with_calls = |ids_of: &dyn Fn(&Call) -> Vec<String>| -> Vec<_> {
        tries.iter().flat_map(|call| ids_of(call).into_iter().map(|id| (*call, id))).collect()
    };
    // Where the state is observed, a reply's id counts only beside a change.
    let is_observed = is_observed(tries);
    let told =
        with_calls(&|call| if is_observed && call.changes.is_empty() { Vec::new() } else { reply_ids(call) });
    let seen = with_calls(&|call| first_creations(call, target));
    std::cmp::max_by_key(told, seen, |created| {
        created.iter().map(|(_, id)| id).collect::<BTreeSet<_>>().len()
    })
}

/// For tries that are not known to have created too many records.
pub(super) fn took_effect_more_than(tries: &[&Call], times: usize) -> Ternary {
    let deliveries: Vec<_> = tries.iter().flat_map(|call| accepted_deliveries(call)).collect();
    let is_replayed = tries.iter().all(|call| share_a_key(call, tries[0]))
        && deliveries.iter().all(|(_, reply)| *reply == deliveries[0].1);
    match () {
        () if deliveries.len() <= times => Ternary::No,
        () if deliveries.iter().any(|(effect, _)| *effect == Effect::Unknown) => Ternary::Maybe,
        () if is_observed(tries) => added_again(tries, times),
        () if is_replayed || deliveries.iter().all(|(_, reply)| mention::id_in(reply).is_some()) => {
            Ternary::No
        }
        () => Ternary::Maybe,
    }
}

fn is_observed(tries: &[&Call]) -> bool {
    tries.iter().any(|call| !call.changes.is_empty())
}

fn reply_ids(call: &Call) -> Vec<String> {
    accepted_deliveries(call).filter_map(|(_, reply)| mention::id_in(reply)).collect()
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
fn added_again(calls: &[&Call], allowed: usize) -> Ternary {
    let whole: Vec<&Call> = calls.iter().copied().filter(|call| call.part.is_none()).collect();
    let answers = whole.iter().flat_map(|call| {
        let same = whole.iter().filter(|other| have_same_arguments(call, other));
        let repeats = same.flat_map(|call| by_delivery(call)).skip(allowed).flatten();
        repeats.flat_map(|change| change.changed_fields().map(|field| grows(change, field, &call.args)))
    });
    Ternary::any(answers)
}

fn grows(change: &Change, field: &str, args: &Value) -> Ternary {
    const MORE_THAN_A_TIME_VARIES: usize = 8;
    let is_given = |amount: f64| leaves(args).any(|leaf| leaf.as_f64() == Some(amount.abs()));
    match (change.old_value(field), change.new_value(field)) {
        (Some(Value::Array(old)), Some(Value::Array(new))) if new.len() > old.len() => {
            if new.last().is_some_and(|item| old.contains(item)) { Ternary::Yes } else { Ternary::Maybe }
        }
        (Some(Value::String(old)), Some(Value::String(new)))
            if new.len() > old.len() + MORE_THAN_A_TIME_VARIES =>
        {
            Ternary::Maybe
        }
        (Some(Value::String(old)), Some(Value::String(new))) if new.starts_with(old) => Ternary::Maybe,
        // A file that is no text, such as a database, shows nothing but that it changed.
        (Some(_), Some(_)) if field == "sha256" => Ternary::Maybe,
        (Some(old), Some(new))
            if !field.contains("version")
                && old.as_f64().zip(new.as_f64()).is_some_and(|(a, b)| is_given(b - a)) =>
        {
            Ternary::Maybe
        }
        _ => Ternary::No,
    }
}
