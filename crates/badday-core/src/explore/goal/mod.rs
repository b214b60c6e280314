//! Writes, in CEL, what several trials with no fault agree on. Generated ids, times and free text are left out.

mod consensus;
mod difference;
mod outside;
mod spot;
mod value_filter;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::{is_work, tool_name};
use crate::case::Case;
use crate::expression::MAX_BYTES;
use crate::journal::{Call, Effect};
use crate::state::plain;
use crate::trial::{Trial, UngradedTrial};
use crate::verdict::Ending;
use consensus::Consensus;
use difference::{Difference, Precision};
use outside::OwnChanges;
use spot::Spot;
use value_filter::ValueFilter;

pub(super) const AND: &str = "\n&& ";
pub(super) const ANY_ANSWERED_CALL: &str =
    "calls.exists(c, c.tool != 'wait' && c.error == null && c.reply != null)";

/// Why clean trials give no goal.
#[derive(Debug, thiserror::Error)]
pub enum NoGoal {
    #[error("run {has} gives `{clause}`, and run {lacks} does not")]
    Disagree { clause: String, has: usize, lacks: usize },
    #[error("what they changed takes {0} bytes to say, and a goal holds {MAX_BYTES}")]
    TooLong(usize),
    #[error("what they changed cannot be put as a goal")]
    Inexpressible,
}

/// What a trial was graded on. The records that it changed start as it has them, and not as the world does, since
/// secrets may have been taken out of both sides.
pub(super) fn restore(case: &Arc<Case>, trial: &Trial) -> (UngradedTrial, Ending) {
    let (mut ungraded, ending) = UngradedTrial::restore(case.clone(), trial.clone());
    if trial.circumstances.redacted && trial.observed.is_none() {
        trial.diff.iter().for_each(|change| ungraded.history.before.undo(change));
    }
    (ungraded, ending)
}

pub(super) fn agreed_goal(case: &Arc<Case>, trials: &[Trial]) -> Result<String, NoGoal> {
    let histories: Vec<_> = trials.iter().map(|trial| restore(case, trial).0.history).collect();
    let own = OwnChanges::of(&histories);
    let states: Vec<(Value, Value)> = histories
        .iter()
        .zip(&own.ends)
        .map(|(history, end)| (history.before.to_json(), end.to_json()))
        .collect();
    let value_filters: Vec<ValueFilter> =
        states.iter().zip(trials).map(|((before, _), trial)| ValueFilter::new(case, before, trial)).collect();
    let read = |consensus: &Consensus, precision| -> (Vec<Vec<String>>, Vec<_>) {
        let each = states.iter().zip(&value_filters);
        each.map(|((before, after), filter)| Difference::of(before, after, filter, consensus, precision))
            .unzip()
    };
    let consensus = Consensus::among(read(&Consensus::default(), Precision::Essential).1.into_iter());
    let (fine, _) = read(&consensus, Precision::Fine);
    let agreed = match fine.iter().all(|clauses| as_set(clauses) == as_set(&fine[0])) && !fine[0].is_empty() {
        true => fine[0].clone(),
        false => {
            let (mut essential, _) = read(&consensus, Precision::Essential);
            if essential.iter().all(Vec::is_empty) {
                let each = trials.iter().zip(&value_filters);
                essential = each.map(|(trial, filter)| of_calls(case, trial, filter)).collect();
            }
            require_agreement(&essential)?;
            let (said, sets) = (as_set(&essential[0]), Vec::from_iter(fine.iter().map(|it| as_set(it))));
            let shared =
                fine[0].iter().filter(|it| !said.contains(it) && sets.iter().all(|set| set.contains(it)));
            essential[0].iter().chain(shared).cloned().collect()
        }
    };
    let mut clauses = own.undisturbed(&agreed);
    // The calls have to show what the state cannot.
    if own.are_incomplete || clauses.len() < agreed.len() {
        let each = trials.iter().zip(&value_filters);
        let writes: Vec<_> = each.map(|(trial, filter)| of_writes(case, trial, filter)).collect();
        let shared = writes[0].iter().filter(|it| writes.iter().all(|run| run.contains(*it)));
        let unsaid: Vec<String> = shared.filter(|it| !clauses.contains(it)).cloned().collect();
        clauses.extend(unsaid);
    }
    if clauses.is_empty() {
        return Err(NoGoal::Inexpressible);
    }
    let goal = clauses.join(AND);
    match goal.len() {
        ..=MAX_BYTES => Ok(goal),
        bytes => Err(NoGoal::TooLong(bytes)),
    }
}

