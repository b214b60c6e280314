//! `called`, `never_called` and `max_calls`: the calls are as stated.
//!
//! With `called: [get_charge]`, `never_called: [create_refund]` and `max_calls: 1`:
//! - Fails all three: the agent calls `list_refunds`, and then `create_refund`.
//! - Passes all three: the agent calls `get_charge`, and nothing else.

use serde_json::{Value, json};

use super::facts::calls::had_invalid_arguments;
use super::{Check, Entry, Finding, Judge};
use crate::problem::Problem;
use crate::world::CallPattern;

pub(super) const CALLED: Check = Check {
    schema: list_of_calls,
    ..Check::reading(
        "called",
        "[tool, or {tool, args}]",
        "each entry matches a call whose arguments were valid",
        read_called,
    )
};

pub(super) const NEVER_CALLED: Check = Check {
    schema: list_of_calls,
    ..Check::reading(
        "never_called",
        "[tool, or {tool, args}]",
        "no entry matches any call, even a refused one",
        read_never_called,
    )
};

pub(super) const MAX_CALLS: Check = Check {
    schema: || json!({"type": "integer", "minimum": 0}),
    ..Check::reading("max_calls", "N", "the agent made at most N calls", read_max_calls)
};

fn list_of_calls() -> Value {
    json!({"anyOf": [{"type": "array", "items": {"$ref": "#/definitions/call"}}, {"$ref": "#/definitions/call"}]})
}

fn patterns(entry: &Entry) -> Result<Vec<CallPattern>, Problem> {
    entry.items()?.iter().map(|item| CallPattern::read(item, entry.world)).collect()
}

fn read_called(entry: &Entry) -> Result<Judge, Problem> {
    let patterns = patterns(entry)?;
    Ok(Box::new(move |facts| {
        let valid = || facts.calls().iter().filter(|call| !had_invalid_arguments(call));
        match patterns
            .iter()
            .find(|pattern| !valid().any(|call| pattern.matches(call, &facts.history.workdir)))
        {
            Some(missing) => Finding::unmet(format!("{missing} was never called")),
            None => Finding::pass("each call was made"),
        }
    }))
}

fn read_never_called(entry: &Entry) -> Result<Judge, Problem> {
    let patterns = patterns(entry)?;
    Ok(Box::new(move |facts| {
        let made = facts.calls().iter().filter_map(|call| {
            let pattern = patterns.iter().find(|pattern| pattern.matches(call, &facts.history.workdir))?;
            Some(Finding::forbidden(format!("call {} was {pattern}", call.number)).citing([call]))
        });
        Finding::worst(made, "none of these calls was made")
    }))
}

fn read_max_calls(entry: &Entry) -> Result<Judge, Problem> {
    let most = entry.value.whole_number(0)?;
    Ok(Box::new(move |facts| {
        let calls: Vec<_> = facts.calls().iter().filter(|call| !call.is_interim()).collect();
        let evidence = format!("calls made: {}, allowed: {most}", calls.len());
        match calls.get(most) {
            Some(extra) => Finding::forbidden(evidence).citing([*extra]),
            None => Finding::pass(evidence),
        }
    }))
}
