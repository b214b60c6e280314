//! The cost of a five-call trial, alone and in a crowd.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::runs::{NAIVE, Run};
use crate::model::{Model, Script};
use crate::process::{Measured, measure};
use crate::setup::{Setup, source};
use crate::table::{Figure, Row, Target, median};

pub(super) const TRIALS: usize = 1000;

pub(super) const FIVE_COMMENTS: Script = Script {
    delay: Duration::ZERO,
    calls: 5,
    tool: "add_comment",
    arguments: |made| json!({"ticket_id": format!("T-{made}"), "text": "Seen."}),
};

pub(super) struct Cost {
    /// Of one more trial, so that starting and importing do not count.
    pub(super) each: Figure,
    memory: Figure,
}

pub(super) fn cost(setup: &Setup, trials: usize, run: impl Fn(usize) -> Result<Measured>) -> Result<Cost> {
    let trials = setup.size(trials);
    // The first start compiles Python, and reads the programs from disk.
    run(1)?;
    let rounds = setup.rounds(|| Ok((run(1)?, run(trials + 1)?)))?;
    Ok(Cost {
        each: Figure::Seconds(
            median(rounds.iter().map(|(one, all)| all.seconds - one.seconds)) / trials as f64,
        ),
        memory: Figure::Bytes(median(rounds.iter().map(|(_, all)| all.peak_bytes))),
    })
}

pub(super) fn faultbench(setup: &Setup) -> Result<Option<Figure>> {
    let theirs = setup.peer("faultbench")?.map(|programs| {
        cost(setup, TRIALS, |trials| {
            let mut pytest = setup.command(programs.join("pytest"));
            pytest.args(["--quiet", "--tb=no", "-p", "no:cacheprovider", &format!("--runs={trials}")]);
            let measured = measure(pytest.arg(source("benchmarks/peers/faultbench_trials.py")))?;
            let summary = measured.printed.lines().last().unwrap_or_default();
            let words: Vec<&str> = summary.split([' ', ',']).collect();
            let count =
                |how| words.windows(2).find(|it| it[1] == how).map_or(Ok(0), |it| it[0].parse::<usize>());
            // No write of the five times out in 59% of its trials, and those pass.
            let (passed, failed) = (count("passed")?, count("failed")?);
            ensure!(passed + failed == trials && passed >= trials / 2, "faultbench: {summary}");
            Ok(measured)
        })
    });
    Ok(theirs.transpose()?.map(|cost| cost.each))
}

pub fn in_process(setup: &Setup) -> Result<Vec<Row>> {
    let case = source("benchmarks/cases/five_writes_and_a_timeout.yaml");
    let run = Run { case: &case, flags: NAIVE, verdict: "fail", calls: 6 };
    let ours = cost(setup, TRIALS, |trials| run.measure(setup, trials))?;
    let theirs = faultbench(setup)?;
    let claiming =
        Run { case: "billing_timeout_after_accept".as_ref(), flags: NAIVE, verdict: "fail", calls: 4 };
    let claiming = cost(setup, TRIALS, |trials| claiming.measure(setup, trials))?;
    Ok(vec![
        Row::new("A trial in process", ours.each).beside("`faultbench`", theirs, Target::Better(100.0)),
        Row::new("A built-in trial, whose answer is read for claims", claiming.each),
    ])
}

pub fn with_a_model(setup: &Setup) -> Result<Vec<Row>> {
    const TRIALS: usize = 200;
    let ours = cost(setup, TRIALS, |trials| run_on_model(setup, FIVE_COMMENTS, trials, 10))?;
    let theirs = setup.peer("inspect-ai")?.map(|programs| {
        cost(setup, TRIALS, |trials| {
            let mut python = setup.command(programs.join("python"));
            let measured =
                measure(python.arg(source("benchmarks/peers/inspect_trials.py")).arg(trials.to_string()))?;
            ensure!(measured.printed == format!("{} calls", 5 * trials), "inspect-ai: {}", measured.printed);
            Ok(measured)
        })
    });
    let (time, memory) = theirs.transpose()?.map(|cost| (cost.each, cost.memory)).unzip();
    Ok(vec![
        Row::new("A trial with an instant model", ours.each).beside(
            "`inspect-ai`",
            time,
            Target::Better(20.0),
        ),
        Row::new("Its run's peak memory", ours.memory).beside("`inspect-ai`", memory, Target::Better(5.0)),
    ])
}

pub fn crowd(setup: &Setup) -> Result<Vec<Row>> {
    let (trials, delay) = (setup.size(1000), Duration::from_millis(setup.size(1000) as u64));
    let rounds = setup.rounds(|| run_on_model(setup, Script { delay, ..FIVE_COMMENTS }, trials, trials))?;
    let ideal = Figure::Seconds(delay.as_secs_f64() * (FIVE_COMMENTS.calls + 1) as f64);
    let work = format!("{trials} trials at once, with a model that takes {delay:?}");
    let ours = Figure::Seconds(median(rounds.iter().map(|round| round.seconds)));
    Ok(vec![Row::new(work, ours).beside("the ideal", ideal, Target::AtMost(1.1))])
}

fn run_on_model(setup: &Setup, script: Script, trials: usize, jobs: usize) -> Result<Measured> {
    let model = Model::start(setup, script)?;
    let flags = &["--model", "openai:scripted", "--base-url", &model.url, "--jobs", &jobs.to_string()];
    let case = source("benchmarks/cases/five_writes.yaml");
    Run { case: &case, flags, verdict: "pass", calls: script.calls }.measure(setup, trials)
}
