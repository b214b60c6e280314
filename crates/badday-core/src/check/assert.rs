//! `assert`: the case's own conditions.
//!
//! With `assert: [after.refunds.size() == 1]`:
//! - Fails: the agent makes two refunds.
//! - Passes: the agent makes one.

use super::{Check, Entry, Finding, Judge};
use crate::condition::{Condition, Truth};
use crate::problem::Problem;

pub(super) const CHECK: Check = Check::reading(
    "assert",
    "[CEL]",
    "each expression over `before`, `after`, `calls` and `answer` is true",
    read,
);

fn read(entry: &Entry) -> Result<Judge, Problem> {
    let conditions: Vec<Condition> =
        entry.items()?.iter().map(|item| entry.world.read_condition(item)).collect::<Result<_, _>>()?;
    Ok(Box::new(move |facts| {
        let findings = conditions.iter().map(|condition| match facts.test(condition) {
            Truth::True => Finding::pass(""),
            Truth::False(None) => Finding::unmet(format!("{} is false", condition.description())),
            Truth::False(Some(cause)) => {
                Finding::unmet(format!("{} is false, since {cause}", condition.description()))
            }
            Truth::Unknown(cause, obstacle) => Finding::unevaluated(
                obstacle,
                format!("{} could not be evaluated: {cause}", condition.description()),
            ),
        });
        Finding::worst(findings, "each expression is true")
    }))
}
