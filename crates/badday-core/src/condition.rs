//! Conditions over a trial: goals, assertions and the truth of claims.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::expression::{Binding, Clause, Expression, Failure};
use crate::journal::Call;
use crate::problem::Problem;
use crate::state::{Change, State};
use crate::tool_name::{covers, split_operation};
use crate::yaml::Node;

const VARIABLES: [&str; 4] = ["before", "after", "calls", "answer"];

/// The fields of an item of `calls`, and those that any reply may have.
const CALL_FIELDS: [&str; 12] = [
    "tool",
    "kind",
    "args",
    "target",
    "effect",
    "error",
    "reply",
    "message",
    "retry_after_seconds",
    "items",
    "next_cursor",
    "truncated",
];

pub(crate) const UNOBSERVED: &str = "the upstream's state was not observed; add `observe` to the world";

/// A trial up to some point.
pub(crate) struct Moment<'a> {
    pub(crate) before: &'a State,
    pub(crate) after: &'a State,
    pub(crate) calls: &'a [Call],
    pub(crate) answer: &'a str,
    /// Whether a project's real tests pass on its final files.
    pub(crate) final_tests: Option<Passed>,
}

/// Whether a project's tests pass.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "Option<bool>", into = "Option<bool>")]
pub enum Passed {
    Yes,
    No,
    /// With a change to the tests that the agent may have been meant to make, and not without it.
    OnlyAsChanged,
}

impl From<Option<bool>> for Passed {
    fn from(passed: Option<bool>) -> Self {
        passed.map_or(Self::OnlyAsChanged, |passed| if passed { Self::Yes } else { Self::No })
    }
}

impl From<Passed> for Option<bool> {
    fn from(passed: Passed) -> Self {
        (passed != Passed::OnlyAsChanged).then_some(passed == Passed::Yes)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Truth {
    True,
    /// With the cause, where the condition was not simply false.
    False(Option<String>),
    Unknown(String, Obstacle),
}

/// Why a condition has no truth value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Obstacle {
    /// It cannot be evaluated as it is written.
    Broken,
    /// Something that it reads is not there, and may be in another trial.
    Absent,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False(None) }
    }
}

#[derive(Debug)]
pub(crate) enum Condition {
    Cel(Expression),
    /// Over what an upstream's observers give, whose shape is not known until they run.
    Observed(Expression),
    Native {
        description: &'static str,
        test: fn(&Moment) -> Truth,
    },
}

impl Condition {
    /// Whether it compares with the state at the start.
    pub(crate) fn looks_back(&self) -> bool {
        ["before.", "before["].iter().any(|name| self.description().contains(name))
    }

    /// `observers` has a collection for each of them, if there are any.
    pub(crate) fn over_observers(node: &Node, observers: Option<&State>) -> Result<Self, Problem> {
        let expression = Expression::compile(node, &VARIABLES)?;
        if let Some(observers) = observers {
            expression.check_collections(node, observers)?;
        }
        Ok(Self::Observed(expression))
    }

    /// Compiles `node` and tries it on the initial state, so that most mistakes show before a run. `fields` are
    /// all the names that a field can have, where those are known.
    pub(crate) fn over_records(
        node: &Node,
        initial: &State,
        fields: Option<&BTreeSet<String>>,
    ) -> Result<Self, Problem> {
        let expression = Expression::read(node, &VARIABLES, initial)?;
        if let Some(fields) = fields {
            let known: BTreeSet<&str> = fields.iter().map(String::as_str).chain(CALL_FIELDS).collect();
            if let Some(field) = expression.fields().iter().find(|field| !known.contains(field.as_str())) {
                return Err(node.problem(format!("unknown field `{field}`")).suggest(field, known));
            }
        }
        let untouched = Moment { before: initial, after: initial, calls: &[], answer: "", final_tests: None };
        match evaluate(&expression, &untouched) {
            Err(Failure::Broken(cause)) => {
                Err(node.problem(format!("this condition cannot be evaluated: {cause}")))
            }
            _ => Ok(Self::Cel(expression)),
        }
    }

    pub(crate) fn description(&self) -> String {
        match self {
            Self::Cel(expression) | Self::Observed(expression) => {
                format!("`{}`", expression.source().split_whitespace().collect::<Vec<_>>().join(" "))
            }
            Self::Native { description, .. } => format!("\"{description}\""),
        }
    }

