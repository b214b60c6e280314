//! The conditions of a run as a flat list, to show them and to tell two runs' apart.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::facts::facts;
use crate::manifest::{CaseEntry, Manifest, SuiteEntry};
use crate::text::{listing, shell_words};

pub struct Condition {
    pub name: String,
    /// Missing where it was not observed, or does not apply.
    pub value: Option<String>,
    /// Whether trials that differ in it cannot make one run.
    must_match: bool,
}

#[derive(Serialize)]
pub struct Difference {
    pub condition: String,
    pub before: Option<String>,
    pub after: Option<String>,
    #[serde(skip)]
    must_match: bool,
}

impl Difference {
    /// Long values start near where they part, since a report may cut their ends.
    pub fn shown(&self) -> [Option<String>; 2] {
        const ALIKE_CHARS: usize = 50;
        let values = [&self.before, &self.after].map(|value| value.as_deref().map(short));
        let [old, new] = values.map(|value| value.unwrap_or_default().chars());
        let skipped = old.zip(new).take_while(|(old, new)| old == new).count().saturating_sub(ALIKE_CHARS);
        values.map(|value| Some("…".chars().take(skipped).chain(value?.chars().skip(skipped)).collect()))
    }
}

const UNSHARED_CASES: &str = "cases that the other lacks";

