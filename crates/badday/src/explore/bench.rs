//! Runs points within the budget, some at a time, and keeps what came of each.

use std::collections::BTreeSet;
use std::sync::Arc;

use badday_core::{Ending, Flaw, Placement, Point, Trial, Verdict};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::Fate;
use crate::cli::ExploreArgs;
use crate::exit::Failure;
use crate::record::Record;
use crate::run::{Outcome, Runner};
use crate::tap::{Past, Recording};
use crate::terminal::progress::Progress;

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
    progress: Progress,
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
    pub(super) fn new(runner: Arc<Runner>, record: Record, args: &ExploreArgs) -> Self {
        Self {
            runner,
            record,
            probes: Vec::new(),
            budget: args.budget.get(),
            started: 0,
            reruns: args.reruns,
            depth: args.depth,
            flaws: BTreeSet::new(),
            progress: Progress::new(0),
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

    pub(super) fn read(&self, probe: usize, number: usize) -> Result<Trial, Failure> {
        let ledger = &self.record.ledger;
        let case = ledger.index_of(&self.probes[probe].point.case.name).expect("it has been tried");
        Ok(self.record.read(ledger.cases[case].entry(number).expect("it was recorded"))?.trial)
    }

    /// One trial for each entry, as far as the budget goes. A search leaves some of it for what it finds.
    pub(super) async fn play(&mut self, probes: Vec<usize>, is_search: bool) -> Result<(), Failure> {
        self.progress.expect(probes.len().min(self.budget - self.started));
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

    fn store(&mut self, index: usize, Outcome { mut record, recording, .. }: Outcome) -> Result<(), Failure> {
        let Probe { point, trials, .. } = &mut self.probes[index];
        record.number = trials.len() + 1;
        self.record.append(&record)?;
        self.progress.advance();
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
        match self
            .runner
            .agent
            .way_to_tell_tokens()
            .filter(|_| self.record.manifest.settings.max_tokens.is_some())
        {
            Some(way) if record.tokens.is_none() && trial.ending == Ending::Finished => {
                Err(Failure::blind_cap(way))
            }
            _ => Ok(()),
        }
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
