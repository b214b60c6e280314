//! Runs trials, from the start of each one's world to its grade.

mod grade;
mod interrupt;
mod schedule;

use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, Ending, Played};
use tokio_util::sync::CancellationToken;

pub use grade::grade;
pub use interrupt::interrupt;
pub use schedule::complete;

use crate::agent::{Agent, Attempt, Bill, Limits, Meter};
use crate::provenance::Witness;
use crate::record::TrialRecord;
use crate::secrets::Secrets;

/// What all trials of a run share.
pub struct Runner {
    pub agent: Agent,
    pub limits: Limits,
    pub secrets: Secrets,
    pub witness: Option<Witness>,
}

impl Runner {
    /// With no cap on tokens, and no eye on the agent's version.
    pub fn new(agent: Agent, timeout: Duration, interrupt: &CancellationToken) -> Arc<Self> {
        let limits = Limits { timeout, interrupt: interrupt.clone(), meter: Meter::default() };
        Arc::new(Self { agent, limits, secrets: Secrets::in_environment(), witness: None })
    }

    pub async fn trial(self: &Arc<Self>, case: Arc<Case>, number: usize) -> TrialRecord {
        self.billed_trial(case, number).await.0
    }

    async fn billed_trial(self: &Arc<Self>, case: Arc<Case>, number: usize) -> (TrialRecord, Bill) {
        tokio::spawn(self.clone().play_and_grade(case.clone(), number)).await.unwrap_or_else(|panic| {
            let trial =
                Played::unplayed(case).ungraded(Ending::Finished, format!("badday itself broke: {panic}"));
            (TrialRecord::new(trial, number), Bill::default())
        })
    }

    async fn play_and_grade(self: Arc<Self>, case: Arc<Case>, number: usize) -> (TrialRecord, Bill) {
        let Attempt { played, ending, stderr, duration, secrets, bill } =
            self.agent.attempt(case.clone(), &self.limits).await;
        let trial = grade(&case, played, ending, self.limits.timeout, &self.limits.interrupt).await;
        let (trial, stderr) = secrets.and(&self.secrets).scrub(trial, &stderr);
        let mut record = TrialRecord::new(trial, number);
        (record.duration_ms, record.stderr, record.tokens) =
            (duration.as_millis() as u64, stderr, bill.tokens());
        if let Some(witness) = &self.witness {
            record.drift =
                self.limits.interrupt.run_until_cancelled(witness.drift()).await.unwrap_or_default();
        }
        (record, bill)
    }
}
