//! The flags of `explore`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use badday_config::RunOptions;
use badday_config::values::{at_least_one, seconds};
use badday_runner::explore::ExploreOptions;
use clap::Args;

use super::{AgentArgs, Reach, rerun_words};

pub(super) const EXIT_CODES: &str = "Exit codes:
  0    nothing was found
  1    something was found
  2    bad input; no agent was started
  3    the clean runs failed or disagreed, or nothing was found and some trials were undecided
  130  interrupted; what was found is kept";

#[derive(Args)]
pub struct ExploreArgs {
    /// A happy path: the file of a case or a world, or the name of a built-in one
    pub case: PathBuf,
    /// With 2, the calls with which the agent recovers meet a fault too
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=2))]
    depth: u8,
    /// The most trials to run, clean runs and reruns included
    #[arg(long, value_name = "N", default_value = "200", value_parser = at_least_one)]
    budget: NonZeroUsize,
    /// How often each finding is run again, to get its rate
    #[arg(long, value_name = "N", default_value = "5")]
    reruns: usize,
    /// Make only the clean runs, and show the plan
    #[arg(long)]
    pub dry_run: bool,
    /// Try only the tools with this name or glob. It may be repeated
    #[arg(long, value_name = "GLOB")]
    tool: Vec<String>,
    /// Try only the faults with this name or glob. It may be repeated
    #[arg(long, value_name = "GLOB")]
    fault: Vec<String>,
    /// Try faults at the model's endpoint too. It needs --tap-model or --model
    #[arg(long)]
    model_faults: bool,
    /// Where the record and the found cases go [default: a new folder under .badday/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The project file [default: badday.yaml, if it is in this folder]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Trials to run at once [default: 1]
    #[arg(long, short, value_name = "N", value_parser = at_least_one)]
    jobs: Option<NonZeroUsize>,
    /// The time that an agent has for one trial, all turns together [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// Stop once the agent has spent this many tokens
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    max_tokens: Option<NonZeroUsize>,
    #[command(flatten)]
    pub reach: Reach,
    #[command(flatten)]
    pub agent: AgentArgs,
}

impl ExploreArgs {
    /// `defaults` are the project file's. Those about gates have no meaning here.
    pub fn run_options(&self, defaults: RunOptions) -> RunOptions {
        RunOptions {
            jobs: self.jobs.or(defaults.jobs),
            timeout: self.timeout.or(defaults.timeout),
            max_tokens: self.max_tokens.or(defaults.max_tokens),
            ..RunOptions::default()
        }
    }

    pub fn explore_options(&self) -> ExploreOptions {
        ExploreOptions {
            depth: self.depth,
            budget: self.budget.get(),
            reruns: self.reruns,
            tools: self.tool.clone(),
            faults: self.fault.clone(),
            model_faults: self.model_faults,
        }
    }

    pub fn rerun_words(&self) -> Vec<String> {
        rerun_words(self.config.as_deref(), self.jobs, self.timeout, self.reach, &self.agent)
    }
}
