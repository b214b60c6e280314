//! Describes the agent before the run, and notices if it changes during it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use badday_core::plain;
use badday_model::VersionRoute;
use hyper::HeaderMap;
use regex::Regex;
use serde_json::{Map, Value};

use super::{material, prompt};
use crate::agent::Agent;
use crate::cli::AgentArgs;
use crate::exit::Failure;
use crate::record::AgentEntry;
use crate::secrets::Secrets;
use crate::terminal::problem::general_warning;

/// The keys of `/version` that say what the agent is. Others, such as its uptime, change all the time.
static IDENTIFYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)version|commit|revision|sha|digest|hash|(?:^|\.)(?:build|model|prompt|tools|config)(?:[_.]?(?:id|name))?$").expect("valid")
});

pub struct Witness {
    pub at_start: AgentEntry,
    command: Vec<String>,
    folder: PathBuf,
    /// One that the agent reads for itself, and so may read anew.
    prompt_file: Option<PathBuf>,
    route: Option<VersionRoute>,
    secrets: Secrets,
}

impl Witness {
    pub async fn new(agent: &Agent, args: &AgentArgs, secrets: &Secrets) -> Result<Self, Failure> {
        let mut entry = agent.describe();
        entry.command = (!args.command.is_empty()).then(|| secrets.scrub_command(&args.command));
        entry.cwd = args.cwd.as_ref().map(|folder| folder.display().to_string());
        entry.url = secrets.scrub_command(entry.url.as_slice()).pop();
        let mut witness = Self {
            command: args.command.clone(),
            folder: args.cwd.clone().unwrap_or_default(),
            prompt_file: args.prompt_file.clone(),
            route: version_route(agent, args)?,
            secrets: secrets.clone(),
            at_start: entry,
        };
        match witness.ask().await {
            Some(Ok(version)) => witness.at_start.version = Some(version),
            Some(Err(cause)) if args.version_url.is_some() => {
                general_warning(
                    &format!("the agent did not tell its version: {cause}"),
                    "the record has null for it",
                );
            }
            _ => {}
        }
        witness.route.take_if(|_| witness.at_start.version.is_none());
        witness.at_start.scripts = material::scripts(&witness.command, &witness.folder);
        let prompt = args.system_prompt.as_deref().or(args.prompt_file.as_deref());
        witness.at_start.prompt =
            prompt.map(|path| prompt::describe(path, witness.at_start.version.as_ref())).transpose()?;
        Ok(witness)
    }

    /// The facts that are no longer as at the start. A route that does not answer has shown no change.
    pub async fn drift(&self) -> BTreeMap<String, Option<String>> {
        let mut now =
            AgentEntry { scripts: material::scripts(&self.command, &self.folder), ..self.at_start.clone() };
        if let Some(Ok(version)) = self.ask().await {
            now.version = Some(version);
        }
        if let Some(path) = &self.prompt_file {
            now.prompt = prompt::describe(path, None).ok();
        }
        let (old, new) = (facts(&self.at_start), facts(&now));
        let changed = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name));
        changed.map(|name| (name.clone(), new.get(name).cloned())).collect()
    }

    async fn ask(&self) -> Option<Result<Map<String, Value>, String>> {
        let version = self.route.as_ref()?.ask().await;
        Some(
            version
                .map(|version| self.secrets.clone().scrub_foreign(version))
                .map_err(|cause| self.secrets.scrub_text(&cause)),
        )
    }
}

/// What makes this agent the one that it is, and could change while it runs.
pub fn facts(agent: &AgentEntry) -> BTreeMap<String, String> {
    let mut facts = BTreeMap::new();
    facts.extend(agent.prompt.as_ref().map(|prompt| ("prompt digest".to_owned(), prompt.digest.clone())));
    facts.extend(agent.scripts.iter().map(|(name, digest)| (format!("script {name}"), digest.clone())));
    let mut fields: Vec<(String, &Value)> =
        agent.version.iter().flatten().map(|(key, value)| (key.clone(), value)).collect();
    while let Some((path, value)) = fields.pop() {
        match value {
            Value::Object(inner) => {
                fields.extend(inner.iter().map(|(key, value)| (format!("{path}.{key}"), value)))
            }
            _ if IDENTIFYING.is_match(&path) => drop(facts.insert(format!("reported {path}"), plain(value))),
            _ => {}
        }
    }
    facts
}

/// The service's headers go only to the service.
fn version_route(agent: &Agent, args: &AgentArgs) -> Result<Option<VersionRoute>, Failure> {
    let Some(url) = args.version_url.clone().or_else(|| agent.version_url()) else { return Ok(None) };
    let origin = |url: &String| url::Url::parse(url).ok().map(|url| url.origin());
    let is_own = args.agent_url.as_ref().is_some_and(|service| origin(service) == origin(&url));
    let headers: HeaderMap = args.header.iter().filter(|_| is_own).cloned().collect();
    VersionRoute::new(&url, headers)
        .map(Some)
        .map_err(|error| Failure::usage(error.to_string(), "check --version-url"))
}