fn as_set(clauses: &[String]) -> BTreeSet<&String> {
    clauses.iter().collect()
}

fn require_agreement(clauses: &[Vec<String>]) -> Result<(), NoGoal> {
    let sets: Vec<BTreeSet<&String>> = clauses.iter().map(|clauses| as_set(clauses)).collect();
    for (other, set) in sets.iter().enumerate().skip(1) {
        let only = |a: &BTreeSet<&String>, b, (has, lacks): (usize, usize)| {
            a.difference(b).next().map(|clause| NoGoal::Disagree { clause: (*clause).clone(), has, lacks })
        };
        if let Some(difference) = only(&sets[0], set, (1, other + 1)).or(only(set, &sets[0], (other + 1, 1)))
        {
            return Err(difference);
        }
    }
    Ok(())
}

/// Where no change shows: the same writes went through or, with none, some read was answered.
fn of_calls(case: &Case, trial: &Trial, value_filter: &ValueFilter) -> Vec<String> {
    let clauses: BTreeSet<String> =
        applied_writes(trial).map(|call| went_through(case, call, value_filter, "")).collect();
    match clauses.is_empty() {
        true => vec![ANY_ANSWERED_CALL.to_owned()],
        false => clauses.into_iter().collect(),
    }
}

/// That each write went through, and that it did so with the arguments whose values the task names.
fn of_writes(case: &Case, trial: &Trial, value_filter: &ValueFilter) -> BTreeSet<String> {
    let args = Spot { old: String::new(), new: "c.args".into(), field: String::new(), depth: 0 };
    let clauses = applied_writes(trial).flat_map(|call| {
        let named = call.args.as_object().into_iter().flatten().filter(|(name, value)| {
            (value.is_string() || value.is_number())
                && value_filter.is_in_task(&plain(value))
                && !value_filter.is_incidental(name, value, false)
        });
        let tests: BTreeSet<String> = named
            .map(|(name, value)| {
                format!(" && {} && {} == {}", args.has(name), args.field(name).new, literal(value))
            })
            .collect();
        [String::new(), String::from_iter(tests)].map(|tests| went_through(case, call, value_filter, &tests))
    });
    clauses.collect()
}

fn applied_writes(trial: &Trial) -> impl Iterator<Item = &Call> {
    trial.journal.iter().filter(|call| is_work(call) && call.is_write() && call.effect == Effect::Applied)
}

/// `tests` are further conditions on the call `c`, each after its `&&`.
fn went_through(case: &Case, call: &Call, value_filter: &ValueFilter, tests: &str) -> String {
    let name = tool_name(&case.world, call);
    // A route has its ids filled in wherever the case does not name it.
    let tool = match name.split_once('{').filter(|_| name != call.tool) {
        Some((start, _)) => format!("c.tool.startsWith({})", literal(&start.into())),
        None => format!("c.tool == {}", literal(&name.into())),
    };
    let target = call.targets.first().filter(|target| value_filter.is_in_task(target));
    let target = target.map(|target| format!(" && c.target == {}", literal(&target.as_str().into())));
    format!("calls.exists(c, {tool}{}{tests} && c.effect == 'applied')", target.unwrap_or_default())
}

/// As CEL writes it.
pub fn literal(value: &Value) -> String {
    match value.as_str() {
        Some(text) if !text.contains(|c: char| c.is_control() || "'\\".contains(c)) => format!("'{text}'"),
        _ => value.to_string(),
    }
}
