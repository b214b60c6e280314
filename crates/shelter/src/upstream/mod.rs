//! Calls MCP servers and HTTP APIs. A request is sent once, and its failure says whether it can have had an effect.

mod address;
mod http;
mod mcp;
mod reply;
mod secrets;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use badday_files::digest::digest;
use badday_files::terminal::brief;

use crate::config::Config;
use crate::config::call::{Call, Request};
use crate::config::pins::Definitions;
use crate::config::upstream::{Protocol, UpstreamSpec};
use crate::failure::Failure;
use crate::settings::Settings;
use address::Address;
pub use reply::Reply;
use secrets::Secrets;

/// A request relies on a list of tools that is at most this old. An approval lists them again first.
pub const TOOL_LIST_LIFE: Duration = Duration::from_secs(2);
/// An OpenAPI document can have megabytes.
const DOCUMENT_LIFE: Duration = Duration::from_mins(1);
pub const MAX_ERROR_CHARS: usize = 500;

/// The texts that it holds are the upstream's own words, without its credentials.
#[derive(Debug, Clone, thiserror::Error)]
pub enum UpstreamError {
    /// The request never left.
    #[error("it cannot be reached: {0}")]
    NotSent(String),
    #[error("the definition of its tool has changed since it was pinned")]
    Withdrawn,
    /// It turned the request down, and so did nothing.
    #[error("it refused with {code}")]
    Refused { code: String, text: String },
    /// An error in an ordinary reply, which can follow a change as well as prevent one.
    #[error("it reported an error")]
    Reported(String),
    /// The request may have had its effect.
    #[error("it gave no clear answer: {0}")]
    NoAnswer(String),
}

enum Transport {
    Http(Box<http::Api>),
    Mcp(Box<mcp::Server>),
}

pub struct Upstream {
    name: String,
    transport: Transport,
    secrets: Secrets,
    pins: Definitions,
    /// When the last listing that succeeded began. Whoever holds this lists the definitions.
    listed_at: tokio::sync::Mutex<Option<Instant>>,
    changed: Mutex<BTreeSet<String>>,
}

pub struct Upstreams(HashMap<String, Upstream>);

impl Upstreams {
    /// Each connects when it is first used. With `shows_errors`, a server's stderr is this process's.
    pub fn new(config: &Config, settings: &Settings, shows_errors: bool) -> Result<Self, Failure> {
        address::refuse_unused_settings(&config.upstreams, settings)?;
        let open = |spec: &UpstreamSpec| {
            let mut pins = config.pins.upstreams.get(&spec.name).cloned().unwrap_or_default();
            pins.retain(|_, _| spec.has_definitions());
            Ok((spec.name.clone(), Upstream { pins, ..Upstream::new(spec, settings, shows_errors)? }))
        };
        config.upstreams.iter().map(open).collect::<Result<_, _>>().map(Self)
    }

    pub fn named(&self, name: &str) -> &Upstream {
        &self.0[name]
    }

    /// Looks for changed definitions. Of an upstream that does not answer, what was last seen stands.
    pub async fn refresh(&self, patience: Duration) {
        let all =
            futures_util::future::join_all(self.0.values().map(|upstream| upstream.compare(TOOL_LIST_LIFE)));
        let _ = tokio::time::timeout(patience, all).await;
    }

    pub fn is_withdrawn(&self, call: &Call) -> bool {
        self.named(&call.upstream).changed().contains(&call.operation)
    }

    /// For a read.
    pub async fn fetch(&self, call: &Call, request: Request) -> Result<Reply, UpstreamError> {
        self.require_pinned(call, TOOL_LIST_LIFE).await?;
        self.named(&call.upstream).send(request, false).await
    }

    /// For a write, after `require_pinned`. It waits for nothing before it sends.
    pub async fn send(&self, call: &Call, request: Request) -> Result<Reply, UpstreamError> {
        self.named(&call.upstream).send(request, true).await
    }

    pub async fn require_pinned(&self, call: &Call, max_age: Duration) -> Result<(), UpstreamError> {
        self.named(&call.upstream).compare(max_age).await?;
        if self.is_withdrawn(call) { Err(UpstreamError::Withdrawn) } else { Ok(()) }
    }
}

impl Upstream {
    pub fn new(spec: &UpstreamSpec, settings: &Settings, shows_errors: bool) -> Result<Self, Failure> {
        let mut address = Address::resolve(spec, settings)?;
        Ok(Self {
            name: spec.name.clone(),
            secrets: std::mem::take(&mut address.secrets),
            transport: match spec.protocol {
                Protocol::Http => Transport::Http(Box::new(http::Api::new(spec, address)?)),
                Protocol::Mcp => Transport::Mcp(Box::new(mcp::Server::new(spec, address, shows_errors)?)),
            },
            pins: Definitions::new(),
            listed_at: tokio::sync::Mutex::default(),
            changed: Mutex::default(),
        })
    }

    /// As they are now: all of an MCP server's, and those of an API's `routes` that its document has.
    pub async fn definitions(&self, routes: &[&String]) -> Result<Definitions, UpstreamError> {
        let listed = match &self.transport {
            Transport::Http(api) => api.definitions(routes).await,
            Transport::Mcp(server) => server.definitions().await,
        };
        listed.map_err(|error| match self.without_secrets_in(error) {
            error @ UpstreamError::NotSent(_) => error,
            error => UpstreamError::NotSent(format!("its definitions could not be read, as {error}")),
        })
    }

    fn changed(&self) -> std::sync::MutexGuard<'_, BTreeSet<String>> {
        self.changed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn compare(&self, max_age: Duration) -> Result<(), UpstreamError> {
        let max_age = if matches!(self.transport, Transport::Http(_)) { DOCUMENT_LIFE } else { max_age };
        let asked_at = Instant::now();
        let mut listed_at = self.listed_at.lock().await;
        if self.pins.is_empty() || listed_at.is_some_and(|time| time + max_age > asked_at) {
            return Ok(());
        }
        let (started, present) =
            (Instant::now(), self.definitions(&self.pins.keys().collect::<Vec<_>>()).await?);
        let is_same =
            |name: &String| present.get(name).cloned().map(digest) == Some(digest(self.pins[name].clone()));
        let changed: BTreeSet<String> = self.pins.keys().filter(|name| !is_same(name)).cloned().collect();
        for operation in changed.difference(&self.changed()) {
            tracing::error!(
                upstream = self.name,
                operation,
                "a definition has changed, so its tools are withdrawn; see `shelter pin`"
            );
        }
        (*self.changed(), *listed_at) = (changed, Some(started));
        Ok(())
    }

    async fn send(&self, request: Request, is_write: bool) -> Result<Reply, UpstreamError> {
        let outcome = match (&self.transport, request) {
            (Transport::Http(api), Request::Http(request)) => api.send(request, is_write).await,
            (Transport::Mcp(server), Request::Mcp { tool, arguments }) => {
                server.call(tool, arguments, is_write).await
            }
            _ => unreachable!("a call is read for its upstream's protocol"),
        };
        outcome.map(|reply| self.secrets.in_reply(reply)).map_err(|error| self.without_secrets_in(error))
    }

    fn without_secrets_in(&self, mut error: UpstreamError) -> UpstreamError {
        if let UpstreamError::NotSent(text)
        | UpstreamError::Refused { text, .. }
        | UpstreamError::Reported(text)
        | UpstreamError::NoAnswer(text) = &mut error
        {
            *text = brief(self.secrets.in_text(text).trim(), MAX_ERROR_CHARS);
        }
        error
    }
}
