//! An upstream: an MCP server or an HTTP API that tools and actions call.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use axum::http::HeaderName;
use badday_files::problem::{Place, Problem};
use badday_files::yaml::Node;
use heck::ToSnakeCase;
use regex::Regex;
use serde_json::Value;
use url::Url;

use super::{duration, identifier};
use crate::settings;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT: Duration = Duration::from_mins(1);

/// A setting, as in `token ${SHELTER_UPSTREAM_GITEA_TOKEN}`.
pub static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([^{}]*)\}").expect("valid"));
/// The first three match a name in snake case.
static CREDENTIAL_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(^|_)(authorization|cookie|credentials?|passw(or)?d|secret|token|(access|api|license|private)_?key)(_|$)").expect("valid")
});
static ABOUT_A_CREDENTIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("_(at|count|dir|file|id|limit|name|path|ttl|type|ur[il])$").expect("valid"));
static PAGE_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(^|_)(continuation|next|page|pagination|sync)_token$").expect("valid"));
static URL_WITH_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"://[^/@\s]*:[^/@\s$]+@").expect("valid"));

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Http,
    Mcp,
}

pub struct UpstreamSpec {
    pub name: String,
    pub protocol: Protocol,
    pub url: Option<Url>,
    /// These three may name settings.
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
    pub headers: Vec<(HeaderName, String)>,
    /// Where the API serves its OpenAPI document, as a link from `url`.
    pub openapi: Option<String>,
    pub timeout: Duration,
    /// Where its command runs.
    pub folder: PathBuf,
    pub place: Place,
    /// As it is written.
    pub(super) source: Value,
}

pub fn is_credential(name: &str) -> bool {
    let name = name.to_snake_case();
    CREDENTIAL_NAME.is_match(&name) && !ABOUT_A_CREDENTIAL.is_match(&name) && !PAGE_TOKEN.is_match(&name)
}

/// The start of the names of an upstream's own settings.
pub fn setting_prefix(upstream: &str) -> String {
    format!("{}{}", settings::UPSTREAM.name, upstream.to_uppercase())
}

impl UpstreamSpec {
    pub fn read(key: &Node, node: &Node, folder: &Path) -> Result<Self, Problem> {
        node.only_keys(&["protocol", "url", "command", "env", "headers", "openapi", "timeout"])?;
        let protocol = node
            .require("protocol")?
            .choice("protocol", &[("http", Protocol::Http), ("mcp", Protocol::Mcp)])?;
        let foreign: &[&str] = if protocol == Protocol::Http { &["command", "env"] } else { &["openapi"] };
        if let Some((name, given)) = foreign.iter().find_map(|name| Some((name, node.get(name)?))) {
            return Err(given.problem(format!("`{name}` is for the other protocol")));
        }
        if let Some(command) = node.get("command").filter(|_| node.get("url").is_some()) {
            return Err(command.problem("an upstream has a `url` or a `command`, and not both"));
        }
        if let Some(command) = node.get("command").filter(|command| !command.is_list()) {
            return Err(command.problem("a command is a list of words").help("write `[python3, server.py]`"));
        }
        let env = node.entries_of("env")?.iter();
        let headers = node.entries_of("headers")?.iter();
        Ok(Self {
            name: identifier(key)?,
            protocol,
            url: node.optional("url", url)?,
            command: node.items_of("command").iter().map(with_variables).collect::<Result<_, _>>()?,
            env: env
                .map(|(name, value)| Ok((name.filled_text()?.to_owned(), named_value(name, value)?)))
                .collect::<Result<_, Problem>>()?,
            headers: headers
                .map(|(name, value)| Ok((header_name(name)?, named_value(name, value)?)))
                .collect::<Result<_, Problem>>()?,
            openapi: node.optional("openapi", Node::filled_text)?.map(str::to_owned),
            timeout: node.optional("timeout", |it| duration(it, MAX_TIMEOUT))?.unwrap_or(DEFAULT_TIMEOUT),
            folder: Path::new(".").join(folder),
            place: key.place(),
            source: node.json()?,
        })
    }

    /// It outranks the file's `url` or `command`.
    pub fn url_setting(&self) -> String {
        format!("{}_URL", setting_prefix(&self.name))
    }

    /// Whether it says what its tools are, so that they can be pinned.
    pub fn has_definitions(&self) -> bool {
        self.protocol == Protocol::Mcp || self.openapi.is_some()
    }
}

pub(super) fn header_name(key: &Node) -> Result<HeaderName, Problem> {
    HeaderName::try_from(key.text()?).map_err(|_| key.problem("this cannot be the name of a header"))
}

fn url(node: &Node) -> Result<Url, Problem> {
    let help = "leave `url` out, and give the whole address in the setting SHELTER_UPSTREAM_NAME_URL";
    let url = Url::parse(node.text()?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match url {
        _ if VARIABLE.is_match(node.text()?) => Err(node.problem("a `url` cannot name a setting").help(help)),
        Some(url)
            if url.password().is_some()
                || url.query_pairs().any(|(name, _)| name == "key" || is_credential(&name)) =>
        {
            Err(node.problem("this URL holds a password or a key").help(help))
        }
        url => url.ok_or_else(|| node.problem("a `url` starts with http:// or https://")),
    }
}

/// The agent and the gateway read this file too, so it may hold no credential.
fn named_value(name: &Node, value: &Node) -> Result<String, Problem> {
    let text = with_variables(value)?;
    if is_credential(name.text()?) && !VARIABLE.is_match(&text) {
        return Err(literal_credential(name));
    }
    Ok(text)
}

fn literal_credential(node: &Node) -> Problem {
    let help = "name a setting, which only `shelter tools` holds: `${SHELTER_UPSTREAM_NAME_TOKEN}`";
    node.problem("a credential may not stand in the file").help(help)
}

fn with_variables(node: &Node) -> Result<String, Problem> {
    let (text, prefix) = (node.text()?, settings::UPSTREAM.name);
    if URL_WITH_PASSWORD.is_match(text) {
        return Err(literal_credential(node));
    }
    match VARIABLE.captures_iter(text).find(|found| !found[1].starts_with(prefix)) {
        Some(found) => Err(node
            .problem(format!("`{}` is not a setting that only `shelter tools` holds", &found[0]))
            .help(format!("start its name with {prefix}"))),
        None => Ok(text.to_owned()),
    }
}
