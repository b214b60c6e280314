//! The few calls that matter, each with what the agent was told and what really happened.

use std::collections::BTreeSet;

use badday_core::{Call, Change, Effect, Kind, Trial, Verdict, Via, plain};
use serde_json::Value;

use super::{BOLD, DIM, YELLOW, brief, count, paint};

const MOST_CALLS: usize = 6;
const FEWEST_CALLS: usize = 3;
const LINE_CHARS: usize = 110;
const VALUE_CHARS: usize = 40;

pub(super) fn lines(trial: &Trial, is_upstream: bool) -> Vec<String> {
    let gap = |calls: usize| (calls > 0).then(|| paint(DIM, format!("… {}", count(calls, "other call"))));
    let (mut lines, mut previous) = (Vec::new(), 0);
    for number in that_matter(trial) {
        lines.extend(gap(number - previous - 1));
        lines.extend(describe(&trial.journal[number - 1], is_upstream));
        previous = number;
    }
    lines.extend(gap(trial.journal.len() - previous));
    lines
}

/// The first that each fault struck, those that failed checks cite, and then the last ones.
fn that_matter(trial: &Trial) -> BTreeSet<usize> {
    let first_struck = |fault: &String| trial.journal.iter().find(|call| call.faults.contains(fault));
    let struck = trial.faults.iter().filter_map(|fault| first_struck(&fault.fault)).map(|call| call.number);
    let cited = trial
        .checks
        .iter()
        .filter(|check| check.verdict != Verdict::Pass)
        .flat_map(|check| check.calls.clone());
    let mut numbers = BTreeSet::new();
    let mut fill = |candidates: &mut dyn Iterator<Item = usize>, up_to: usize| {
        while let Some(number) = candidates.next().filter(|_| numbers.len() < up_to) {
            numbers.insert(number);
        }
    };
    fill(&mut struck.chain(cited), MOST_CALLS);
    fill(&mut (1..=trial.journal.len()).rev(), FEWEST_CALLS);
    numbers
}

fn describe(call: &Call, is_upstream: bool) -> Vec<String> {
    let head = format!("{} {}({})", call.number, paint(BOLD, brief(&call.tool, 60)), summary(&call.args));
    let rows = [
        ("fault", (!call.faults.is_empty()).then(|| paint(YELLOW, call.faults.join(", ")))),
        ("told", Some(told(call))),
        ("really", really(call, is_upstream)),
        ("then", (!call.foreign.is_empty()).then(|| format!("another actor {}", deeds(&call.foreign)))),
    ];
    let rows = rows
        .into_iter()
        .filter_map(|(label, text)| Some(format!("    {} {}", paint(DIM, format!("{label:7}")), text?)));
    [head].into_iter().chain(rows).collect()
}

/// An object's fields on one line, with long values cut so that the later fields still show.
pub(super) fn summary(value: &Value) -> String {
    let Some(fields) = value.as_object() else { return brief(&value.to_string(), LINE_CHARS) };
    let most = if fields.len() > 2 { VALUE_CHARS } else { LINE_CHARS - VALUE_CHARS / 2 };
    let shown = fields.iter().map(|(name, value)| format!("{name}: {}", brief(&value.to_string(), most)));
    brief(&shown.collect::<Vec<_>>().join(", "), LINE_CHARS)
}

fn told(call: &Call) -> String {
    let body = &call.told.body;
    let error = || {
        let delay = body["retry_after_seconds"].as_u64().map(|seconds| format!(" (retry after {seconds} s)"));
        let text = format!("{}: {}", plain(&body["error"]), plain(&body["message"]));
        brief(&text, LINE_CHARS * 2) + &delay.unwrap_or_default()
    };
    let late = call.told.delay_ms.map(|delay| format!(", {delay} ms late")).unwrap_or_default();
    let cut = if body["truncated"] == true { ", truncated" } else { "" };
    match call.told.via {
        Via::Result => format!("ok{cut}{late}: {}", summary(body)),
        Via::ToolError => error(),
        Via::RpcError => format!("JSON-RPC error, {}", error()),
        Via::Http503 => format!("HTTP 503, {}", error()),
        Via::DroppedConnection => "nothing: the connection dropped".to_owned(),
        Via::Hang => "nothing: no reply ever came".to_owned(),
        Via::Abandoned => "nothing: it stopped waiting for the reply".to_owned(),
    }
}

fn really(call: &Call, is_upstream: bool) -> Option<String> {
    if call.kind != Some(Kind::Write) {
        return call.seen.iter().any(|seen| seen.stale).then(|| "that was an earlier version".to_owned());
    }
    Some(match call.effect {
        Effect::Applied if is_upstream && call.changes.is_empty() => "accepted by the upstream".to_owned(),
        Effect::Partial if is_upstream && call.changes.is_empty() => {
            "accepted by the upstream in part".to_owned()
        }
        Effect::NotApplied => "not applied".to_owned(),
        Effect::Unknown => "unknown: the upstream failed, or gave no reply".to_owned(),
        Effect::Applied => format!("applied: {}", deeds(&call.changes)),
        Effect::Partial => format!("partly applied: {}", deeds(&call.changes)),
    })
}

fn deeds(changes: &[Change]) -> String {
    let deed = |change: &Change| match (&change.before, &change.after) {
        (None, _) => format!("created {}", change.id),
        (_, None) => format!("deleted {}", change.id),
        _ => format!(
            "changed {} of {}",
            change.changed_fields().cloned().collect::<Vec<_>>().join(" and "),
            change.id
        ),
    };
    match changes {
        [] => "changed nothing".to_owned(),
        _ => brief(&changes.iter().map(deed).collect::<Vec<_>>().join(", "), LINE_CHARS),
    }
}
