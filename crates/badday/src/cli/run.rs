//! The flags of `run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use badday_config::values::{at_least_one, seconds, shard, share};
use badday_config::{AgentOptions, RunOptions};
use badday_record::Shard;
use badday_record::text::flag;
use clap::Args;

use super::{AgentArgs, BaselineArgs, Reach, ReaderArgs};

#[derive(Args)]
pub struct RunArgs {
    /// Case files, folders of them, or names or globs of built-in cases [default: the project's suites, or else the built-in one]
    pub cases: Vec<PathBuf>,
    /// Run only this suite of the project file. It may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "cases")]
    pub suite: Vec<String>,
    /// The project file [default: badday.yaml, if it is in this folder]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where the record goes [default: a new folder under .badday/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Run only the trials that the record lacks. With no --out, that is the newest under .badday/runs
    #[arg(long)]
    pub resume: bool,
    /// Run one of N equal parts, counted from 1. `badday merge` puts them together
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// Keep the model's side of one trial of each case in this folder, for --replay-model
    #[arg(long, value_name = "DIR", conflicts_with = "replay_model")]
    pub record_model: Option<PathBuf>,
    /// Trials for each case [default: 1]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    trials: Option<NonZeroUsize>,
    /// The share of a case's trials that must pass, from 0 to 1 [default: 1]
    #[arg(long, value_name = "R", value_parser = share)]
    min_pass_rate: Option<f64>,
    /// Trials to run at once [default: 1]
    #[arg(long, short, value_name = "N", value_parser = at_least_one)]
    jobs: Option<NonZeroUsize>,
    /// The time that an agent has for one trial, all turns together [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// Stop a case once its other trials could not change its gate's verdict
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    stop_early: Option<bool>,
    /// Stop the run once the agent has spent this many tokens
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    max_tokens: Option<NonZeroUsize>,
    #[command(flatten)]
    pub baseline: BaselineArgs,
    #[command(flatten)]
    pub reader: ReaderArgs,
    #[command(flatten)]
    pub reach: Reach,
    #[command(flatten)]
    pub agent: AgentArgs,
}

impl RunArgs {
    pub fn options(&self) -> RunOptions {
        RunOptions {
            trials: self.trials,
            min_pass_rate: self.min_pass_rate,
            jobs: self.jobs,
            timeout: self.timeout,
            stop_early: self.stop_early,
            max_tokens: self.max_tokens,
        }
    }

    pub fn rerun_words(&self) -> Vec<String> {
        let stop_early =
            self.stop_early.map(|is_on| if is_on { "--stop-early" } else { "--stop-early=false" });
        let shared = rerun_words(self.config.as_deref(), self.jobs, self.timeout, self.reach, &self.agent);
        stop_early.map(str::to_owned).into_iter().chain(self.reader.words()).chain(shared).collect()
    }
}

/// The words that make another run use the same project file, jobs, time limit and agent.
pub(super) fn rerun_words(
    config: Option<&Path>,
    jobs: Option<NonZeroUsize>,
    timeout: Option<f64>,
    reach: Reach,
    agent: &AgentArgs,
) -> Vec<String> {
    let config = config.map(|path| flag("--config", path.display()));
    let jobs = jobs.map(|jobs| flag("--jobs", jobs));
    let timeout = timeout.map(|seconds| flag("--timeout", seconds));
    let reach = reach.allow_remote.then(|| "--allow-remote".to_owned());
    config
        .into_iter()
        .chain(jobs)
        .chain(timeout)
        .flatten()
        .chain(reach)
        .chain(AgentOptions::from(agent).words())
        .collect()
}
