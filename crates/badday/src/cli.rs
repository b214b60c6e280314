//! The command line.

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use hyper::header::{HeaderName, HeaderValue};
use serde::Serialize;

use crate::project::confine::{self, Confinement};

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
    pub command: Start,
}

#[derive(Subcommand)]
pub enum Start {
    #[command(flatten)]
    Command(Command),
    #[command(name = confine::SUBCOMMAND, hide = true)]
    Confine(Confinement),
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the built-in suite with a naive and a careful agent
    Demo,
    /// Run an agent through cases
    #[command(after_help = EXIT_CODES)]
    Run(Box<RunArgs>),
    /// Serve one case to any client, and grade it at the end
    Serve(ServeArgs),
    /// Write first cases, for a built-in world or your own MCP servers
    Init(InitArgs),
    /// Validate cases with no agent, and play their proofs
    Check {
        /// Case files, folders of them, or names or globs of built-in cases [default: the built-in suite]
        cases: Vec<PathBuf>,
        #[command(flatten)]
        reach: Reach,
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

#[derive(Args, Clone, Copy)]
pub struct Reach {
    /// Allow upstreams that are not on loopback. Faults really happen there
    #[arg(long)]
    pub allow_remote: bool,
}

#[derive(Args)]
pub struct InitArgs {
    #[arg(default_value = "cases")]
    pub folder: PathBuf,
    /// Draft a world for the MCP server that this command line starts, or that is at this URL
    #[arg(long, value_name = "COMMAND", conflicts_with = "from")]
    pub mcp: Option<String>,
    /// Draft a world for the servers of an `mcpServers` file
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    #[command(flatten)]
    pub reach: Reach,
}

#[derive(Args)]
pub struct ServeArgs {
    /// A case file, or the name of a built-in case
    pub case: PathBuf,
    /// Speak MCP on stdin and stdout, until stdin closes
    #[arg(long, conflicts_with = "listen")]
    pub stdio: bool,
    /// The MCP server to put on stdio, where the world has several
    #[arg(long, value_name = "NAME", requires = "stdio")]
    pub server: Option<String>,
    /// A fixed address for the tools, such as 127.0.0.1:8700 [default: a new URL on loopback]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub listen: Option<SocketAddr>,
    /// Where the record goes [default: a new folder under .badday/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub reach: Reach,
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
    pub reach: Reach,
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
    pub const LONGEST_SECONDS: f64 = 1e6;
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
#[command(next_help_heading = "Agent (a command, --model, --agent-url or --reference)")]
pub struct AgentArgs {
    /// The agent's command, run with no shell. {task}, {mcp_url}, {mcp_config} and {workdir} are filled in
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
    /// Use a running service that speaks Chat Completions, and whose tools are at --listen
    #[arg(long, value_name = "URL", requires = "listen", conflicts_with_all = ["command", "cwd", "model", "reference"])]
    pub agent_url: Option<String>,
    /// A header for --agent-url, as 'Name: value'. It may be repeated
    #[arg(long, value_name = "HEADER", value_parser = header, requires = "agent_url", conflicts_with_all = ["command", "model", "reference"])]
    pub header: Vec<(HeaderName, HeaderValue)>,
    /// A fixed address for the tools, such as 127.0.0.1:8700. Trials then run one at a time
    #[arg(long, value_name = "ADDR", value_parser = address, conflicts_with_all = ["model", "reference"])]
    pub listen: Option<SocketAddr>,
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
            ("--agent-url", agent.agent_url.clone()),
            ("--listen", agent.listen.map(|address| address.to_string())),
        ];
        // A header's value is usually a key.
        let headers = agent.header.iter().map(|(name, _)| ("--header", Some(format!("{name}: …"))));
        let mut words = vec!["run".to_owned(), case.to_owned()];
        words.extend(
            flags
                .into_iter()
                .chain(headers)
                .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
                .flatten(),
        );
        words.extend(self.reach.allow_remote.then(|| "--allow-remote".to_owned()));
        if !agent.command.is_empty() {
            words.push("--".to_owned());
            words.extend_from_slice(&agent.command);
        }
        words
    }
}

/// A port alone is on loopback.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.trim_start_matches(':').parse::<u16>().ok();
    let text = port.map_or_else(|| text.to_owned(), |port| format!("127.0.0.1:{port}"));
    let found = text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("give a host and a port, such as 127.0.0.1:8700")
}

fn header(text: &str) -> Result<(HeaderName, HeaderValue), &'static str> {
    let parts = text
        .split_once(':')
        .and_then(|(name, value)| name.trim().parse().ok().zip(value.trim().parse().ok()));
    parts.ok_or("write it as 'Name: value'")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a number from 0 to 1, such as 0.9")
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let is_sane = |seconds: &f64| *seconds > 0.0 && *seconds <= Settings::LONGEST_SECONDS;
    text.parse().ok().filter(is_sane).ok_or("give a number of seconds above 0 and up to 1000000")
}

fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number, 1 or more")
}
