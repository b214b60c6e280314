//! Many trials, many calls and many records, each beside a tenth as many.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::runs::{NAIVE, Run};
use crate::process::Measured;
use crate::setup::{Setup, source};
use crate::table::{Figure, Row, Target, median};

/// Whatever is constant in a run can still vary by this much.
const FLAT: f64 = 1.2;

pub fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let five_writes = source("benchmarks/cases/five_writes_and_a_timeout.yaml");
    let trials = beside_a_tenth(setup, 100_000, "trials", Target::AtMost(FLAT), |trials| {
        Run { case: &five_writes, flags: NAIVE, verdict: "fail", calls: 6 }.measure(setup, trials)
    })?;
    let calls = beside_a_tenth(setup, 10_000, "calls in a trial", Target::None, |calls| {
        let case = with_tickets(setup, "assign_all.yaml", calls)?;
        // One search, and one retry.
        Run { case: &case, flags: NAIVE, verdict: "fail", calls: calls + 2 }.measure(setup, 1)
    })?;
    let records =
        beside_a_tenth(setup, 100_000, "records in a world, for 100 trials", Target::None, |records| {
            let case = with_tickets(setup, "five_writes_and_a_timeout.yaml", records)?;
            Run { case: &case, flags: NAIVE, verdict: "fail", calls: 6 }.measure(setup, setup.size(100))
        })?;
    Ok([trials, calls, records].into_iter().flatten().collect())
}

/// The rows of time and of memory.
fn beside_a_tenth(
    setup: &Setup,
    full: usize,
    what: &str,
    aim_for_memory: Target,
    run: impl Fn(usize) -> Result<Measured>,
) -> Result<[Row; 2]> {
    let full = setup.size(full);
    let rounds = setup.rounds(|| Ok([run(full)?, run(full / 10)?]))?;
    let [time, tenth_time] = [0, 1].map(|at| Figure::Seconds(median(rounds.iter().map(|it| it[at].seconds))));
    let [peak, tenth_peak] =
        [0, 1].map(|at| Figure::Bytes(median(rounds.iter().map(|it| it[at].peak_bytes))));
    Ok([
        Row::new(format!("{full} {what}"), time).beside("a tenth", tenth_time, Target::AtMost(12.0)),
        Row::new("Their peak memory", peak).beside("a tenth", tenth_peak, aim_for_memory),
    ])
}

/// A copy of the case, whose world has this many tickets.
fn with_tickets(setup: &Setup, case: &str, tickets: usize) -> Result<PathBuf> {
    let mut world = fs::read_to_string(source("benchmarks/cases/desk.world.yaml"))?;
    // Its own five come last in the file.
    for number in 5..tickets {
        writeln!(
            world,
            "      T-{number}: {{title: Ticket {number}, status: open, assignee: null, team: blue}}"
        )?;
    }
    fs::write(setup.scratch("desk.world.yaml"), world)?;
    fs::copy(source("benchmarks/cases").join(case), setup.scratch(case))?;
    Ok(setup.scratch(case))
}
