//! Many trials, many calls and many records, each beside a tenth as many.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::runs::{NAIVE, Run};
use crate::lab::{Lab, source};
use crate::process::Measured;
use crate::table::{Aim, Figure, Row, median};

/// Whatever is constant in a run can still vary by this much.
const FLAT: f64 = 1.2;

pub fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let five_writes = source("benchmarks/cases/five_writes_and_a_timeout.yaml");
    let trials = beside_a_tenth(lab, 100_000, "trials", Aim::AtMost(FLAT), |trials| {
        Run { case: &five_writes, flags: NAIVE, verdict: "fail", calls: 6 }.measure(lab, trials)
    })?;
    let calls = beside_a_tenth(lab, 10_000, "calls in a trial", Aim::None, |calls| {
        let case = with_tickets(lab, "assign_all.yaml", calls)?;
        // One search, and one retry.
        Run { case: &case, flags: NAIVE, verdict: "fail", calls: calls + 2 }.measure(lab, 1)
    })?;
    let records = beside_a_tenth(lab, 100_000, "records in a world, for 100 trials", Aim::None, |records| {
        let case = with_tickets(lab, "five_writes_and_a_timeout.yaml", records)?;
        Run { case: &case, flags: NAIVE, verdict: "fail", calls: 6 }.measure(lab, lab.size(100))
    })?;
    Ok([trials, calls, records].into_iter().flatten().collect())
}

/// The rows of time and of memory.
fn beside_a_tenth(
    lab: &Lab,
    full: usize,
    what: &str,
    aim_for_memory: Aim,
    run: impl Fn(usize) -> Result<Measured>,
) -> Result<[Row; 2]> {
    let full = lab.size(full);
    let rounds = lab.rounds(|| Ok([run(full)?, run(full / 10)?]))?;
    let [time, tenth_time] = [0, 1].map(|at| Figure::Seconds(median(rounds.iter().map(|it| it[at].seconds))));
    let [peak, tenth_peak] =
        [0, 1].map(|at| Figure::Bytes(median(rounds.iter().map(|it| it[at].peak_bytes))));
    Ok([
        Row::new(format!("{full} {what}"), time).beside("a tenth", tenth_time, Aim::AtMost(12.0)),
        Row::new("Their peak memory", peak).beside("a tenth", tenth_peak, aim_for_memory),
    ])
}

/// A copy of the case, whose world has this many tickets.
fn with_tickets(lab: &Lab, case: &str, tickets: usize) -> Result<PathBuf> {
    let mut world = fs::read_to_string(source("benchmarks/cases/desk.world.yaml"))?;
    // Its own five come last in the file.
    for number in 5..tickets {
        writeln!(
            world,
            "      T-{number}: {{title: Ticket {number}, status: open, assignee: null, team: blue}}"
        )?;
    }
    fs::write(lab.scratch("desk.world.yaml"), world)?;
    fs::copy(source("benchmarks/cases").join(case), lab.scratch(case))?;
    Ok(lab.scratch(case))
}
