//! The project file, `badday.yaml`: the agent, the defaults, and suites with their gates.

mod agent;
mod suite;

use std::path::{Path, PathBuf};

use badday_core::{Node, Problem, expanded, is_case, read_yaml};

use crate::agent_options::AgentOptions;
use crate::run_options::RunOptions;
use crate::values::{at_least_one, seconds, share};
pub use suite::Suite;

const FORMAT: usize = 1;
const NAMES: [&str; 2] = ["badday.yaml", "badday.yml"];
const KEYS: [&str; 4] = ["format", "agent", "defaults", "suites"];
const DEFAULTS: [&str; 6] = ["trials", "min_pass_rate", "jobs", "timeout", "stop_early", "max_tokens"];

#[derive(Default)]
pub struct Config {
    pub defaults: RunOptions,
    pub suites: Vec<Suite>,
    /// Its paths start here.
    folder: PathBuf,
    root: Option<Node>,
}

impl Config {
    /// With no file, it sets nothing.
    pub fn load(named: Option<&Path>) -> Result<Self, Problem> {
        let Some(path) = named.or(NAMES.into_iter().map(Path::new).find(|path| path.is_file())) else {
            return Ok(Self::default());
        };
        let root = read_yaml(path)?;
        if named.is_none() && is_case(&root) {
            return Ok(Self::default());
        }
        root.known_format(FORMAT)?;
        if let Some(stray) = DEFAULTS.into_iter().find_map(|key| root.get(key)) {
            return Err(stray.problem("this setting goes under `defaults`"));
        }
        root.only_keys(&KEYS)?;
        root.optional("agent", agent::require_one_kind)?;
        if let Some(suites) = root.get("suites").filter(|suites| !suites.is_map()) {
            return Err(suites
                .problem("`suites` is a map from name to suite")
                .help("write it like `suites: {all: {cases: cases}}`"));
        }
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Self {
            defaults: root.optional("defaults", read_defaults)?.unwrap_or_default(),
            suites: root
                .entries_of("suites")?
                .iter()
                .map(|entry| Suite::read(entry, &folder))
                .collect::<Result<_, _>>()?,
            folder,
            root: Some(root),
        })
    }

    /// Whether there is a file, and it names no cases.
    pub fn lacks_suites(&self) -> bool {
        self.root.is_some() && self.suites.is_empty()
    }

    /// The agent that the flags and the file give together.
    pub fn agent(&self, flags: &AgentOptions) -> Result<AgentOptions, Problem> {
        match self.root.as_ref().and_then(|root| root.get("agent")) {
            Some(node) => agent::beneath(flags, node, &self.folder),
            None => Ok(flags.clone()),
        }
    }
}

fn read_defaults(node: &Node) -> Result<RunOptions, Problem> {
    node.only_keys(&DEFAULTS)?;
    Ok(RunOptions {
        trials: setting(node, "trials", at_least_one)?,
        min_pass_rate: setting(node, "min_pass_rate", share)?,
        jobs: setting(node, "jobs", at_least_one)?,
        timeout: setting(node, "timeout", seconds)?,
        stop_early: node.optional("stop_early", Node::flag)?,
        max_tokens: setting(node, "max_tokens", at_least_one)?,
    })
}

/// The value under `key`, read as its flag's would be.
fn setting<T>(
    parent: &Node,
    key: &str,
    read: fn(&str) -> Result<T, &'static str>,
) -> Result<Option<T>, Problem> {
    parent.optional(key, |node| {
        read(expanded(node)?.trim())
            .map_err(|help| node.problem(format!("`{key}` cannot have this value")).help(help))
    })
}
