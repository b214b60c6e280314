//! Looks for the faults that an agent does not survive: clean runs, the search, shrinking, and reruns.

mod explorer;
mod findings;
mod map;
mod options;
mod preview;

use std::sync::Arc;

use badday_core::{HappyPath, Kind, Point, Scope, Search, Trial, Verdict, kind_by_name};
use badday_files::terminal::count;
use badday_record::exploration::{Exploration, PointOutcome, Points};
use badday_record::{Record, short_reason};

use crate::error::RunError;
use crate::progress::Progress;
use crate::runner::Runner;
use crate::tap::Replay;
use explorer::{Explorer, PointRuns};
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
    mut base: HappyPath,
    scope: Scope,
    options: &ExploreOptions,
    progress: Box<dyn Progress>,
) -> Result<Record, RunError> {
    let mut explorer = Explorer::new(runner, record, options, progress);
    let mut exploration = Exploration::begin(options.depth, options.budget);
    match run_clean(&mut explorer, &mut base, CLEAN_RUNS).await? {
        Err(Halt { cause, trial }) => {
            if let Some(number) = trial {
                let harm = findings::of_clean_run(&mut explorer, &mut base, number, options.reruns).await?;
                exploration.findings.extend(harm);
            }
            (exploration.halted, exploration.clean_failure) = (Some(cause), trial);
        }
        Ok(clean) => {
            let inner = clean[0].circumstances.inner_calls.clone().into_iter();
            exploration.inner_writes =
                inner.filter(|(name, _)| kind_by_name(name) == Some(Kind::Write)).collect();
            let mut search = Search::new(base, clean, scope);
            try_faults(&mut explorer, &mut search, options.depth).await?;
            let planned = explorer.points.len();
            exploration.findings = findings::conclude(&mut explorer, &mut search, options.reruns).await?;
            // A step of shrinking that came to nothing says nothing of the plan.
            let points = explorer.points.iter().enumerate().skip(1);
            let counted =
                points.filter(|(index, runs)| *index < planned || runs.outcome() > PointOutcome::NotReached);
            fill_in(&mut exploration, &counted.map(|(_, runs)| runs).collect::<Vec<_>>(), &search);
        }
    }
    let mut record = explorer.finish();
    // What was tried before the stop is no all-clear.
    if exploration.findings.is_empty() && record.manifest.stopped.is_some() {
        exploration.halted.get_or_insert("the model answered no more".to_owned());
    }
    record.manifest.exploration = Some(exploration);
    Ok(record)
}

async fn run_clean(
    explorer: &mut Explorer,
    base: &mut HappyPath,
    clean_runs: usize,
) -> Result<Result<Vec<Trial>, Halt>, RunError> {
    let clean = explorer.add(Point { faults: Vec::new(), case: base.case.clone(), rank: (0, 0) }, None);
    let mut trials = Vec::new();
    // The first goes alone, since an agent that does not work at all need not be paid for thrice.
    for batch in [1, clean_runs - 1] {
        explorer.play(vec![clean; batch], false).await?;
        for number in trials.len() + 1..=explorer.points[clean].trials.len() {
            let trial = explorer.read(clean, number)?;
            let which = if number == 1 {
                "the clean run".to_owned()
            } else {
                format!("clean run {number} of {clean_runs}")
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
    if trials.len() < clean_runs {
        let cause = format!("it was stopped after {}", count(trials.len(), "clean run"));
        return Ok(Err(Halt { cause, trial: None }));
    }
    if let Some(cause) = base.unseen_work(&trials) {
        return Ok(Err(Halt { cause, trial: Some(1) }));
    }
    Ok(match base.learn_from(&trials) {
        Ok(()) => Ok(trials),
        Err(how) => {
            let cause = format!("the clean runs do not agree on a goal: {how}. Write one under `goal`");
            Err(Halt { cause, trial: None })
        }
    })
}

async fn try_faults(explorer: &mut Explorer, search: &mut Search, depth: u8) -> Result<(), RunError> {
    let replay = explorer.replay(0);
    let first: Vec<usize> =
        search.first_points().into_iter().map(|point| explorer.add(point, replay.clone())).collect();
    explorer.play(first.clone(), true).await?;
    if depth < 2 {
        return Ok(());
    }
    let mut next: Vec<(Point, Option<Replay>)> = Vec::new();
    for parent in first {
        if explorer.points[parent]
            .trials
            .first()
            .is_some_and(|it| it.verdict == Verdict::Pass && it.has_all_fired)
        {
            let points = search.points_after(&explorer.points[parent].point, &explorer.read(parent, 1)?);
            next.extend(points.into_iter().map(|point| (point, explorer.replay(parent))));
        }
    }
    next.sort_by_key(|(point, _)| point.rank);
    let second = next.into_iter().map(|(point, replay)| explorer.add(point, replay)).collect();
    explorer.play(second, true).await
}

fn fill_in(exploration: &mut Exploration, points: &[&PointRuns], search: &Search) {
    let with = |outcome| points.iter().filter(|runs| runs.outcome() == outcome).count();
    let trials = points.iter().flat_map(|runs| &runs.trials);
    exploration.points = Points {
        survived: with(PointOutcome::Survived),
        failed: with(PointOutcome::Failed),
        undecided: with(PointOutcome::Undecided),
        not_reached: with(PointOutcome::NotReached),
        not_tried: with(PointOutcome::NotTried),
        equivalent: search.equivalent,
        failed_unprovoked: trials.filter(|it| it.verdict == Verdict::Fail && it.flaw.is_none()).count(),
    };
    exploration.is_goal_blank = search.base.has_blank_goal();
    (exploration.halted, exploration.goal, exploration.map) =
        (None, search.base.learnt_goal.clone(), map::draw(points, search));
}
