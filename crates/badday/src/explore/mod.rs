//! Looks for the faults that an agent does not survive: clean runs, the search, shrinking, and reruns.

mod bench;
mod findings;
mod map;
mod outcome;
mod preview;

use std::sync::Arc;

use badday_core::{HappyPath, Point, Scope, Search, Verdict};

use crate::cli::ExploreArgs;
use crate::exit::Failure;
use crate::phrase::count;
use crate::record::Record;
use crate::report::overview;
use crate::run::Runner;
use crate::tap::Past;
use bench::Bench;
pub use outcome::{Exploration, Fate, Finding};
pub use preview::show_plan;

pub const CLEAN_RUNS: usize = 3;

/// Why no fault could be tried, with the clean trial that shows it.
struct Halt(String, Option<usize>);

pub async fn carry_out(
    runner: Arc<Runner>,
    record: Record,
    base: HappyPath,
    scope: Scope,
    args: &ExploreArgs,
) -> Result<Record, Failure> {
    let mut bench = Bench::new(runner, record, args);
    let mut exploration = Exploration::begin(args.depth, args.budget.get());
    match run_clean(&mut bench, base, scope, CLEAN_RUNS).await? {
        Err(Halt(cause, trial)) => (exploration.halted, exploration.clean_failure) = (Some(cause), trial),
        Ok(mut search) => {
            try_faults(&mut bench, &mut search, args.depth).await?;
            let planned = bench.probes.len();
            exploration.findings = findings::conclude(&mut bench, &mut search, args.reruns).await?;
            // A step of shrinking that came to nothing says nothing of the plan.
            let probes = bench.probes.iter().enumerate().skip(1);
            let telling = probes.filter(|(index, probe)| *index < planned || probe.fate() > Fate::NotReached);
            exploration.complete(&telling.map(|(_, probe)| probe).collect::<Vec<_>>(), &search);
        }
    }
    let mut record = bench.finish();
    record.manifest.exploration = Some(exploration);
    Ok(record)
}

async fn run_clean(
    bench: &mut Bench,
    mut base: HappyPath,
    scope: Scope,
    runs: usize,
) -> Result<Result<Search, Halt>, Failure> {
    let clean = bench.add(Point { faults: Vec::new(), case: base.case.clone(), rank: (0, 0) }, None);
    let mut trials = Vec::new();
    // The first goes alone, since an agent that does not work at all need not be paid for thrice.
    for batch in [1, runs - 1] {
        bench.play(vec![clean; batch], false).await?;
        for number in trials.len() + 1..=bench.probes[clean].trials.len() {
            let trial = bench.read(clean, number)?;
            let which = if number == 1 {
                "the clean run".to_owned()
            } else {
                format!("clean run {number} of {runs}")
            };
            let cause = match overview::reason(&trial) {
                Some(reason) if number > 1 => {
                    Some(format!("the clean runs do not agree: {which} did not pass ({reason})"))
                }
                Some(reason) => Some(format!("{which} did not pass: {reason}")),
                None => trial.journal.is_empty().then(|| format!("no call arrived in {which}")),
            };
            match cause {
                Some(cause) => return Ok(Err(Halt(cause, Some(number)))),
                None => trials.push(trial),
            }
        }
    }
    if trials.len() < runs {
        return Ok(Err(Halt(format!("it was stopped after {}", count(trials.len(), "clean run")), None)));
    }
    Ok(match base.learn_from(&trials) {
        Ok(()) => Ok(Search::new(base, trials, scope)),
        Err(how) => {
            Err(Halt(format!("the clean runs do not agree on a goal: {how}. Write one under `goal`"), None))
        }
    })
}

async fn try_faults(bench: &mut Bench, search: &mut Search, depth: u8) -> Result<(), Failure> {
    let past = bench.past(0);
    let first: Vec<usize> =
        search.first_points().into_iter().map(|point| bench.add(point, past.clone())).collect();
    bench.play(first.clone(), true).await?;
    if depth < 2 {
        return Ok(());
    }
    let mut next: Vec<(Point, Option<Past>)> = Vec::new();
    for parent in first {
        if bench.probes[parent]
            .trials
            .first()
            .is_some_and(|it| it.verdict == Verdict::Pass && it.has_all_fired)
        {
            let points = search.points_after(&bench.probes[parent].point, &bench.read(parent, 1)?);
            next.extend(points.into_iter().map(|point| (point, bench.past(parent))));
        }
    }
    next.sort_by_key(|(point, _)| point.rank);
    let second = next.into_iter().map(|(point, past)| bench.add(point, past)).collect();
    bench.play(second, true).await
}
