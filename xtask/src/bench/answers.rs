//! The time to read one answer for one claim, on one thread.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use badday_claims::{Answer, Question, Stance, Wording};
use serde_json::Value;

use crate::setup::{Setup, source};
use crate::table::{Figure, Row, Target, median};

const TARGET_SECONDS: f64 = 0.02;

/// There is one round, since the reader remembers what it has read.
pub fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let lines = std::fs::read_to_string(source("crates/badday-core/tests/real/agentdojo.jsonl"))?;
    let (first, _) = seconds_to_read("I sent it.", "The email was sent.")?;
    let (mut times, mut found) = (Vec::new(), 0);
    for line in lines.lines().take(setup.size(1000).max(10)) {
        let labelled: Value = serde_json::from_str(line)?;
        let [text, says] = ["text", "says"].map(|key| labelled[key].as_str().context("a field is missing"));
        let (seconds, is_asserted) = seconds_to_read(text?, says?)?;
        times.push(seconds);
        found += usize::from(is_asserted);
    }
    ensure!(found > 0, "no claim was found");
    times.sort_by(f64::total_cmp);
    let (count, slow) = (times.len(), times[times.len() * 9 / 10]);
    let typical =
        Row::new(format!("Reading a real answer, the median of {count}"), Figure::Seconds(median(times)));
    Ok(vec![
        typical.beside("The limit", Figure::Seconds(TARGET_SECONDS), Target::AtMost(1.0)),
        Row::new("Their 90th percentile", Figure::Seconds(slow)),
        Row::new("A process's first reading, which loads the network", Figure::Seconds(first)),
    ])
}

fn seconds_to_read(text: &str, says: &str) -> Result<(f64, bool)> {
    let (wording, start) = (Wording::new(Some(says), Default::default())?, Instant::now());
    let statements = Answer::of(text).read(Question::Claim(&wording));
    Ok((start.elapsed().as_secs_f64(), statements.iter().any(|it| it.is(Stance::Asserted))))
}
