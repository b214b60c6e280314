//! Runs points within the budget, some at a time, and keeps what came of each.

use std::collections::BTreeSet;
use std::sync::Arc;

use badday_core::{Flaw, Placement, Point, Trial, Verdict};
use badday_record::Record;
use badday_record::exploration::Fate;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::ExploreOptions;
use crate::error::RunError;
use crate::progress::Progress;
use crate::runner::{Outcome, Runner};
use crate::tap::{Past, Recording};

/// What shrinking one finding usually takes.
const TRIALS_TO_SHRINK: usize = 2;

pub(super) struct Bench {
    pub(super) runner: Arc<Runner>,
    pub(super) record: Record,
    /// The first is the happy path.
    pub(super) probes: Vec<Probe>,
    budget: usize,
    started: usize,
    reruns: usize,
    depth: u8,
    flaws: BTreeSet<&'static str>,
    progress: Box<dyn Progress>,
}

pub(super) struct Probe {
    pub(super) point: Point,
    pub(super) past: Option<Past>,
    /// In the order of their numbers.
    pub(super) trials: Vec<Tried>,
}

pub(super) struct Tried {
    pub(super) verdict: Verdict,
    pub(super) has_all_fired: bool,
    /// With the check that showed it, if one did. A failure before any fault has none.
    pub(super) flaw: Option<(&'static Flaw, Option<String>)>,
    pub(super) recording: Option<Arc<Recording>>,
}

impl Bench {
    pub(super) fn new(
        runner: Arc<Runner>,
        record: Record,
        options: &ExploreOptions,
        progress: Box<dyn Progress>,
    ) -> Self {
        Self {
            runner,
            record,
            probes: Vec::new(),
            budget: options.budget,
            started: 0,
            reruns: options.reruns,
            depth: options.depth,
            flaws: BTreeSet::new(),
            progress,
        }
    }

    pub(super) fn add(&mut self, point: Point, past: Option<Past>) -> usize {
        self.probes.push(Probe { point, past, trials: Vec::new() });
        self.probes.len() - 1
    }

    /// The first trial of a probe, for others to start as it did.
    pub(super) fn past(&self, probe: usize) -> Option<Past> {
        let Probe { point, trials, .. } = &self.probes[probe];
        Some(Past { recording: trials.first()?.recording.clone()?, faults: point.faults.len() })
    }

    pub(super) fn read(&self, probe: usize, number: usize) -> Result<Trial, RunError> {
        let ledger = &self.record.ledger;
        let case = ledger.index_of(&self.probes[probe].point.case.name).expect("it has been tried");
        Ok(self.record.read(ledger.cases[case].entry(number).expect("it was recorded"))?.trial)
    }

    /// One trial for each entry, as far as the budget goes. A search leaves some of it for what it finds.
    pub(super) async fn play(&mut self, probes: Vec<usize>, is_search: bool) -> Result<(), RunError> {
        self.progress.expect_trials(probes.len().min(self.budget - self.started));
        let (runner, jobs) = (self.runner.clone(), self.record.manifest.settings.jobs.get());
        let (mut queue, mut running, mut outcome) = (probes.into_iter(), FuturesUnordered::new(), Ok(()));
        loop {
            while let Some(probe) = (running.len() < jobs && outcome.is_ok() && self.may_start(is_search))
                .then(|| queue.next())
                .flatten()
            {
                let (runner, case, past) =
                    (&runner, self.probes[probe].point.case.clone(), self.probes[probe].past.clone());
                running.push(async move { (probe, runner.trial_after(past, case, 0).await) });
                self.started += 1;
            }
            let Some((probe, ended)) = running.next().await else { return outcome };
            if !runner.limits.interrupt.is_cancelled() && !ended.bill.was_cut_short {
                let stored = self.store(probe, ended).inspect_err(|_| runner.limits.interrupt.cancel());
                outcome = outcome.and(stored);
            }
        }
    }

    pub(super) fn finish(mut self) -> Record {
        let unrecorded = self.runner.limits.meter.spent().saturating_sub(self.record.tokens_spent());
        self.record.manifest.unrecorded_tokens = unrecorded;
        self.record
    }

    fn may_start(&self, is_search: bool) -> bool {
        let for_each_flaw = self.reruns.saturating_add(if self.depth > 1 { TRIALS_TO_SHRINK } else { 0 });
        let reserve =
            if is_search { self.flaws.len().saturating_mul(for_each_flaw).min(self.budget / 3) } else { 0 };
        let limits = &self.runner.limits;
        self.started + reserve < self.budget && !limits.interrupt.is_cancelled() && !limits.meter.is_used_up()
    }

    fn store(
        &mut self,
        index: usize,
        Outcome { mut record, recording, .. }: Outcome,
    ) -> Result<(), RunError> {
        let Probe { point, trials, .. } = &mut self.probes[index];
        record.number = trials.len() + 1;
        self.record.append(&record)?;
        self.progress.trial_ended();
        let (trial, fired) = (&record.trial, fired(&point.faults, &record.trial));
        let flaw = (trial.verdict == Verdict::Fail && !fired.is_empty())
            .then(|| (Flaw::of(&fired, trial), Flaw::deciding_check(trial).map(|check| check.name.clone())));
        self.flaws.extend(flaw.iter().map(|(flaw, _)| flaw.key));
        let is_a_past = record.number == 1 && point.faults.len() < self.depth.into();
        let recording = recording.filter(|_| is_a_past || flaw.is_some()).map(Arc::new);
        let has_all_fired = fired.len() == point.faults.len();
        trials.push(Tried { verdict: trial.verdict, has_all_fired, flaw, recording });
        if let Some(case) = self.record.ledger.index_of(&trial.case).filter(|_| index > 0) {
            self.record.manifest.cases[case].description =
                self.runner.secrets.scrub_text(&point.case.description);
        }
        self.runner.require_known_tokens(&record)
    }
}

impl Probe {
    pub(super) fn fate(&self) -> Fate {
        let fate = |tried: &Tried| match tried.verdict {
            Verdict::Error => Fate::Undecided,
            _ if !tried.has_all_fired => Fate::NotReached,
            Verdict::Fail => Fate::Failed,
            Verdict::Inconclusive => Fate::Undecided,
            Verdict::Pass => Fate::Survived,
        };
        self.trials.iter().map(fate).max().unwrap_or(Fate::NotTried)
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