/// What can differ for single cases.
type Detail = (&'static str, fn(&Manifest, &CaseEntry) -> Option<String>);

const DETAILS: [Detail; 5] = [
    ("definition", |_, case| case.digest.clone()),
    ("world", |run, case| run.worlds[case.world].digest.clone()),
    ("tools", |run, case| run.worlds[case.world].tools_digest.clone()),
    ("files", |run, case| run.worlds[case.world].files_digest.clone()),
    ("trials", |_, case| Some(case.planned.to_string())),
];

/// Those of the run as a whole.
pub fn of(run: &Manifest) -> Vec<Condition> {
    let (agent, project, settings) = (&run.agent, &run.project, run.settings);
    let prompt = agent.prompt.as_ref();
    let named = agent.name.as_ref().filter(|_| agent.command.is_none());
    let who = [
        (
            "agent",
            Some(named.map_or_else(|| agent.kind.to_string(), |name| format!("{} {name}", agent.kind))),
        ),
        ("command", agent.command.as_deref().map(shell_words)),
        ("folder", agent.cwd.clone()),
        ("URL", agent.url.clone()),
        ("tapped model", agent.tap_model.clone()),
        ("replayed model", agent.replay_model.clone()),
        ("max steps", agent.max_steps.map(|steps| steps.to_string())),
        ("max reply tokens", agent.max_reply_tokens.map(|tokens| tokens.to_string())),
        ("request fields", (!agent.request_fields.is_empty()).then(|| sorted_json(&agent.request_fields))),
        ("prompt version", prompt.and_then(|prompt| prompt.version.clone())),
    ];
    let facts = facts(agent).into_iter().map(|(name, value)| (name, Some(value)));
    let how = [
        ("commit", project.commit.clone()),
        ("uncommitted changes", project.changes.clone()),
        ("badday", Some(run.badday.clone())),
        ("badday commit", run.badday_commit.clone()),
        ("reader", run.reader.clone()),
        ("timeout", Some(format!("{} s", settings.timeout_seconds))),
    ];
    let gates = run.suites.iter().map(|suite| {
        (
            suite.name.as_ref().map_or("gate".to_owned(), |name| format!("gate of {name}")),
            Some(gate_text(suite)),
        )
    });
    let own = |(name, value): (&str, _)| (name.to_owned(), value);
    let fixed = who.into_iter().map(own).chain(facts).chain(how.map(own)).chain(gates);
    let free = [
        ("tree", project.dirty.map(|dirty| if dirty { "dirty" } else { "clean" }.to_owned())),
        ("prompt file", prompt.map(|prompt| prompt.file.clone())),
        ("jobs", Some(settings.jobs.to_string())),
        ("stop early", settings.stop_early.then(|| "yes".to_owned())),
        ("max tokens", settings.max_tokens.map(|tokens| tokens.to_string())),
        ("shard", run.shard.map(|shard| shard.to_string())),
        ("regraded from", run.regraded.as_ref().map(|regraded| regraded.from.clone())),
    ];
    let all = fixed.map(|each| (each, true)).chain(free.map(|each| (own(each), false)));
    all.map(|((name, value), must_match)| Condition { name, value, must_match }).collect()
}

pub fn differences(before: &Manifest, after: &Manifest) -> Vec<Difference> {
    let (old, mut new) = (of(before), of(after));
    let mut found = Vec::new();
    for Condition { name, value, must_match } in old {
        let counterpart = new.iter().position(|other| other.name == name).map(|at| new.remove(at));
        found.push(Difference {
            condition: name,
            before: value,
            after: counterpart.and_then(|counterpart| counterpart.value),
            must_match,
        });
    }
    let only_new = |new: Condition| Difference {
        condition: new.name,
        before: None,
        after: new.value,
        must_match: new.must_match,
    };
    found.extend(new.into_iter().map(only_new));
    found.push(Difference {
        condition: UNSHARED_CASES.to_owned(),
        before: cases_beyond(before, after),
        after: cases_beyond(after, before),
        must_match: true,
    });
    found.retain(|difference| difference.before != difference.after);
    found.extend(DETAILS.into_iter().flat_map(|detail| detail_differences(detail, before, after)));
    found
}

/// Why two records cannot make one run, if they cannot.
pub(crate) fn conflict(before: &Manifest, after: &Manifest) -> Option<String> {
    let describe = |difference: &Difference| {
        let [old, new] =
            difference.shown().map(|value| value.map_or("none".to_owned(), |value| format!("`{value}`")));
        format!("{}: {old} and {new}", difference.condition)
    };
    let mut causes: Vec<String> =
        differences(before, after).iter().filter(|it| it.must_match).map(describe).collect();
    let layout = |run: &Manifest| {
        let members: Vec<_> = run.suites.iter().map(|suite| suite.cases.clone()).collect();
        (run.cases.iter().map(|case| case.name.clone()).collect::<Vec<_>>(), members)
    };
    if causes.is_empty() && layout(before) != layout(after) {
        causes.push("the cases are in another order, or in other suites".to_owned());
    }
    (!causes.is_empty()).then(|| causes.join("; "))
}

/// A digest or a commit by its start, and anything else as it is.
pub fn short(value: &str) -> &str {
    if value.len() >= 40 && value.bytes().all(|byte| byte.is_ascii_hexdigit()) { &value[..12] } else { value }
}

/// The order of keys makes no difference.
fn sorted_json(fields: &Map<String, Value>) -> String {
    let mut json = Value::Object(fields.clone());
    json.sort_all_objects();
    json.to_string()
}

fn gate_text(suite: &SuiteEntry) -> String {
    suite.gate.conditions().map(|(key, limit)| format!("{key} {limit}")).collect::<Vec<_>>().join(", ")
}

/// Whether either run has a case that the other lacks.
pub fn have_other_cases(before: &Manifest, after: &Manifest) -> bool {
    cases_beyond(before, after).or_else(|| cases_beyond(after, before)).is_some()
}

fn cases_beyond(run: &Manifest, other: &Manifest) -> Option<String> {
    let beyond = run.cases.iter().filter(|case| other.cases.iter().all(|known| known.name != case.name));
    Some(listing(beyond.map(|case| &case.name))).filter(|names| !names.is_empty())
}

/// Cases that changed alike share a row.
fn detail_differences((label, read): Detail, before: &Manifest, after: &Manifest) -> Vec<Difference> {
    let mut groups: Vec<([Option<String>; 2], Vec<&String>)> = Vec::new();
    for old in &before.cases {
        let Some(new) = after.cases.iter().find(|case| case.name == old.name) else { continue };
        let values = [read(before, old), read(after, new)];
        match groups.iter_mut().find(|(known, _)| *known == values) {
            Some((_, names)) => names.push(&old.name),
            None if values[0] != values[1] => groups.push((values, vec![&old.name])),
            None => {}
        }
    }
    let row = |([before, after], names): ([Option<String>; 2], Vec<&String>)| Difference {
        condition: format!("{label} of {}", listing(names)),
        before,
        after,
        must_match: true,
    };
    groups.into_iter().map(row).collect()
}
