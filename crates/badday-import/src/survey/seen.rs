//! What the hooks have reported, in the order in which it happened.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use badday_hooks::Outline;
use badday_redact::Secrets;
use serde::Deserialize;
use serde_json::{Value, json};

use super::request::Request;

const MOST_EVENTS: usize = 200_000;
/// A larger file is a bundle, and none that a person wrote.
const MOST_SOURCE_BYTES: usize = 1 << 20;
const MOST_KEPT_BYTES: u64 = 256 << 20;
const WRITING_VERBS: [&str; 6] = ["insert", "update", "delete", "replace", "merge", "truncate"];

#[derive(Default)]
pub(super) struct Seen {
    pub cwd: PathBuf,
    pub has_started: bool,
    pub problem: Option<String>,
    /// The user's own, by path.
    pub modules: BTreeMap<PathBuf, Module>,
    pub events: Vec<Event>,
    /// The agent's, with what it has loaded from `.env`.
    pub env: BTreeMap<String, String>,
    /// Each file that the agent opened to write, as it was before.
    pub originals: BTreeMap<PathBuf, Original>,
    keeping: PathBuf,
    kept_bytes: u64,
}

pub(super) struct Module {
    pub source: String,
    pub outline: Outline,
    /// A copy of the user's folder would still load it from where it is.
    pub is_fixed: bool,
}

pub(super) enum Original {
    Missing,
    Kept(PathBuf),
    NotKept,
}

#[derive(Deserialize)]
pub(super) struct Event {
    /// The user's functions that led to it, outermost first, each as `file:name`.
    pub within: Vec<String>,
    #[serde(flatten)]
    pub fact: Fact,
}

#[derive(Deserialize)]
#[serde(tag = "saw", rename_all = "snake_case")]
pub(super) enum Fact {
    Call(Call),
    Request(Request),
    File { path: PathBuf, relative: bool },
    Sqlite { path: PathBuf, relative: bool, verb: String },
    Postgres(Postgres),
    Connection { host: String, port: u16 },
    Program { name: String },
    Memory { name: String, scalar: bool },
    Server { command: Vec<String>, cwd: PathBuf, env: BTreeMap<String, String> },
}

#[derive(Deserialize)]
pub(super) struct Call {
    pub function: String,
    /// The start of each argument that is a text.
    pub texts: Vec<String>,
    /// How many arguments a model could have written.
    pub data: usize,
    /// One of them is a function.
    pub callback: bool,
}

#[derive(Deserialize)]
pub(super) struct Postgres {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub database: String,
    pub password: bool,
    pub verb: String,
}

impl Fact {
    /// Whether it changes some state, or only reads it. It may do neither.
    pub fn writes(&self) -> Option<bool> {
        match self {
            Self::Request(Request::Api { is_write, .. }) => Some(*is_write),
            Self::File { path, .. } => (!is_incidental(path)).then_some(true),
            Self::Memory { .. } => Some(true),
            Self::Sqlite { verb, .. } | Self::Postgres(Postgres { verb, .. }) => {
                (verb == "select").then_some(false).or(WRITING_VERBS.contains(&&**verb).then_some(true))
            }
            _ => None,
        }
    }
}

/// A log, a lock, a cache or a device.
pub(super) fn is_incidental(path: &Path) -> bool {
    let is_cache = |part: &std::ffi::OsStr| part.to_string_lossy().to_lowercase().ends_with("cache");
    ["/dev", "/proc"].iter().any(|root| path.starts_with(root))
        || path.extension().is_some_and(|it| ["log", "lock", "pid", "pyc"].iter().any(|other| it == *other))
        || path.iter().any(|part| is_cache(part) || part == "node_modules")
}

impl Seen {
    pub fn new(cwd: PathBuf, keeping: PathBuf) -> Self {
        Self { cwd, keeping, ..Self::default() }
    }

    /// Gives the reply, if the message needs one.
    pub fn take(&mut self, mut message: Value) -> Option<Value> {
        self.has_started = true;
        if let Some((source, path)) = message["instrument"].as_str().zip(message["path"].as_str()) {
            return Some(self.instrument(source, path));
        }
        if let Some(problem) = message["problem"].as_str() {
            self.problem = Some(problem.to_owned());
        }
        if message["saw"] == "module" {
            let outline = Outline::deserialize(&message).ok()?;
            self.add_module(message["file"].as_str()?, outline, message["fixed"] == true);
            return None;
        }
        let event = Event::deserialize(&message).ok().filter(|_| self.events.len() < MOST_EVENTS)?;
        if let Fact::File { path, .. } | Fact::Sqlite { path, .. } = &event.fact {
            self.env.extend(BTreeMap::deserialize(message.get_mut("env")?.take()).unwrap_or_default());
            if !self.originals.contains_key(path) && !is_incidental(path) && path.is_absolute() {
                let original = self.keep(path);
                self.originals.insert(path.clone(), original);
            }
        }
        self.events.push(event);
        None
    }

    /// What cannot be read runs as it is.
    fn instrument(&mut self, source: &str, path: &str) -> Value {
        let is_read = source.len() <= MOST_SOURCE_BYTES;
        let Some(Ok((rewritten, outline))) = is_read.then(|| badday_hooks::survey(source, path)) else {
            return json!({"source": source, "functions": [], "others": [], "insertions": []});
        };
        self.add_module(path, outline, false);
        json!(rewritten)
    }

    fn add_module(&mut self, path: &str, outline: Outline, is_fixed: bool) {
        let source = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        self.modules.insert(path.into(), Module { source, outline, is_fixed });
    }

    /// SQLite may have its latest rows in a second file.
    fn keep(&mut self, path: &Path) -> Original {
        let Some(size) = fs::metadata(path).ok().map(|it| it.len()) else { return Original::Missing };
        let kept = self.keeping.join(self.originals.len().to_string());
        if !path.is_file() || self.kept_bytes + size > MOST_KEPT_BYTES || fs::copy(path, &kept).is_err() {
            return Original::NotKept;
        }
        self.kept_bytes += size;
        let _ = fs::copy(with_wal(path), with_wal(&kept));
        Original::Kept(kept)
    }

    pub fn requests(&self) -> impl Iterator<Item = (&Event, &Request)> {
        self.events.iter().filter_map(|event| match &event.fact {
            Fact::Request(request) => Some((event, request)),
            _ => None,
        })
    }

    pub fn sources_have(&self, text: &str) -> bool {
        self.modules.values().any(|module| module.source.contains(text))
    }

    pub fn secrets(&self, command: &[String]) -> Secrets {
        let mut secrets = Secrets::in_environment();
        self.env.iter().for_each(|(name, value)| secrets.learn_setting(name, value));
        secrets.learn_command(command);
        secrets
    }

    /// `shop:refund` for `/home/app/shop.py:refund`.
    pub fn selector(&self, key: &str) -> String {
        let (file, name) = key.rsplit_once(':').unwrap_or_default();
        let file = Path::new(file);
        let outside = || file.iter().skip(file.iter().count().saturating_sub(2).max(1)).collect();
        let path = file.strip_prefix(&self.cwd).map_or_else(|_| outside(), Path::to_owned);
        let path = path.to_string_lossy();
        format!("{}:{name}", path.strip_suffix(".py").filter(|it| !it.contains(['/', '.'])).unwrap_or(&path))
    }
}

pub(super) fn with_wal(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}