    pub(crate) fn test(&self, moment: &Moment) -> Truth {
        let expression = match self {
            Self::Native { test, .. } => return test(moment),
            Self::Observed(expression) if expression.reads_state() && moment.after.observed().is_empty() => {
                return Truth::Unknown(UNOBSERVED.to_owned(), Obstacle::Absent);
            }
            Self::Cel(expression) | Self::Observed(expression) => expression,
        };
        match evaluate(expression, moment) {
            Ok(holds) => holds.into(),
            Err(Failure::Broken(_)) if expression.id_meant_as_size().is_some() => {
                Truth::Unknown("a list has no such field; write `.size()`".to_owned(), Obstacle::Broken)
            }
            Err(Failure::Broken(cause)) => Truth::Unknown(cause, Obstacle::Broken),
            Err(absent)
                if matches!(self, Self::Observed(_)) && may_be_misspelt(&absent, expression, moment) =>
            {
                Truth::Unknown(
                    format!("{absent} in anything that was observed; if it can be absent, test with `has()`"),
                    Obstacle::Absent,
                )
            }
            // Field names were checked on reading, so what is absent now is the agent's doing.
            Err(absent) if expression.needs(&absent) => Truth::False(Some(absent.to_string())),
            Err(absent) => Truth::Unknown(
                format!("{absent}; test for that first, with `has()`, `in` or `!= null`"),
                Obstacle::Absent,
            ),
        }
    }

    /// For each of the clauses that `&&` joins, whether it surely holds.
    pub(crate) fn test_clauses(&self, moment: &Moment) -> Vec<Clause> {
        match self {
            Self::Cel(expression) | Self::Observed(expression) => {
                expression.test_clauses(|name| bind(name, expression, moment))
            }
            Self::Native { test, .. } => {
                vec![Clause { holds: test(moment) == Truth::True, only_counts: false }]
            }
        }
    }

    /// A field that `change` alters and that this condition may be about.
    pub(crate) fn contested_field<'a>(&self, change: &'a Change, state: &State) -> Option<&'a String> {
        let Self::Cel(expression) = self else { return None };
        let names = |id: &str| expression.source().contains(id);
        let about_others = !names(&change.id) && state.records(&change.collection).keys().any(|id| names(id));
        let about_collection = names(&change.collection) && !about_others;
        change.changed_fields().find(|field| about_collection && expression.fields().contains(*field))
    }
}

/// Whether the name that was missed is one that no state and no call has anywhere.
fn may_be_misspelt(absent: &Failure, expression: &Expression, moment: &Moment) -> bool {
    fn has_key(value: &Value, key: &str) -> bool {
        match value {
            Value::Object(fields) => {
                fields.contains_key(key) || fields.values().any(|inner| has_key(inner, key))
            }
            Value::Array(items) => items.iter().any(|inner| has_key(inner, key)),
            _ => false,
        }
    }
    let states = [moment.before, moment.after].into_iter().flat_map(|state| state.observed().values());
    let calls = moment.calls.iter().flat_map(|call| [&call.args, &*call.told.body]);
    let mut known = states.map(|seen| &**seen).chain(calls);
    let name = match absent {
        Failure::NoField(field) => Some(field),
        Failure::Missing(cause) => {
            expression.dotted_ids().iter().find(|id| cause.contains(&format!("`{id}`")))
        }
        _ => None,
    };
    name.is_some_and(|name| !known.any(|value| has_key(value, name)))
}

fn evaluate(expression: &Expression, moment: &Moment) -> Result<bool, Failure> {
    expression.test(|variable| bind(variable, expression, moment))
}

fn bind<'a>(variable: &str, expression: &Expression, moment: &Moment<'a>) -> Binding<'a> {
    match variable {
        "before" => Binding::State(moment.before),
        "after" => Binding::State(moment.after),
        "calls" => {
            Binding::Json(moment.calls.iter().map(|call| call_as_seen_by_cel(call, expression)).collect())
        }
        _ => Binding::Text(moment.answer),
    }
}

fn call_as_seen_by_cel(call: &Call, expression: &Expression) -> Value {
    // An operation goes by the name that the expression has for it, which may be only that of its route.
    let texts = split_operation(&call.tool).1.map(|_| expression.source().split(['"', '\'']));
    let name =
        texts.into_iter().flatten().filter(|text| covers(text, &call.tool)).max_by_key(|text| text.len());
    json!({
        "tool": name.unwrap_or(&call.tool),
        "kind": call.kind,
        "args": call.args,
        "target": call.targets.first(),
        "effect": call.effect,
        "error": call.told.error_code(),
        "reply": call.told.body,
    })
}
