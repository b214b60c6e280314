//! Runs trials, from the start of each one's world to its grade.

mod grade;
mod interrupt;
mod schedule;

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, Ending, Step, Trial, UngradedTrial};
use badday_redact::Secrets;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Attempt, Bill, Limits};
use crate::provenance::Witness;
use crate::record::TrialRecord;
use crate::redaction::redact_trial;
use crate::tap::{Past, Recording, Tapping};
pub use grade::grade;
pub use interrupt::interrupt;
pub use schedule::complete;

/// What all trials of a run share.
pub struct Runner {
    pub agent: Agent,
    pub limits: Limits,
    pub secrets: Secrets,
    pub witness: Option<Witness>,
    pub tapping: Tapping,
}

/// A trial, with what its line in the record leaves out.
pub struct Outcome {
    pub record: TrialRecord,
    pub bill: Bill,
    pub recording: Option<Recording>,
}

impl Outcome {
    fn of_a_panic(case: Arc<Case>, number: usize, cause: impl Display) -> Self {
        let trial =
            UngradedTrial::unplayed(case).ungraded(Ending::Finished, format!("badday itself broke: {cause}"));
        Self { record: TrialRecord::new(trial, number), bill: Bill::default(), recording: None }
    }
}

impl Runner {
    /// With no cap on tokens, and no eye on the agent's version.
    pub fn new(agent: Agent, timeout: Duration, interrupt: &CancellationToken) -> Arc<Self> {
        let limits = Limits { timeout, interrupt: interrupt.clone(), meter: Arc::default() };
        let secrets = Secrets::in_environment();
        Arc::new(Self { agent, limits, secrets, witness: None, tapping: Tapping::default() })
    }

    pub async fn play_script(
        case: Arc<Case>,
        steps: Vec<Step>,
        timeout: Duration,
        interrupt: &CancellationToken,
    ) -> Trial {
        Self::new(Agent::Script(steps), timeout, interrupt).trial(case, 1).await.trial
    }

    pub async fn trial(self: &Arc<Self>, case: Arc<Case>, number: usize) -> TrialRecord {
        self.trial_after(None, case, number).await.record
    }

    /// `past` is a trial whose start this one is to share.
    pub async fn trial_after(
        self: &Arc<Self>,
        past: Option<Past>,
        case: Arc<Case>,
        number: usize,
    ) -> Outcome {
        let outcome = tokio::spawn(self.clone().play_and_grade(past, case.clone(), number, false)).await;
        outcome.unwrap_or_else(|panic| Outcome::of_a_panic(case, number, panic))
    }

    /// Whether each trial of the case does the same work as the last, and never waits.
    fn repeats_itself(&self, case: &Case) -> bool {
        self.agent.rehearses(case) && case.command().is_none()
    }

    /// For a trial that is known to end at once. To hand it to other threads would take longer.
    async fn quick_trial(self: &Arc<Self>, case: Arc<Case>, number: usize) -> Outcome {
        let outcome = AssertUnwindSafe(self.clone().play_and_grade(None, case.clone(), number, true));
        outcome
            .catch_unwind()
            .await
            .unwrap_or_else(|_| Outcome::of_a_panic(case, number, "stderr has the cause"))
    }

    async fn play_and_grade(
        self: Arc<Self>,
        past: Option<Past>,
        case: Arc<Case>,
        number: usize,
        is_quick: bool,
    ) -> Outcome {
        let Attempt { played, ending, stderr, duration, secrets, bill, tapped } =
            self.agent.attempt(case.clone(), &self.limits, self.tapping.orders(&case, past)).await;
        let trial = match is_quick {
            true => played.grade(ending, &|_, _| unreachable!("the case has no command")),
            false => grade(&case, played, ending, self.limits.timeout, &self.limits.interrupt).await,
        };
        let (trial, stderr) = redact_trial(secrets.and(&self.secrets), trial, &stderr);
        let mut record = TrialRecord::new(trial, number);
        (record.duration_ms, record.stderr, record.tokens) =
            (duration.as_millis() as u64, stderr, bill.tokens());
        if let Some(witness) = &self.witness {
            record.drift =
                self.limits.interrupt.run_until_cancelled(witness.drift()).await.unwrap_or_default();
        }
        record.model_requests = tapped.as_ref().map(|tapped| tapped.traffic);
        Outcome { record, bill, recording: tapped.map(|tapped| tapped.recording).filter(|it| !it.is_empty()) }
    }
}
