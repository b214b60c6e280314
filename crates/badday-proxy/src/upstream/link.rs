//! The way to one server. Over stdio too, it takes and gives HTTP messages.

use std::sync::Arc;
use std::time::Duration;

use badday_process::{self as process, Monitor};
use bytes::Bytes;
use hyper::Method;
use hyper::header::HeaderMap;
use tokio::sync::OnceCell;

use super::client::Handshake;
use super::stdio::Gateway;
use super::web::Web;
use crate::wire::Response;

/// A connection breaks a moment before the exit that broke it is known.
const TIME_TO_DIE: Duration = Duration::from_millis(200);

pub struct Link {
    label: String,
    monitor: Option<Monitor>,
    pub(super) transport: Transport,
    pub(super) handshake: OnceCell<Handshake>,
}

pub(super) enum Transport {
    Stdio(Arc<Gateway>),
    Web(Web),
}

#[derive(Clone, Default)]
pub struct Outgoing {
    pub method: Method,
    /// What follows the server's URL: a path, a query, both or nothing.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Whether badday sends it for itself, so that nothing meant for the agent may come with the reply.
    pub is_own: bool,
}

impl Link {
    pub(super) fn new(label: String, monitor: Option<Monitor>, transport: Transport) -> Self {
        Self { label, monitor, transport, handshake: OnceCell::new() }
    }

    /// The error says what the server did, for `blame`.
    pub async fn send(&self, request: Outgoing) -> Result<Response, String> {
        match &self.transport {
            Transport::Stdio(gateway) => Ok(gateway.handle(request).await),
            Transport::Web(web) => web.send(request).await,
        }
    }

    pub fn is_stdio(&self) -> bool {
        matches!(self.transport, Transport::Stdio(_))
    }

    /// The path on the server that `location` names, if it is below the server's URL.
    pub fn inner_path(&self, location: &str) -> Option<String> {
        if let Transport::Web(web) = &self.transport { web.inner_path(location) } else { None }
    }

    /// Whether it has stopped speaking on stdio.
    pub fn is_closed(&self) -> bool {
        matches!(&self.transport, Transport::Stdio(gateway) if gateway.closure().is_some())
    }

    /// What has gone wrong with its process, if anything has.
    pub async fn ailment(&self) -> Option<String> {
        let has_exited = tokio::time::timeout(Duration::ZERO, self.monitor.as_ref()?.exited()).await.is_ok();
        if has_exited || self.is_closed() { Some(self.blame("stopped").await) } else { None }
    }

    /// A report that the server did `what`, or whatever is known to lie behind that.
    pub async fn blame(&self, what: &str) -> String {
        let Some(monitor) = &self.monitor else { return format!("{} {what}", self.label) };
        let exit = tokio::time::timeout(TIME_TO_DIE, monitor.exited()).await.ok().map(process::describe_exit);
        let closure = if let Transport::Stdio(gateway) = &self.transport { gateway.closure() } else { None };
        let what = match closure {
            Some(Err(fault)) => fault,
            Some(Ok(())) => exit.unwrap_or_else(|| "closed its stdout".to_owned()),
            None => exit.unwrap_or_else(|| what.to_owned()),
        };
        monitor.report(&format!("{} {what}", self.label))
    }
}
