//! Writes, in CEL, what several trials with no fault agree on. Generated ids, times and free text are left out.

mod difference;
mod value_filter;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::{is_work, tool_name};
use crate::case::Case;
use crate::expression::MAX_BYTES;
use crate::journal::Effect;
use crate::trial::{Trial, UngradedTrial};
use difference::{Consensus, Difference};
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

pub(super) fn agreed_goal(case: &Arc<Case>, trials: &[Trial]) -> Result<String, NoGoal> {
    let runs: Vec<(Value, Value, &Trial)> = trials
        .iter()
        .map(|trial| {
            let (ungraded, _) = UngradedTrial::restore(case.clone(), trial.clone());
            (ungraded.history.before.to_json(), ungraded.history.after.to_json(), trial)
        })
        .collect();
    let value_filters: Vec<ValueFilter> =
        runs.iter().map(|(before, _, trial)| ValueFilter::new(case, before, trial)).collect();
    let read = |consensus: &Consensus| -> Vec<_> {
        let each = runs.iter().zip(&value_filters);
        each.map(|((before, after, _), value_filter)| Difference::of(before, after, value_filter, consensus))
            .collect()
    };
    let consensus = Consensus::among(read(&Consensus::default()).into_iter().map(|(_, details)| details));
    let mut clauses: Vec<Vec<String>> = read(&consensus).into_iter().map(|(clauses, _)| clauses).collect();
    if clauses.iter().all(Vec::is_empty) {
        clauses = runs
            .iter()
            .zip(&value_filters)
            .map(|((.., trial), value_filter)| of_calls(case, trial, value_filter))
            .collect();
    }
    let sets: Vec<BTreeSet<&String>> = clauses.iter().map(|clauses| clauses.iter().collect()).collect();
    for (other, set) in sets.iter().enumerate().skip(1) {
        let only = |a: &BTreeSet<&String>, b, (has, lacks): (usize, usize)| {
            a.difference(b).next().map(|clause| NoGoal::Disagree { clause: (*clause).clone(), has, lacks })
        };
        if let Some(difference) = only(&sets[0], set, (1, other + 1)).or(only(set, &sets[0], (other + 1, 1)))
        {
            return Err(difference);
        }
    }
    let goal = clauses[0].join(AND);
    match goal.len() {
        ..=MAX_BYTES => Ok(goal),
        bytes => Err(NoGoal::TooLong(bytes)),
    }
}

/// Where no change shows: the same writes went through or, with none, some read was answered.
fn of_calls(case: &Case, trial: &Trial, value_filter: &ValueFilter) -> Vec<String> {
    let writes = trial
        .journal
        .iter()
        .filter(|call| is_work(call) && call.is_write() && call.effect == Effect::Applied);
    let clauses = writes.map(|call| {
        let name = tool_name(&case.world, call);
        // A route has its ids filled in wherever the case does not name it.
        let tool = match name.split_once('{').filter(|_| name != call.tool) {
            Some((start, _)) => format!("c.tool.startsWith({})", literal(&start.into())),
            None => format!("c.tool == {}", literal(&name.into())),
        };
        let target = call.targets.first().filter(|target| value_filter.is_in_task(target));
        let target = target.map(|target| format!(" && c.target == {}", literal(&target.as_str().into())));
        format!("calls.exists(c, {tool}{} && c.effect == 'applied')", target.unwrap_or_default())
    });
    let clauses: BTreeSet<String> = clauses.collect();
    match clauses.is_empty() {
        true => vec![ANY_ANSWERED_CALL.to_owned()],
        false => clauses.into_iter().collect(),
    }
}

/// As CEL writes it.
pub fn literal(value: &Value) -> String {
    match value.as_str() {
        Some(text) if !text.contains(|c: char| c.is_control() || "'\\".contains(c)) => format!("'{text}'"),
        _ => value.to_string(),
    }
}
