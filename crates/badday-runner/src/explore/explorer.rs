//! Runs points within the budget, some at a time, and keeps what came of each.

use std::collections::BTreeSet;
use std::sync::Arc;

use badday_core::{Flaw, Placement, Point, Trial, Verdict};
use badday_record::Record;
use badday_record::exploration::PointOutcome;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::ExploreOptions;
use crate::error::RunError;
use crate::progress::Progress;
use crate::redaction::with_world_secrets;
use crate::runner::{FinishedTrial, Runner};
use crate::tap::{Recording, Replay};

/// What shrinking one finding usually takes.
const TRIALS_TO_SHRINK: usize = 2;

pub(super) struct Explorer {
    pub(super) runner: Arc<Runner>,
    pub(super) record: Record,
    /// The first is the happy path.
    pub(super) points: Vec<PointRuns>,
    budget: usize,
    started: usize,
    reruns: usize,
    depth: u8,
    flaws: BTreeSet<&'static str>,
    progress: Box<dyn Progress>,
}

/// A point, and the trials of it so far.
pub(super) struct PointRuns {
    pub(super) point: Point,
    pub(super) replay: Option<Replay>,
    /// In the order of their numbers.
    pub(super) trials: Vec<PointTrial>,
}

pub(super) struct PointTrial {
    pub(super) verdict: Verdict,
    pub(super) has_all_fired: bool,
    /// With the check that showed it, if one did. A failure before any fault has none.
    pub(super) flaw: Option<(&'static Flaw, Option<String>)>,
    pub(super) recording: Option<Arc<Recording>>,
}

impl Explorer {
    pub(super) fn new(
        runner: Arc<Runner>,
        record: Record,
        options: &ExploreOptions,
        progress: Box<dyn Progress>,
    ) -> Self {
        Self {
            runner,
            record,
            points: Vec::new(),
            budget: options.budget,
            started: 0,
            reruns: options.reruns,
            depth: options.depth,
            flaws: BTreeSet::new(),
            progress,
        }
    }

    pub(super) fn add(&mut self, point: Point, replay: Option<Replay>) -> usize {
        self.points.push(PointRuns { point, replay, trials: Vec::new() });
        self.points.len() - 1
    }

    /// The first trial of a point, for others to start as it did.
    pub(super) fn replay(&self, index: usize) -> Option<Replay> {
        let PointRuns { point, trials, .. } = &self.points[index];
        Some(Replay { recording: trials.first()?.recording.clone()?, faults: point.faults.len() })
    }

    pub(super) fn read(&self, index: usize, number: usize) -> Result<Trial, RunError> {
        let results = &self.record.results;
        let case = results.index_of(&self.points[index].point.case.name).expect("it has been tried");
        Ok(self.record.read(results.cases[case].entry(number).expect("it was recorded"))?.trial)
    }

    /// One trial for each entry, as far as the budget goes. A search leaves some of it for what it finds.
    pub(super) async fn play(&mut self, indexes: Vec<usize>, is_search: bool) -> Result<(), RunError> {
        self.progress.expect_trials(indexes.len().min(self.budget - self.started));
        let (runner, jobs) = (self.runner.clone(), self.record.manifest.settings.jobs.get());
        let (mut queue, mut running, mut outcome) = (indexes.into_iter(), FuturesUnordered::new(), Ok(()));
        loop {
            while let Some(index) = (running.len() < jobs && outcome.is_ok() && self.may_start(is_search))
                .then(|| queue.next())
                .flatten()
            {
                let (runner, case, replay) =
                    (&runner, self.points[index].point.case.clone(), self.points[index].replay.clone());
                running.push(async move { (index, runner.trial_after(replay, case, 0).await) });
                self.started += 1;
            }
            let Some((index, ended)) = running.next().await else { return outcome };
            if !runner.limits.interrupt.is_cancelled() && !ended.is_spoilt {
                let stored = self.store(index, ended).inspect_err(|_| runner.limits.interrupt.cancel());
                outcome = outcome.and(stored);
            }
        }
    }

    pub(super) fn finish(mut self) -> Record {
        let unrecorded = self.runner.limits.token_budget.spent().saturating_sub(self.record.tokens_spent());
        self.record.manifest.unrecorded_tokens = unrecorded;
        self.record.manifest.stopped = self.runner.stop_cause();
        self.record
    }

    fn may_start(&self, is_search: bool) -> bool {
        let for_each_flaw = self.reruns.saturating_add(if self.depth > 1 { TRIALS_TO_SHRINK } else { 0 });
        let reserve =
            if is_search { self.flaws.len().saturating_mul(for_each_flaw).min(self.budget / 3) } else { 0 };
        self.started + reserve < self.budget && self.runner.limits.may_start_trial()
    }

    fn store(
        &mut self,
        index: usize,
        FinishedTrial { mut record, recording, .. }: FinishedTrial,
    ) -> Result<(), RunError> {
        let PointRuns { point, trials, .. } = &mut self.points[index];
        record.number = trials.len() + 1;
        self.record.append(&record)?;
        self.progress.trial_ended();
        let (trial, fired) = (&record.trial, fired(&point.faults, &record.trial));
        let flaw = (trial.verdict == Verdict::Fail && !fired.is_empty())
            .then(|| (Flaw::of(trial), Flaw::deciding_check(trial).map(|check| check.name.clone())));
        if let Some((flaw, _)) = flaw.as_ref().filter(|(flaw, _)| self.flaws.insert(flaw.key)) {
            let faults: Vec<String> = point.faults.iter().map(Placement::to_string).collect();
            self.progress.flaw_found(
                flaw.title,
                &with_world_secrets(&self.runner.secrets, &point.case.world)
                    .scrub_text(&faults.join(", then ")),
            );
        }
        let will_be_replayed = record.number == 1 && point.faults.len() < usize::from(self.depth);
        let recording = recording.filter(|_| will_be_replayed || flaw.is_some()).map(Arc::new);
        let has_all_fired = fired.len() == point.faults.len();
        trials.push(PointTrial { verdict: trial.verdict, has_all_fired, flaw, recording });
        if let Some(case) = self.record.results.index_of(&trial.case).filter(|_| index > 0) {
            self.record.manifest.cases[case].description =
                self.runner.secrets.scrub_text(&point.case.description);
        }
        self.runner.require_known_tokens(&record)
    }
}

impl PointRuns {
    pub(super) fn outcome(&self) -> PointOutcome {
        let outcome = |tried: &PointTrial| match tried.verdict {
            Verdict::Error => PointOutcome::Undecided,
            _ if !tried.has_all_fired => PointOutcome::NotReached,
            Verdict::Fail => PointOutcome::Failed,
            Verdict::Inconclusive => PointOutcome::Undecided,
            Verdict::Pass => PointOutcome::Survived,
        };
        self.trials.iter().map(outcome).max().unwrap_or(PointOutcome::NotTried)
    }
}

fn fired<'a>(faults: &'a [Placement], trial: &Trial) -> Vec<&'a Placement> {
    let mut outcomes: Vec<_> = trial.faults.iter().collect();
    let has_fired = |fault: &&Placement| {
        let place = outcomes
            .iter()
            .position(|it| it.fault == fault.fault && (&*it.tool, it.target.as_deref()) == fault.keys());
        place.is_some_and(|place| outcomes.remove(place).fired > 0)
    };
    faults.iter().filter(has_fired).collect()
}
