//! `run.json`. Keys that follow from the trials are worked out anew, and never read back.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use badday_core::{Category, Gate, State, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::exploration::Exploration;
use crate::shard::Shard;
use crate::summary::{GateResult, Statistics, Summary, Tally};

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub badday: String,
    pub badday_commit: Option<String>,
    pub started: String,
    pub finished: Option<String>,
    pub exit_code: Option<u8>,
    pub agent: AgentEntry,
    #[serde(default)]
    pub project: Checkout,
    #[serde(default)]
    pub digests: RunDigests,
    pub settings: Settings,
    /// The model that read the answers, as `PROVIDER:NAME`. Missing for the built-in reader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader: Option<String>,
    pub shard: Option<Shard>,
    pub regraded: Option<Regraded>,
    /// The end of a command line that runs a case as this run did.
    pub rerun: Option<Vec<String>>,
    /// Spent on trials that were cut short, and so have no line.
    #[serde(default)]
    pub unrecorded_tokens: u64,
    /// The model's failure, such as exhausted quota, that ended the run early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// Missing for a run of given cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploration: Option<Exploration>,
    #[serde(skip_deserializing)]
    pub summary: Option<Summary>,
    #[serde(default)]
    pub suites: Vec<SuiteEntry>,
    pub cases: Vec<CaseEntry>,
    pub worlds: Vec<WorldEntry>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Settings {
    pub trials: NonZeroUsize,
    pub min_pass_rate: f64,
    pub jobs: NonZeroUsize,
    pub timeout_seconds: f64,
    #[serde(default)]
    pub stop_early: bool,
    pub max_tokens: Option<NonZeroUsize>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentEntry {
    pub kind: AgentKind,
    pub name: Option<String>,
    pub command: Option<Vec<String>>,
    pub cwd: Option<String>,
    /// The digest of each script that the command names.
    pub scripts: BTreeMap<String, String>,
    /// Of the model or the service.
    pub url: Option<String>,
    pub max_steps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_reply_tokens: Option<NonZeroUsize>,
    /// What the built-in loop adds to each request.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub request_fields: Map<String, Value>,
    /// The model's endpoint behind `--tap-model`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tap_model: Option<String>,
    /// The folder of the recordings that stood for the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay_model: Option<String>,
    pub prompt: Option<PromptEntry>,
    /// What its `/version` gave.
    pub version: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentKind {
    #[default]
    Command,
    Model,
    Service,
    /// A function in a test runner's process.
    Callable,
    Reference,
    Script,
    Client,
}

impl std::fmt::Display for AgentKind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PromptEntry {
    pub file: String,
    pub digest: String,
    /// What the file declares.
    pub version: Option<String>,
    /// What the agent says that it uses.
    pub reported: Option<String>,
    /// Missing where the two cannot be compared.
    pub matches: Option<bool>,
}

/// The user's repository.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkout {
    pub commit: Option<String>,
    pub dirty: Option<bool>,
    /// The digest of what is changed in tracked files.
    pub changes: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RunDigests {
    pub cases: Option<String>,
    pub worlds: Option<String>,
    pub tools: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Regraded {
    pub from: String,
    /// The project file whose gates took the place of the run's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    pub at: String,
    pub badday: String,
    pub badday_commit: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SuiteEntry {
    /// Missing for cases that no project file groups.
    pub name: Option<String>,
    /// Indexes into the run's cases.
    pub cases: Vec<usize>,
    pub gate: Gate,
    #[serde(skip_deserializing)]
    pub verdict: Option<Verdict>,
    #[serde(rename = "rulings", skip_deserializing)]
    pub gate_results: Vec<GateResult>,
    #[serde(skip_deserializing)]
    pub statistics: Option<Statistics>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CaseEntry {
    pub name: String,
    pub file: Option<String>,
    pub description: String,
    /// An index into the run's worlds.
    pub world: usize,
    #[serde(default)]
    pub turns: Vec<String>,
    /// Of its primary faults. A happy path has none.
    #[serde(default)]
    pub categories: Vec<Category>,
    pub digest: Option<String>,
    pub setup_digest: Option<String>,
    #[serde(default)]
    pub planned: usize,
    #[serde(skip_deserializing)]
    pub trials: Option<Tally>,
    #[serde(skip_deserializing)]
    pub verdict: Option<Verdict>,
    #[serde(skip_deserializing)]
    pub statistics: Option<Statistics>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WorldEntry {
    pub name: String,
    #[serde(default)]
    pub kind: WorldKind,
    pub digest: Option<String>,
    pub tools_digest: Option<String>,
    /// Of an upstream's fixture, and of the scripts that its commands name.
    pub files_digest: Option<String>,
    pub initial: State,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub catalogs: Vec<Vec<Value>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorldKind {
    #[default]
    Fake,
    Project,
    Upstream,
    /// An upstream that could not be asked for its tools.
    Broken,
}

impl Manifest {
    /// The `exit_code` of a run that was interrupted.
    pub const INTERRUPTED: u8 = 130;

    pub fn was_interrupted(&self) -> bool {
        self.exit_code == Some(Self::INTERRUPTED)
    }

    /// The digests that an edit to a case or to its world changes.
    pub fn digests_of(&self, index: usize) -> Option<(&String, &String)> {
        let case = &self.cases[index];
        case.digest.as_ref().zip(self.worlds[case.world].digest.as_ref())
    }

    pub fn is_on_upstream(&self, case: &CaseEntry) -> bool {
        self.worlds[case.world].kind == WorldKind::Upstream
    }

    /// Whether two cases are set in the same world, written once or twice.
    pub fn share_world(&self, a: &CaseEntry, b: &CaseEntry) -> bool {
        let digest = |case: &CaseEntry| &self.worlds[case.world].digest;
        a.world == b.world || (digest(a).is_some() && digest(a) == digest(b))
    }
}

impl CaseEntry {
    pub fn is_happy_path(&self) -> bool {
        self.categories.is_empty()
    }

    /// A built-in case has only the name of one.
    pub fn file_name(&self) -> String {
        self.file.clone().unwrap_or_else(|| format!("{}.yaml", self.name))
    }
}

impl SuiteEntry {
    pub fn new(name: Option<String>, cases: Vec<usize>, gate: Gate) -> Self {
        Self { name, cases, gate, verdict: None, gate_results: Vec::new(), statistics: None }
    }

    pub fn unnamed(cases: usize, min_pass_rate: f64) -> Self {
        Self::new(None, (0..cases).collect(), Gate { min_pass_rate: Some(min_pass_rate), ..Gate::default() })
    }

    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or("cases")
    }
}

impl Settings {
    pub const LONGEST_SECONDS: f64 = 1e6;
    pub const DEFAULT: Self = Self {
        trials: NonZeroUsize::MIN,
        min_pass_rate: 1.0,
        jobs: NonZeroUsize::MIN,
        timeout_seconds: 300.0,
        stop_early: false,
        max_tokens: None,
    };

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout_seconds)
    }
}

/// The time, as `run.json` has it.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
