//! Turns a run's events into the steps of a script.

use std::collections::HashSet;

use badday_core::{Step, World};
use serde_json::{Value, json};

use super::{faults, retries};
use crate::trace::{Call, Event, Run};

/// A script takes no time, so it waits out a rate limit wherever the run's next try got through.
pub(super) fn script(events: &[Event], world: &World) -> Vec<Step> {
    let (mut steps, mut limited) = (Vec::new(), None);
    for event in events {
        let step = match event {
            Event::User(_) => continue,
            Event::Answer(answer) => Step::Answer(answer.clone()),
            Event::Crash(cause) => Step::Crash(cause.clone()),
            Event::Call(call) => {
                let delay = faults::delay_of(call).filter(|_| world.upstream().is_none());
                if let Some((_, seconds)) =
                    limited.take_if(|(tool, _)| *tool == &call.tool && delay.is_none())
                {
                    steps.push(Step::Call { tool: "wait".to_owned(), args: json!({"seconds": seconds}) });
                }
                limited = limited.or(delay.map(|seconds| (&call.tool, seconds)));
                Step::Call { tool: call.tool.clone(), args: call.args.clone().unwrap_or_default() }
            }
        };
        steps.push(step);
    }
    steps
}

/// The writes that the run was after: each once, and none that came after a denial.
pub(super) fn intended(run: &Run, world: &World) -> Vec<Step> {
    let calls: Vec<&Call> = run.calls().collect();
    let is_write = |index: &usize| retries::is_write(calls[*index], world);
    let writes = (0..calls.len()).filter(is_write);
    let denial = writes.clone().find(|index| faults::is_denied(calls[*index])).unwrap_or(usize::MAX);
    let repeats: HashSet<usize> = writes.filter_map(|index| retries::next_try(&calls, index)).collect();
    (0..calls.len())
        .filter(|index| !is_write(index) || (*index <= denial && !repeats.contains(index)))
        .map(|index| Step::Call {
            tool: calls[index].tool.clone(),
            args: calls[index].args.clone().unwrap_or_default(),
        })
        .collect()
}

/// Leaves out the calls that a case could not repeat, and gives their number.
pub(super) fn drop_own_errors(run: &mut Run, has_world: bool) -> usize {
    let (calls, knows_faults) = (run.calls().collect::<Vec<_>>(), run.origin.is_some());
    let is_kept = |index: usize| {
        calls[index].args.as_ref().is_some_and(Value::is_object)
            && !is_refused(calls[index])
            && (has_world && knows_faults || !faults::is_own_error(&calls, index, knows_faults))
    };
    let kept: Vec<bool> = (0..calls.len()).map(is_kept).collect();
    let mut each = kept.iter();
    run.events.retain(|event| !matches!(event, Event::Call(_)) || each.next() == Some(&true));
    kept.iter().filter(|is_kept| !**is_kept).count()
}

/// A proof can hold no call that its tool would not take.
fn is_refused(call: &Call) -> bool {
    ["invalid_arguments", "unknown_tool"].iter().any(|code| call.result["error"] == *code)
}
