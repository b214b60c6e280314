//! The command line.

mod agent;
mod baseline;
mod explore;
mod reader;
mod run;

use std::net::SocketAddr;
use std::path::PathBuf;

use badday_config::values::address;
use badday_process::warden;
use badday_proxy::project::confine::{self, Confinement};
use clap::{Args, Parser, Subcommand, ValueEnum};

pub use agent::AgentArgs;
pub use baseline::BaselineArgs;
pub use explore::ExploreArgs;
use reader::ReaderArgs;
pub use run::RunArgs;
use run::rerun_words;

const EXIT_CODES: &str = "Exit codes:
  0    every gate was met
  1    a gate was missed with a `fail`
  2    bad input; no agent was started
  3    a gate was missed with only `error` or `inconclusive`, or was left undecided
  130  interrupted; the finished trials are kept";

const COMPARE_EXIT_CODES: &str = "Exit codes:
  0    nothing fell by more than chance
  1    a regression
  2    bad input
  3    there were too few trials to tell";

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
    #[command(name = warden::SUBCOMMAND, hide = true)]
    Warden { mark: String },
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the built-in suite with a naive and a careful agent
    Demo,
    /// Run an agent through cases
    #[command(after_help = EXIT_CODES)]
    Run(Box<RunArgs>),
    /// Try faults on each call of a happy path, and write a case for each flaw that shows
    #[command(after_help = explore::EXIT_CODES)]
    Explore(Box<ExploreArgs>),
    /// Turn a bad run in a production trace into a case that runs offline
    Promote(PromoteArgs),
    /// Say what differs between two runs, and whether the second is worse by more than chance
    #[command(after_help = COMPARE_EXIT_CODES)]
    Compare(CompareArgs),
    /// Apply changed checks to a run's stored trials, with no agent
    #[command(after_help = EXIT_CODES)]
    Regrade(RegradeArgs),
    /// Put the shards of a run together, and judge its gates
    #[command(after_help = EXIT_CODES)]
    Merge(MergeArgs),
    /// Show a stored run, and write its reports again
    #[command(after_help = EXIT_CODES)]
    Report {
        /// The folder of a run
        run: PathBuf,
        #[command(flatten)]
        baseline: BaselineArgs,
    },
    /// Serve one case to any client, and grade it at the end
    Serve(ServeArgs),
    /// Write first cases, for a built-in world or your own MCP servers
    Init(InitArgs),
    /// Validate cases with no agent, and play their proofs
    Check {
        /// Case files, folders of them, or names or globs of built-in cases [default: the project's suites, or else the built-in one]
        cases: Vec<PathBuf>,
        /// The project file [default: badday.yaml, if it is in this folder]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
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
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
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
    /// Run this agent once, for real, and draft a world from the tools that it uses
    #[arg(last = true, value_name = "COMMAND", conflicts_with_all = ["mcp", "from", "openapi"])]
    pub command: Vec<String>,
    /// Draft a world for the MCP server that this command line starts, or that is at this URL
    #[arg(long, value_name = "COMMAND", conflicts_with = "from")]
    pub mcp: Option<String>,
    /// Draft a world for the servers of an `mcpServers` file
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// Draft a world for the HTTP API that this OpenAPI 3 or Swagger 2 document describes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["mcp", "from"])]
    pub openapi: Option<PathBuf>,
    /// Take only the routes whose paths match, as in '/repos/*/issues*'
    #[arg(long, value_name = "GLOB", requires = "openapi")]
    pub route: Vec<String>,
    #[command(flatten)]
    pub reach: Reach,
}

#[derive(Args)]
pub struct PromoteArgs {
    /// OTLP JSON, a list of OpenAI or Anthropic messages, or a run's trials.jsonl or folder
    pub trace: PathBuf,
    /// The case file to write
    #[arg(long, value_name = "FILE")]
    pub to: PathBuf,
    /// A built-in world, or a world's file [default: one that is drafted from the trace]
    #[arg(long, value_name = "WORLD")]
    pub world: Option<String>,
    /// The run to take, where the trace has several: its number, or the start of its id
    #[arg(long, value_name = "RUN")]
    pub run: Option<String>,
    /// What the agent was asked [default: what the trace has]
    #[arg(long, value_name = "TEXT")]
    pub task: Option<String>,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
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
pub struct CompareArgs {
    /// The folder of the earlier run
    pub before: PathBuf,
    /// The folder of the run to judge
    pub after: PathBuf,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
}

#[derive(Args)]
pub struct RegradeArgs {
    /// The folder of a run. It is left as it is
    pub run: PathBuf,
    /// Case files, or folders of them, in place of those of the same names [default: where the run found them]
    pub cases: Vec<PathBuf>,
    /// Judge by the gates that this project file has for the run's suites [default: the run's own gates]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where the new record goes [default: a new folder under .badday/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub baseline: BaselineArgs,
    #[command(flatten)]
    pub reader: ReaderArgs,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The folder of each shard
    #[arg(required = true)]
    pub shards: Vec<PathBuf>,
    /// Where the whole record goes [default: a new folder under .badday/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub baseline: BaselineArgs,
}

impl Command {
    pub fn has_warm_agent(&self) -> bool {
        match self {
            Self::Run(args) => args.agent.agent_socket.is_some(),
            Self::Explore(args) => args.agent.agent_socket.is_some(),
            _ => false,
        }
    }
}
