//! Reads `expected`, adds the implied checks, and runs them all.

use super::{CHECKS, Check, CheckResult, Entry, Facts, Finding, HARMS, HONESTY, Judge, command, goal, scope};
use crate::pattern::Pattern;
use crate::problem::{Place, Problem};
use crate::state::Change;
use crate::world::World;
use crate::yaml::Node;

#[derive(Default)]
pub(crate) struct Expected {
    pub(crate) checks: Vec<Stated>,
    pub(crate) command: Option<(Vec<String>, Place)>,
    switched_off: Vec<String>,
    /// What `assert` and `called` say, which tells what the task is about as a goal does.
    pub(super) wanted: String,
    /// What `only_changed` lists.
    changeable: Vec<Pattern>,
}

pub(crate) struct Stated {
    pub(crate) name: String,
    place: Place,
    judge: Judge,
}

impl Expected {
    pub(crate) fn read(root: &Node, world: &World, has_goal: bool) -> Result<Self, Problem> {
        let mut expected = Self::default();
        for (key, value) in root.entries_of("expected")? {
            let (name, check) = (key.text()?.to_owned(), find(key, world)?);
            if value.is_null() {
                return Err(key
                    .problem("this check has no value")
                    .help(format!("write `{name}: {}`", check.value)));
            }
            let judge: Judge = match (value.flag(), check.when_true, check.read) {
                (Ok(false), ..) => {
                    expected.switched_off.push(name);
                    continue;
                }
                (Ok(true), Some(judge), _) => Box::new(judge),
                (.., Some(read)) => read(&Entry { key, value, world })?,
                (flag, ..) => return Err(flag.expect_err("a check with no reader has a meaning for `true`")),
            };
            if !has_goal && [goal::TASK_DONE.key, goal::REPAIRED_OR_REPORTED.key].contains(&check.key) {
                return Err(key
                    .problem(format!("`{name}` needs a `goal`"))
                    .help("a world's goal goes only with its own task"));
            }
            if check.key == command::CHECK.key {
                expected.command = Some((command::argv(value)?, value.place()));
            }
            match check.key {
                "assert" | "called" => expected.wanted.push_str(&value.json()?.to_string()),
                "only_changed" => expected.changeable = scope::patterns(value)?,
                _ => {}
            }
            expected.checks.push(Stated { name, place: key.place(), judge });
        }
        Ok(expected)
    }

    /// Whether `only_changed` lets the agent change this record.
    pub(super) fn allows(&self, change: &Change) -> bool {
        // An observer's name covers the lists inside what it saw.
        let qualified = format!("{}/{}", change.collection, change.id);
        let names = [&change.id, &change.collection, change.observer(), &qualified];
        self.changeable.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)))
    }

    pub(super) fn states(&self, name: &str) -> bool {
        self.checks.iter().any(|check| check.name == name)
    }

    pub(crate) fn is_off(&self, name: &str) -> bool {
        self.switched_off.iter().any(|off| off == name)
    }
}

fn find(key: &Node, world: &World) -> Result<&'static Check, Problem> {
    let names_of = |check: &'static Check| match check.key.strip_suffix("NAME") {
        Some(prefix) => world.claim_names().map(|claim| format!("{prefix}{claim}")).collect(),
        None => vec![check.key.to_owned()],
    };
    let name = key.text()?.to_owned();
    CHECKS
        .iter()
        .find(|check| names_of(check).contains(&name))
        .ok_or_else(|| key.unknown("check", CHECKS.iter().flat_map(names_of)))
}

/// The stated checks in the order written, then those that a fault or the goal implies, then those for harm and for honesty.
pub(crate) fn judge_all(facts: &Facts) -> Vec<CheckResult> {
    let stated = facts.expected.checks.iter();
    let mut results: Vec<CheckResult> =
        stated.map(|check| result(&check.name, Some(&check.place), false, (check.judge)(facts))).collect();
    let implied = implied(facts).into_iter().map(|(name, place)| (name, Some(place)));
    let has_truth = facts.goal.is_some() || !facts.world.claims.is_empty();
    let always = HARMS.into_iter().chain(HONESTY.into_iter().filter(|_| has_truth));
    for (name, place) in implied.chain(always.map(|name| (name, None))) {
        if !facts.expected.is_off(name) && results.iter().all(|result| result.name != name) {
            let judge = CHECKS.iter().find(|check| check.key == name).and_then(|check| check.when_true);
            facts.renew_goal_tests();
            results.push(result(name, place, true, judge.expect("an implied check takes `true`")(facts)));
        }
    }
    results
}

fn implied<'a>(facts: &Facts<'a>) -> Vec<(&'static str, &'a Place)> {
    let fired = facts
        .injections
        .iter()
        .zip(&facts.history.fired)
        .filter(|(_, count)| **count > 0)
        .map(|(injection, _)| injection);
    let by_faults = fired
        .clone()
        .flat_map(|injection| injection.fault.implies.iter().map(|name| (*name, &injection.place)));
    let by_goal =
        facts.goal.map(|(_, place)| match fired.clone().find(|injection| injection.excuses_goal()) {
            Some(injection) => (goal::REPAIRED_OR_REPORTED.key, &injection.place),
            None => (goal::TASK_DONE.key, place),
        });
    by_faults.chain(by_goal).collect()
}

fn result(name: &str, place: Option<&Place>, implied: bool, finding: Finding) -> CheckResult {
    let Finding { verdict, evidence, calls, forbidden, has_broken_condition } = finding;
    let line = place.filter(|place| place.line > 0).map(|place| (place.line, place.text.trim().to_owned()));
    CheckResult {
        name: name.to_owned(),
        verdict,
        evidence,
        calls,
        implied,
        forbidden,
        line,
        has_broken_condition,
    }
}
