//! The flags of `run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;

use super::values::{at_least_one, seconds, shard, share};
use super::{AgentArgs, Reach};
use crate::record::Shard;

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
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub reach: Reach,
    #[command(flatten)]
    pub agent: AgentArgs,
}

/// What a project file has under `defaults`.
#[derive(Args, Clone, Copy, Default)]
pub struct Options {
    /// Trials for each case [default: 1]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub trials: Option<NonZeroUsize>,
    /// The share of a case's trials that must pass, from 0 to 1 [default: 1]
    #[arg(long, value_name = "R", value_parser = share)]
    pub min_pass_rate: Option<f64>,
    /// Trials to run at once [default: 1]
    #[arg(long, short, value_name = "N", value_parser = at_least_one)]
    pub jobs: Option<NonZeroUsize>,
    /// The time that an agent has for one trial, all turns together [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<f64>,
    /// Stop a case once its other trials could not change its gate's verdict
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub stop_early: Option<bool>,
    /// Stop the run once the agent has spent this many tokens
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub max_tokens: Option<NonZeroUsize>,
}

impl Options {
    pub fn or(self, other: Self) -> Self {
        Self {
            trials: self.trials.or(other.trials),
            min_pass_rate: self.min_pass_rate.or(other.min_pass_rate),
            jobs: self.jobs.or(other.jobs),
            timeout: self.timeout.or(other.timeout),
            stop_early: self.stop_early.or(other.stop_early),
            max_tokens: self.max_tokens.or(other.max_tokens),
        }
    }
}

impl RunArgs {
    pub fn rerun_words(&self) -> Vec<String> {
        rerun_words(self.config.as_deref(), self.options.timeout, self.reach, &self.agent)
    }
}

/// The words that make another run use the same project file, time limit and agent.
pub(super) fn rerun_words(
    config: Option<&Path>,
    timeout: Option<f64>,
    reach: Reach,
    agent: &AgentArgs,
) -> Vec<String> {
    let config = config.map(|path| ["--config".to_owned(), path.display().to_string()]);
    let timeout = timeout.map(|seconds| ["--timeout".to_owned(), seconds.to_string()]);
    let reach = reach.allow_remote.then(|| "--allow-remote".to_owned());
    config.into_iter().chain(timeout).flatten().chain(reach).chain(agent.words()).collect()
}
