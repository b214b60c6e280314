//! Runs trials, some at a time, and counts their verdicts.

mod grade;
mod interrupt;
mod record;
mod tally;

use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, Played};
use futures_util::{Stream, StreamExt, stream};
use tokio_util::sync::CancellationToken;

use grade::grade;
pub use interrupt::interrupt;
pub use record::{Record, TrialRecord};
pub use tally::{Tally, exit_for};

use crate::agent::{Agent, Attempt};
use crate::cli::Settings;
use crate::selection::Selected;

/// Each trial as it ends, with the index of its case. After an interrupt none is started, and those
/// under way are stopped and left out. Read it to the end, so that no agent is left running.
pub fn trials(
    agent: Agent,
    cases: &[Selected],
    settings: Settings,
    interrupt: CancellationToken,
) -> impl Stream<Item = (usize, TrialRecord)> {
    let agent = Arc::new(agent);
    let plan = (0..cases.len())
        .flat_map(move |index| (1..=settings.trials.get()).map(move |number| (index, number)));
    let is_wanted = interrupt.clone();
    let running =
        stream::iter(plan.take_while(move |_| !is_wanted.is_cancelled())).map(move |(index, number)| {
            let (agent, case, interrupt) = (agent.clone(), cases[index].case.clone(), interrupt.clone());
            async move {
                let record = trial(agent, case, number, settings.timeout(), &interrupt).await;
                (!interrupt.is_cancelled()).then_some((index, record))
            }
        });
    running.buffer_unordered(settings.jobs.get()).filter_map(std::future::ready)
}

/// One trial, from the start of its world to its grade.
pub async fn trial(
    agent: Arc<Agent>,
    case: Arc<Case>,
    number: usize,
    timeout: Duration,
    interrupt: &CancellationToken,
) -> TrialRecord {
    let task = tokio::spawn({
        let (case, interrupt) = (case.clone(), interrupt.clone());
        async move {
            let Attempt { played, ending, stderr, duration, secrets } =
                agent.attempt(case.clone(), timeout, &interrupt).await;
            let (trial, stderr) =
                secrets.scrub(grade(&case, played, ending, timeout, &interrupt).await, &stderr);
            TrialRecord::new(trial, number, duration, stderr)
        }
    });
    task.await.unwrap_or_else(|panic| {
        let trial = Played::unplayed(case).ungraded(format!("badday itself broke: {panic}"));
        TrialRecord::new(trial, number, Duration::ZERO, String::new())
    })
}
