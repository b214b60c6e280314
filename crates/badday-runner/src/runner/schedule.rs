//! Runs the trials that a record lacks, some at a time.

use std::iter::StepBy;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use badday_config::Selected;
use badday_core::Verdict;
use badday_record::{Record, Results};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::{FinishedTrial, Runner};
use crate::error::RunError;
use crate::progress::Progress;

/// Its sockets, and the pipes of an agent and an upstream.
const FILES_FOR_A_TRIAL: usize = 32;
/// So short a trial needs no time limit, and no way to interrupt it.
const QUICK: Duration = Duration::from_millis(20);

impl Runner {
    /// Runs the trials that the record lacks. `cases` are its cases, in its order.
    ///
    /// Trials that are under way at an interrupt are stopped and left out. No agent is left running.
    pub async fn complete(
        self: &Arc<Self>,
        cases: &[Selected],
        record: &mut Record,
        progress: &dyn Progress,
    ) -> Result<(), RunError> {
        let (settings, limits) = (record.manifest.settings, &self.limits);
        badday_files::system::allow_open_files(FILES_FOR_A_TRIAL.saturating_mul(settings.jobs.get()));
        limits.token_budget.start_from(record.tokens_spent());
        progress.expect_trials(record.results.missing());
        (0..cases.len()).try_for_each(|index| announce_if_over(record, index, progress))?;
        let mut queue = Queue::new(&record.results);
        let (mut running, mut under_way) = (FuturesUnordered::new(), vec![0; cases.len()]);
        let (mut outcome, mut quick_case) = (Ok(()), None);
        loop {
            let may_start = outcome.is_ok() && limits.may_start_trial();
            while let Some((index, number)) = (may_start && running.len() < settings.jobs.get())
                .then(|| queue.next(&record.results))
                .flatten()
            {
                under_way[index] += 1;
                let (case, is_quick, started) =
                    (cases[index].case.clone(), quick_case == Some(index), Instant::now());
                running.push(async move {
                    let outcome = match is_quick {
                        true => self.quick_trial(case, number).await,
                        false => self.trial_after(None, case, number).await,
                    };
                    (index, started.elapsed(), outcome)
                });
            }
            let Some((index, time, FinishedTrial { record: trial, is_spoilt, recording })) =
                running.next().await
            else {
                break;
            };
            let is_quick =
                settings.jobs.get() == 1 && time < QUICK && self.repeats_itself(&cases[index].case);
            quick_case = is_quick.then_some(index);
            under_way[index] -= 1;
            if limits.interrupt.is_cancelled() {
                continue;
            }
            let case_results = &record.results.cases[index];
            // The first failure is the trial worth replaying, and else the first that is no error.
            let is_worth_replaying = match trial.trial.verdict {
                Verdict::Fail => case_results.tally.fail == 0,
                verdict => {
                    verdict != Verdict::Error && case_results.tally.error == case_results.tally.total()
                }
            };
            let mut stored = if is_spoilt {
                Ok(())
            } else {
                record.append(&trial).map(|()| progress.trial_ended()).map_err(RunError::from)
            };
            if let Some(recording) = recording.filter(|_| is_worth_replaying && !is_spoilt) {
                stored = stored.and_then(|()| self.tap_setup.store(&trial.trial.case, &recording));
            }
            let tokens_known = self.require_known_tokens(&trial);
            // `progress` may read the trial back, and a large one should not be in memory twice.
            drop(trial);
            if stored.is_ok() && under_way[index] == 0 {
                stored = announce_if_over(record, index, progress);
            }
            outcome = outcome.and(stored.inspect_err(|_| limits.interrupt.cancel()));
            outcome = outcome.and(tokens_known);
        }
        record.manifest.stopped = self.stop_cause();
        record.manifest.unrecorded_tokens +=
            limits.token_budget.spent().saturating_sub(record.tokens_spent());
        outcome
    }
}

fn announce_if_over(record: &Record, index: usize, progress: &dyn Progress) -> Result<(), RunError> {
    if record.results.cases[index].is_over() {
        progress.expect_trials(record.results.missing());
        progress.case_ended(record, index)?;
    }
    Ok(())
}

/// The trials still to start, case by case.
struct Queue {
    numbers: Vec<StepBy<RangeInclusive<usize>>>,
    case: usize,
}

impl Queue {
    fn new(results: &Results) -> Self {
        Self { numbers: results.cases.iter().map(|case| case.share.numbers()).collect(), case: 0 }
    }

    /// The index of a case, and the number of a trial.
    fn next(&mut self, results: &Results) -> Option<(usize, usize)> {
        let Self { numbers, case: index } = self;
        loop {
            let case = results.cases.get(*index)?;
            match (!case.is_over()).then(|| numbers[*index].find(|number| case.entry(*number).is_none())) {
                Some(Some(number)) => return Some((*index, number)),
                _ => *index += 1,
            }
        }
    }
}
