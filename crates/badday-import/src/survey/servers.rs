//! Drafts the HTTP APIs and the MCP servers that the agent reached.

use std::collections::BTreeMap;
use std::path::Path;

use badday_core::flow;
use badday_files::system::is_loopback;
use serde_json::{Value, json};
use url::Url;

use super::request::Request;
use super::seen::{Fact, Seen};
use super::settings::Start;
use super::tools::Tools;
use crate::init::withhold_credentials;

/// Frameworks send their traces here.
const TRACING_PATHS: [&str; 6] =
    ["/traces/ingest", "/v1/traces", "/v1/metrics", "/v1/logs", "/runs/multipart", "/api/public/ingestion"];

pub(super) struct Api {
    /// As `host` takes it.
    pub host: String,
    pub origin: String,
    pub is_local: bool,
    /// Something was sent to it that may have changed it.
    pub is_written: bool,
    pub is_in_tool: bool,
}

/// Those that were written to come first.
pub(super) fn apis(seen: &Seen, tools: &Tools) -> Vec<Api> {
    let others: Vec<&Url> = (seen.requests())
        .filter_map(|(_, request)| match request {
            Request::Model { url, .. } => url.as_ref(),
            Request::Mcp { url } => Some(url),
            _ => None,
        })
        .collect();
    let mut all = BTreeMap::new();
    for (event, request) in seen.requests() {
        let Request::Api { url, is_write } = request else { continue };
        let tool = tools.around(event);
        let is_other =
            |other: &&Url| other.origin() == url.origin() && (tool.is_none() || other.path() == url.path());
        if others.iter().any(is_other) || TRACING_PATHS.iter().any(|end| url.path().ends_with(end)) {
            continue;
        }
        let origin = url.origin().ascii_serialization();
        let host = origin.split_once("://").unwrap_or_default().1.to_owned();
        let new = Api {
            host,
            origin: origin.clone(),
            is_local: is_loopback(url),
            is_written: false,
            is_in_tool: false,
        };
        let api = all.entry(origin).or_insert(new);
        // A search may be a POST.
        api.is_written |= *is_write && !tool.is_some_and(|tool| tool.reads());
        api.is_in_tool |= tool.is_some();
    }
    let mut all: Vec<Api> = all.into_values().collect();
    all.sort_by_key(|api| !api.is_written);
    all
}

impl Api {
    pub fn line(&self) -> String {
        let url = if self.is_local { &self.origin } else { "http://127.0.0.1:8080" };
        format!("http: {}", flow(&json!({"host": self.host, "url": url})))
    }
}

pub(super) struct Mcp {
    pub name: String,
    /// With a variable in place of each credential.
    pub body: Value,
    pub variables: Vec<String>,
    url: Option<Url>,
}

/// `back` leads from the world's folder to the user's.
pub(super) fn mcp_servers(seen: &Seen, back: &Path) -> Vec<Mcp> {
    let mut found: Vec<(Value, Option<Url>)> = Vec::new();
    for event in &seen.events {
        let server = match &event.fact {
            Fact::Request(Request::Mcp { url }) => (json!({"url": url.as_str()}), Some(url.clone())),
            Fact::Server { command, cwd, env } => {
                let cwd = cwd
                    .strip_prefix(&seen.cwd)
                    .map_or(cwd.clone(), |it| back.join(it).components().collect());
                let mut body = json!({"command": command, "cwd": cwd});
                if !env.is_empty() {
                    body["env"] = json!(env);
                }
                (body, None)
            }
            _ => continue,
        };
        if !found.contains(&server) {
            found.push(server);
        }
    }
    let is_alone = found.len() == 1;
    let named = found.into_iter().zip(1..).map(|((mut body, url), number)| {
        let (name, mut variables) =
            (if is_alone { "tools".to_owned() } else { format!("server{number}") }, Vec::new());
        withhold_credentials(&name, &mut body, &mut variables);
        Mcp { name, body, variables, url }
    });
    named.collect()
}

impl Mcp {
    pub fn remote_host(&self) -> Option<&str> {
        self.url.as_ref().filter(|url| !is_loopback(url))?.host_str()
    }

    /// Has a trial give the agent badday's URL in place of this server's, and says where.
    pub fn redirect(&self, seen: &Seen, start: &mut Start) -> Option<String> {
        let own = self.url.as_ref()?.as_str().trim_end_matches('/');
        start.redirect(seen, |text, _| (text.trim_end_matches('/') == own).then(|| "{mcp_url}".to_owned()))
    }

    /// The edit without which the agent goes around badday.
    pub fn edit(&self, is_alone: bool) -> String {
        let suffix = if is_alone { String::new() } else { format!("_{}", self.name.to_uppercase()) };
        match self.url {
            Some(_) => format!(
                "The agent has this MCP server's URL in its code. Have it use BADDAY_MCP_URL{suffix} where that is set."
            ),
            None => format!(
                "The agent starts this MCP server itself. Where BADDAY_MCP_URL{suffix} is set, have it start `badday connect` with that URL instead."
            ),
        }
    }
}
