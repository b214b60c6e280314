//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::Serialize;

const EXIT_CODES: &str = "Exit codes:
  0    every case met the pass rate
  1    a case missed it with a `fail`
  2    bad input; no agent was started
  3    a case missed it with only `error` or `inconclusive`
  130  interrupted; the finished trials are kept";

/// Runs an agent against tools that fail in ordinary ways, and grades the state that results.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the built-in suite with a naive and a careful agent
    Demo,
    /// Run an agent through cases
    #[command(after_help = EXIT_CODES)]
    Run(Box<RunArgs>),
    /// Write a first case, and a schema for your editor
    Init {
        #[arg(default_value = "cases")]
        folder: PathBuf,
    },
    /// Validate cases with no agent, and play their proofs
    Check {
        /// Case files, folders of them, or names or globs of built-in cases [default: the built-in suite]
        cases: Vec<PathBuf>,
    },
    /// Show the built-in worlds, faults, checks and cases
    List {
        /// [default: all four]
        topic: Option<Topic>,
        /// The one to show. A case is printed as its file
        name: Option<String>,
    },
    /// Bridge an MCP client that has only stdio to a trial's URL
    Connect {
        #[arg(env = "BADDAY_MCP_URL", hide_env_values = true)]
        url: String,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Topic {
    Worlds,
    Faults,
    Checks,
    Cases,
}

#[derive(Args)]
pub struct RunArgs {
    /// Case files, folders of them, or names or globs of built-in cases [default: the built-in suite]
    pub cases: Vec<PathBuf>,
    /// Where the record goes [default: a new folder under .badday/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub agent: AgentArgs,
}

#[derive(Args, Clone, Copy, Serialize)]
pub struct Settings {
    /// Trials for each case
    #[arg(long, value_name = "N", default_value_t = Self::DEFAULT.trials, value_parser = at_least_one)]
    pub trials: NonZeroUsize,
    /// The share of a case's trials that must pass, from 0 to 1
    #[arg(long, value_name = "R", default_value_t = Self::DEFAULT.min_pass_rate, value_parser = share)]
    pub min_pass_rate: f64,
    /// Trials to run at once
    #[arg(long, short, value_name = "N", default_value_t = Self::DEFAULT.jobs, value_parser = at_least_one)]
    pub jobs: NonZeroUsize,
    /// The time that an agent has for one trial, all turns together
    #[arg(long = "timeout", value_name = "SECONDS", default_value_t = Self::DEFAULT.timeout_seconds, value_parser = seconds)]
    pub timeout_seconds: f64,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        trials: NonZeroUsize::MIN,
        min_pass_rate: 1.0,
        jobs: NonZeroUsize::MIN,
        timeout_seconds: 300.0,
    };

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout_seconds)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Agent (a command, --model or --reference)")]
pub struct AgentArgs {
    /// The agent's command, run with no shell. {task}, {mcp_url} and {mcp_config} are filled in
    #[arg(last = true, value_name = "COMMAND", conflicts_with_all = ["model", "reference"])]
    pub command: Vec<String>,
    /// The folder in which the command starts; `scratch` is an empty one for each trial
    #[arg(long, value_name = "DIR", conflicts_with_all = ["model", "reference"])]
    pub cwd: Option<PathBuf>,
    /// Use the built-in tool loop with openai:NAME or anthropic:NAME
    #[arg(long, value_name = "PROVIDER:NAME", conflicts_with = "reference")]
    pub model: Option<String>,
    /// The model's endpoint, such as http://localhost:11434/v1
    #[arg(long, value_name = "URL", requires = "model", conflicts_with_all = ["command", "reference"])]
    pub base_url: Option<String>,
    /// A file with the model's system prompt
    #[arg(long, value_name = "FILE", requires = "model", conflicts_with_all = ["command", "reference"])]
    pub system_prompt: Option<PathBuf>,
    /// The most replies that the model may take for one turn [default: 50]
    #[arg(long, value_name = "N", value_parser = at_least_one, requires = "model", conflicts_with_all = ["command", "reference"])]
    pub max_steps: Option<NonZeroUsize>,
    /// Use a scripted agent that knows the built-in tasks
    #[arg(long, value_name = "NAME")]
    pub reference: Option<Reference>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Reference {
    Careful,
    Naive,
    Idle,
}

impl Reference {
    pub fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().to_owned()
    }
}

impl RunArgs {
    /// The words of a command that runs one case again with the same agent and the same odds.
    pub fn rerun_words(&self, case: &str) -> Vec<String> {
        let (agent, settings, default) = (&self.agent, self.settings, Settings::DEFAULT);
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let unless = |value: f64, default: f64| (value != default).then(|| value.to_string());
        let flags = [
            ("--trials", (settings.trials != default.trials).then(|| settings.trials.to_string())),
            ("--min-pass-rate", unless(settings.min_pass_rate, default.min_pass_rate)),
            ("--timeout", unless(settings.timeout_seconds, default.timeout_seconds)),
            ("--reference", agent.reference.map(Reference::name)),
            ("--model", agent.model.clone()),
            ("--base-url", agent.base_url.clone()),
            ("--system-prompt", path(&agent.system_prompt)),
            ("--max-steps", agent.max_steps.map(|steps| steps.to_string())),
            ("--cwd", path(&agent.cwd)),
        ];
        let mut words = vec!["run".to_owned(), case.to_owned()];
        words.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten());
        if !agent.command.is_empty() {
            words.push("--".to_owned());
            words.extend_from_slice(&agent.command);
        }
        words
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a number from 0 to 1, such as 0.9")
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let is_sane = |seconds: &f64| *seconds > 0.0 && *seconds <= 1e6;
    text.parse().ok().filter(is_sane).ok_or("give a number of seconds above 0 and up to 1000000")
}

fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number, 1 or more")
}
