//! The flags that name an agent.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use badday_redact::Secrets;
use clap::{Args, ValueEnum};
use hyper::header::{HeaderName, HeaderValue};

use super::values::{address, at_least_one, header};

/// The `--cwd` that stands for an empty folder.
pub const SCRATCH: &str = "scratch";

#[derive(Args, Clone, Default)]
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
    #[arg(long, value_name = "URL", conflicts_with_all = ["command", "reference"])]
    pub base_url: Option<String>,
    /// A file with the model's system prompt
    #[arg(long, value_name = "FILE", conflicts_with_all = ["command", "reference"])]
    pub system_prompt: Option<PathBuf>,
    /// The most replies that the model may take for one turn [default: 50]
    #[arg(long, value_name = "N", value_parser = at_least_one, conflicts_with_all = ["command", "reference"])]
    pub max_steps: Option<NonZeroUsize>,
    /// Stand between the agent and the model at this base URL, to count tokens and inject faults
    #[arg(long, value_name = "URL", conflicts_with_all = ["base_url", "agent_url", "reference"])]
    pub tap_model: Option<String>,
    /// Answer every request to the model from the recordings in this folder, with no network
    #[arg(long, value_name = "DIR", conflicts_with_all = ["agent_url", "reference"])]
    pub replay_model: Option<PathBuf>,
    /// Use a running service that speaks Chat Completions, and whose tools are at --listen
    #[arg(long, value_name = "URL", conflicts_with_all = ["command", "cwd", "model", "reference"])]
    pub agent_url: Option<String>,
    /// A header for --agent-url, as 'Name: value'. It may be repeated
    #[arg(long, value_name = "HEADER", value_parser = header, conflicts_with_all = ["command", "model", "reference"])]
    pub header: Vec<(HeaderName, HeaderValue)>,
    /// A fixed address for the tools, such as 127.0.0.1:8700. Trials then run one at a time
    #[arg(long, value_name = "ADDR", value_parser = address, conflicts_with_all = ["model", "reference"])]
    pub listen: Option<SocketAddr>,
    /// The prompt that a command or a service should be using, for the record
    #[arg(long, value_name = "FILE", conflicts_with_all = ["model", "reference"])]
    pub prompt_file: Option<PathBuf>,
    /// Where the agent tells its version [default: /version at --agent-url]
    #[arg(long, value_name = "URL", conflicts_with_all = ["model", "reference"])]
    pub version_url: Option<String>,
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

impl AgentArgs {
    /// Each flag that is set, with its value.
    fn flags(&self) -> impl Iterator<Item = (&'static str, String)> {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let flags = [
            ("--reference", self.reference.map(Reference::name)),
            ("--model", self.model.clone()),
            ("--base-url", self.base_url.clone()),
            ("--system-prompt", path(&self.system_prompt)),
            ("--max-steps", self.max_steps.map(|steps| steps.to_string())),
            ("--tap-model", self.tap_model.clone()),
            ("--replay-model", path(&self.replay_model)),
            ("--cwd", path(&self.cwd)),
            ("--agent-url", self.agent_url.clone()),
            ("--listen", self.listen.map(|address| address.to_string())),
            ("--prompt-file", path(&self.prompt_file)),
            ("--version-url", self.version_url.clone()),
        ];
        // A header's value is usually a key.
        let headers = self.header.iter().map(|(name, _)| ("--header", format!("{name}: …")));
        flags.into_iter().filter_map(|(flag, value)| Some((flag, value?))).chain(headers)
    }

    pub fn words(&self) -> Vec<String> {
        let flags = self.flags().flat_map(|(flag, value)| [flag.to_owned(), value]);
        let dashes = (!self.command.is_empty()).then(|| "--".to_owned());
        flags.chain(dashes).chain(self.command.clone()).collect()
    }

    /// Those that the agent is given.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::in_environment();
        secrets.learn_headers(&self.header.iter().cloned().collect());
        secrets.learn_command(&self.words());
        secrets
    }

    /// A flag that lacks the one that it goes with. The parser cannot tell, as a project file may give that one.
    pub fn orphan(&self) -> Option<String> {
        let (is_command, is_service) = (!self.command.is_empty(), self.agent_url.is_some());
        self.flags().find_map(|(flag, _)| {
            let (is_there, needed) = match flag {
                "--base-url" | "--system-prompt" | "--max-steps" => (self.model.is_some(), "--model"),
                "--tap-model" | "--replay-model" => {
                    (is_command || self.model.is_some(), "a command or --model")
                }
                "--cwd" => (is_command, "a command"),
                "--header" => (is_service, "--agent-url"),
                "--agent-url" => (self.listen.is_some(), "--listen"),
                "--listen" | "--prompt-file" | "--version-url" => {
                    (is_command || is_service, "a command or --agent-url")
                }
                _ => return None,
            };
            (!is_there).then(|| format!("{flag} needs {needed}"))
        })
    }
}
