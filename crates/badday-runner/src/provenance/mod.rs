//! Finds out under which conditions a run is made. What cannot be observed is left out, and never guessed.

mod agent_monitor;
mod cases;
mod git;
mod prompt;
mod scripts;

use badday_config::Plan;
use badday_record::{AgentEntry, Manifest, Settings};
use badday_redact::Secrets;

pub use agent_monitor::AgentMonitor;
pub use cases::{describe_cases, digests};

/// The release of badday that makes a record.
#[derive(Clone, Copy)]
pub struct Build {
    pub version: &'static str,
    pub commit: Option<&'static str>,
}

/// `run.json` before the first trial.
pub async fn describe(
    plan: &Plan,
    agent: AgentEntry,
    settings: Settings,
    secrets: &Secrets,
    build: Build,
) -> Manifest {
    let (cases, worlds) = describe_cases(&plan.cases, &plan.trials, secrets);
    Manifest {
        reader: None,
        format: badday_record::FORMAT,
        badday: build.version.to_owned(),
        badday_commit: build.commit.map(str::to_owned),
        started: badday_record::now(),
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
        stopped: None,
        exploration: None,
        summary: None,
        suites: plan.suites.clone(),
        cases,
        worlds,
    }
}
