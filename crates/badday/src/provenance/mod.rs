//! Finds out under which conditions a run is made. What cannot be observed is left out, and never guessed.

mod facts;
mod git;
mod material;
mod prompt;
mod scripts;
mod witness;

use badday_redact::Secrets;

use crate::plan::Plan;
use crate::record::{self, AgentEntry, Manifest, Settings};
pub use facts::facts;
pub use material::{describe_cases, digests};
pub use witness::Witness;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const COMMIT: Option<&str> = option_env!("BADDAY_COMMIT");

/// `run.json` before the first trial.
pub async fn describe(plan: &Plan, agent: AgentEntry, settings: Settings, secrets: &Secrets) -> Manifest {
    let (cases, worlds) = describe_cases(&plan.cases, &plan.trials, secrets);
    Manifest {
        format: record::FORMAT,
        badday: VERSION.to_owned(),
        badday_commit: COMMIT.map(str::to_owned),
        started: record::now(),
        finished: None,
        exit_code: None,
        project: git::checkout(agent.cwd.as_deref()).await,
        agent,
        digests: digests(&cases, &worlds),
        settings,
        shard: None,
        regraded: None,
        rerun: None,
        unrecorded_tokens: 0,
        exploration: None,
        summary: None,
        suites: plan.suites.clone(),
        cases,
        worlds,
    }
}
