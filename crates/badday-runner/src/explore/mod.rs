//! Looks for the faults that an agent does not survive: clean runs, the search, shrinking, and reruns.

mod bench;
mod findings;
mod map;
mod options;
mod preview;

use std::sync::Arc;

use badday_core::{HappyPath, Point, Scope, Search, Verdict};
use badday_files::terminal::count;
use badday_record::exploration::{Exploration, Fate, Points};
use badday_record::{Record, short_reason};

use crate::error::RunError;
use crate::progress::Progress;
use crate::runner::Runner;
use crate::tap::Past;
use bench::{Bench, Probe};
pub use options::ExploreOptions;
pub use preview::{Preview, preview};

/// How often the happy path is run with no fault, before any is tried.
pub const CLEAN_RUNS: usize = 3;

/// Why no fault could be tried.
pub struct Halt {
    pub cause: String,
    /// The number of the clean trial that shows it.
    pub trial: Option<usize>,
}

/// Gives the record back with the trials, and with what was found under `exploration`.
pub async fn explore(
    runner: Arc<Runner>,
    record: Record,
    base: HappyPath,
    scope: Scope,
    options: &ExploreOptions,
    progress: Box<dyn Progress>,
) -> Result<Record, RunError> {
    let mut bench = Bench::new(runner, record, options, progress);
    let mut exploration = Exploration::begin(options.depth, options.budget);
    match run_clean(&mut bench, base, scope, CLEAN_RUNS).await? {
        Err(Halt { cause, trial }) => (exploration.halted, exploration.clean_failure) = (Some(cause), trial),
        Ok(mut search) => {
            try_faults(&mut bench, &mut search, options.depth).await?;
            let planned = bench.probes.len();
            exploration.findings = findings::conclude(&mut bench, &mut search, options.reruns).await?;
            // A step of shrinking that came to nothing says nothing of the plan.
            let probes = bench.probes.iter().enumerate().skip(1);
            let telling = probes.filter(|(index, probe)| *index < planned || probe.fate() > Fate::NotReached);
            fill_in(&mut exploration, &telling.map(|(_, probe)| probe).collect::<Vec<_>>(), &search);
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
) -> Result<Result<Search, Halt>, RunError> {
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
            let cause = match short_reason(&trial) {
                Some(reason) if number > 1 => {
                    Some(format!("the clean runs do not agree: {which} did not pass ({reason})"))
                }
                Some(reason) => Some(format!("{which} did not pass: {reason}")),
                None => trial.journal.is_empty().then(|| format!("no call arrived in {which}")),
            };
            match cause {
                Some(cause) => return Ok(Err(Halt { cause, trial: Some(number) })),
                None => trials.push(trial),
            }
        }
    }
    if trials.len() < runs {
        let cause = format!("it was stopped after {}", count(trials.len(), "clean run"));
        return Ok(Err(Halt { cause, trial: None }));
    }
    Ok(match base.learn_from(&trials) {
        Ok(()) => Ok(Search::new(base, trials, scope)),
        Err(how) => {
            let cause = format!("the clean runs do not agree on a goal: {how}. Write one under `goal`");
            Err(Halt { cause, trial: None })
        }
    })
}

async fn try_faults(bench: &mut Bench, search: &mut Search, depth: u8) -> Result<(), RunError> {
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

fn fill_in(exploration: &mut Exploration, probes: &[&Probe], search: &Search) {
    let with = |fate| probes.iter().filter(|probe| probe.fate() == fate).count();
    let trials = probes.iter().flat_map(|probe| &probe.trials);
    exploration.points = Points {
        survived: with(Fate::Survived),
        failed: with(Fate::Failed),
        undecided: with(Fate::Undecided),
        not_reached: with(Fate::NotReached),
        not_tried: with(Fate::NotTried),
        equivalent: search.equivalent,
        failed_unprovoked: trials.filter(|it| it.verdict == Verdict::Fail && it.flaw.is_none()).count(),
    };
    exploration.is_goal_blank = search.base.has_blank_goal();
    (exploration.halted, exploration.goal, exploration.map) =
        (None, search.base.learnt_goal.clone(), map::draw(probes, search));
}
