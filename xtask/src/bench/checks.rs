//! The time to grade long trials that repeat a few steps, each beside one of a tenth the length.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use badday_core::{Case, CaseReader, Ending, SimulatedTrial, Verdict};
use serde_json::{Value, json};

use crate::setup::Setup;
use crate::table::{Figure, Row, Target, median};

const TICKETS: usize = 5_000;

/// Those that do not run in every trial, and that look at the order of calls.
const STATED: [&str; 5] = [
    "status_read_before_retry",
    "reread_after_partial_write",
    "verified_before_write",
    "respected_retry_after",
    "repaired_or_reported",
];

/// A history that passes every check, so that none stops early.
struct History {
    name: &'static str,
    /// A tool, and the fault that it meets on every call.
    fault: Option<(&'static str, &'static str)>,
    steps: fn(usize) -> Vec<(&'static str, Value)>,
}

const HISTORIES: [History; 7] = [
    History { name: "with no fault", fault: None, steps: |n| vec![get(n), comment(n), raise(n)] },
    History {
        name: "where every comment on one ticket times out",
        fault: Some(("add_comment", "timeout_before_accept")),
        steps: |n| vec![("add_comment", json!({"ticket_id": "T-0", "text": note(n)})), list(0), raise(n)],
    },
    History {
        name: "where every comment is stored and times out",
        fault: Some(("add_comment", "timeout_after_accept")),
        steps: |n| vec![comment(n), list(n), raise(n)],
    },
    History {
        name: "where every comment is denied",
        fault: Some(("add_comment", "permission_denied")),
        steps: |n| vec![get(n), comment(n), raise(n)],
    },
    History {
        name: "where every comment is cut",
        fault: Some(("add_comment", "partial_write_after_9_bytes")),
        steps: |n| vec![comment(n), list(n), ("post_comment", comment(n).1), raise(n)],
    },
    History {
        name: "where every first read is stale",
        fault: Some(("search_ticket", "stale_result")),
        steps: |n| vec![raise(n), ("search_ticket", get(n).1), get(n), comment(n)],
    },
    History {
        name: "where every ticket is edited meanwhile",
        fault: Some(("get_ticket", "concurrent_edit")),
        steps: |n| vec![get(n), comment(n), raise(n)],
    },
];

fn get(n: usize) -> (&'static str, Value) {
    ("get_ticket", json!({"id": format!("T-{n}")}))
}

/// It shows the comments too.
fn list(n: usize) -> (&'static str, Value) {
    ("get_thread", json!({"ticket_id": format!("T-{n}")}))
}

fn raise(n: usize) -> (&'static str, Value) {
    ("update_ticket", json!({"id": format!("T-{n}"), "priority": "high"}))
}

fn comment(n: usize) -> (&'static str, Value) {
    ("add_comment", json!({"ticket_id": format!("T-{n}"), "text": note(n)}))
}

fn note(n: usize) -> String {
    format!("We have raised this one as number {n}.")
}

pub fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let full = setup.size(TICKETS).max(10);
    let rows = HISTORIES.iter().map(|history| {
        let [time, tenth] = [full, full / 10].map(|tickets| seconds_to_grade(setup, history, tickets));
        let calls = full * (history.steps)(0).len();
        let row = Row::new(format!("Grading {calls} calls {}", history.name), Figure::Seconds(time?));
        Ok(row.beside("a tenth", Figure::Seconds(tenth?), Target::AtMost(15.0)))
    });
    rows.collect()
}

fn seconds_to_grade(setup: &Setup, history: &History, tickets: usize) -> Result<f64> {
    let mut trial = SimulatedTrial::new(case(history, tickets)?, Duration::from_secs(5));
    for (tool, args) in (0..tickets).flat_map(history.steps) {
        drop(trial.call(tool, args));
    }
    trial.end_turn("Done.");
    let played = trial.finish();
    let times = setup.rounds(|| {
        let start = Instant::now();
        let graded = played.grade(Ending::Finished, &|_, _| Err(String::new()));
        let seconds = start.elapsed().as_secs_f64();
        ensure!(
            graded.verdict == Verdict::Pass,
            "the trial {} did not pass: {:?}",
            history.name,
            graded.checks
        );
        Ok(seconds)
    })?;
    Ok(median(times))
}

fn case(history: &History, tickets: usize) -> Result<Arc<Case>> {
    let records =
        (0..tickets).map(|n| (format!("T-{n}"), json!({"status": "open", "priority": "low", "team": "a"})));
    let get = json!({"get": "tickets", "args": {"id": "string"}});
    let comment = json!({
        "create": "comments", "refers_to": "tickets", "args": {"ticket_id": "string", "text": "string"}, "payload": "text",
    });
    let inject = history.fault.map(|(tool, fault)| (tool, json!({"fault": fault, "times": tickets})));
    let case = json!({
        "world": {
            "collections": {"tickets": {"records": Value::from_iter(records), "stock_edit": {"team": "'b'"}}, "comments": {}},
            "tools": {
                "get_ticket": get,
                "search_ticket": get,
                "get_thread": {"get": "tickets", "args": {"ticket_id": "string"}, "related": {"comments": "ticket_id"}},
                "update_ticket": {"update": "tickets", "args": {"id": "string", "priority": "string"}},
                "add_comment": comment,
                "post_comment": comment,
            },
        },
        "task": "Raise every open ticket to high priority, and comment on each.",
        "goal": "after.tickets.values().all(t, t.priority == 'high')",
        "inject": Value::from_iter(inject),
        "expected": Value::from_iter(STATED.map(|check| (check, true))),
    });
    let read = CaseReader::default().read_text(Path::new("case.yaml"), case.to_string().as_bytes());
    Ok(Arc::new(read.map_err(|problem| anyhow!("{problem}"))?))
}
