//! The connection to one server. Over stdio too, it takes and gives HTTP messages.

use std::sync::Arc;
use std::time::Duration;

use badday_core::Outage;
use badday_process::{self as process, Monitor};
use bytes::Bytes;
use hyper::Method;
use hyper::header::{CONTENT_LENGTH, HeaderMap};
use tokio::sync::OnceCell;

use super::ServerError;
use super::http_client::HttpClient;
use super::links::Links;
use super::mcp_client::Handshake;
use super::stdio::StdioServer;
use crate::wire::Response;
use crate::wire::rpc::Message;

/// A connection breaks a moment before the exit that broke it is known.
const TIME_TO_DIE: Duration = Duration::from_millis(200);

pub(crate) struct Connection {
    label: String,
    monitor: Option<Monitor>,
    pub(super) transport: Transport,
    pub(super) handshake: OnceCell<Handshake>,
}

pub(super) enum Transport {
    Stdio(Arc<StdioServer>),
    Http(HttpClient),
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
    /// Whether the server gets its `Host` header, and not that of the server's own URL.
    pub keeps_host: bool,
    /// The body, if it has been parsed.
    pub message: Option<Message>,
}

impl Outgoing {
    pub(crate) fn with_message(mut self, message: Message) -> Self {
        self.headers.remove(CONTENT_LENGTH);
        self.body = message.bytes().clone();
        self.message = Some(message);
        self
    }

    /// Parses the body, unless that has been done.
    pub(crate) fn parse(&mut self) -> Option<Message> {
        self.message = self.message.take().or_else(|| Message::parse(self.body.clone()));
        self.message.clone()
    }
}

impl Connection {
    pub(super) fn new(label: String, monitor: Option<Monitor>, transport: Transport) -> Self {
        Self { label, monitor, transport, handshake: OnceCell::new() }
    }

    pub async fn send(&self, request: Outgoing) -> Result<Response, ServerError> {
        match &self.transport {
            Transport::Stdio(server) => Ok(server.handle(request).await),
            Transport::Http(client) => Box::pin(client.send(request)).await,
        }
    }

    pub fn is_stdio(&self) -> bool {
        matches!(self.transport, Transport::Stdio(_))
    }

    /// An HTTP API has them.
    pub fn links(&self) -> Option<&Links> {
        if let Transport::Http(client) = &self.transport { client.links.as_deref() } else { None }
    }

    /// Whether it has stopped speaking on stdio.
    pub fn is_closed(&self) -> bool {
        matches!(&self.transport, Transport::Stdio(server) if server.closure().is_some())
    }

    /// What has gone wrong with its process, if anything has.
    pub async fn failure(&self) -> Option<Outage> {
        let has_exited = tokio::time::timeout(Duration::ZERO, self.monitor.as_ref()?.exited()).await.is_ok();
        if has_exited || self.is_closed() { Some(self.outage(ServerError::Stopped).await) } else { None }
    }

    /// A report that the server did `what`, or whatever is known to lie behind that.
    pub async fn outage(&self, what: ServerError) -> Outage {
        let Some(monitor) = &self.monitor else { return Outage(format!("{} {what}", self.label)) };
        let exit = tokio::time::timeout(TIME_TO_DIE, monitor.exited()).await.ok().map(process::describe_exit);
        let closure = if let Transport::Stdio(server) = &self.transport { server.closure() } else { None };
        let what = match closure {
            Some(Err(error)) => error.to_string(),
            Some(Ok(())) => exit.unwrap_or_else(|| "closed its stdout".to_owned()),
            None => exit.unwrap_or_else(|| what.to_string()),
        };
        Outage(monitor.report(&format!("{} {what}", self.label)))
    }
}
