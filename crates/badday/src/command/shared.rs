//! The steps that several subcommands take.

use std::path::PathBuf;
use std::time::Duration;

use badday_config::{AgentOptions, Config, Plan, RunOptions};
use badday_proxy::upstream::LiveDiscovery;
use badday_record::Record;
use badday_report::terminal::document;
use badday_report::{Baseline, Comparison, finish_run, is_whole_shard, summarize};
use badday_runner::{Build, Runner};
use tokio_util::sync::CancellationToken;

use crate::cli::Reach;
use crate::exit::{Exit, Failure};
use crate::output::print_line;
use crate::output::problem::general_warning;

pub(super) const BUILD: Build =
    Build { version: env!("CARGO_PKG_VERSION"), commit: option_env!("BADDAY_COMMIT") };

pub(super) fn discovery(reach: Reach, timeout: Duration, interrupt: &CancellationToken) -> LiveDiscovery {
    LiveDiscovery::new(reach.allow_remote, timeout, interrupt)
}

pub(super) fn plan(
    config: &Config,
    cases: &[PathBuf],
    suites: &[String],
    flags: RunOptions,
    discovery: LiveDiscovery,
) -> Result<Plan, Failure> {
    if cases.is_empty() && suites.is_empty() && config.lacks_suites() {
        general_warning(
            "the project file has no `suites`, so these are the built-in cases",
            "name your own, as in `suites: {all: {cases: cases}}`",
        );
    }
    Ok(Plan::make(config, cases, suites, flags, discovery)?)
}

pub(super) async fn monitor_agent(runner: &mut Runner, agent: &AgentOptions) -> Result<(), Failure> {
    if let Some(cause) = runner.monitor_agent(agent).await? {
        general_warning(
            &format!("the agent did not tell its version: {cause}"),
            "the record has null for it",
        );
    }
    Ok(())
}

/// Summarizes the record, and gives the exit code that its gates earn.
pub(super) fn judge(record: &mut Record) -> Exit {
    match summarize(record) {
        Some(verdict) => verdict.into(),
        None if is_whole_shard(record) => Exit::Success,
        None => Exit::Undecided,
    }
}

/// Ends a run: judges its gates, and writes `run.json` and the reports.
pub(super) fn conclude(record: &mut Record, is_interrupted: bool) -> Result<Exit, Failure> {
    Ok(conclude_against(None, record, is_interrupted)?.0)
}

/// As `conclude`, and gives the comparison with the baseline too.
pub(super) fn conclude_against(
    baseline: Option<&Baseline>,
    record: &mut Record,
    is_interrupted: bool,
) -> Result<(Exit, Option<Comparison>), Failure> {
    let earned = judge(record);
    let exit = if is_interrupted { Exit::Interrupted } else { earned };
    Ok((exit, finish_run(record, exit as u8, baseline)?))
}

pub(super) fn print_comparison(comparison: Option<Comparison>) {
    if let Some(comparison) = comparison {
        print_line(format!("\n{}", document::render(&comparison.conclusion_on_baseline()).trim_end()));
    }
}
