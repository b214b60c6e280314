//! Decides what a request to the tool server is for.

use std::net::IpAddr;
use std::sync::Arc;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::header::{HOST, HeaderMap, ORIGIN};
use hyper::{Request, StatusCode, Uri};

use super::fake_mcp::Mcp;
use super::plain;
use crate::proxy::Proxy;
use crate::relay::{self, mcp::McpRelay};
use crate::upstream::{Outgoing, UpstreamBackend};
use crate::wire::{HangUp, MAX_MESSAGE_BYTES, Reply, told};

pub(crate) struct Routes {
    /// The unguessable start of each path. A fixed address has none.
    prefix: String,
    is_loopback: bool,
    proxy: Arc<Proxy>,
    pub(super) mcp: Vec<McpServer>,
}

/// What answers at one MCP address.
pub(crate) enum McpServer {
    Fake(Box<Mcp>),
    Relay(Arc<McpRelay>),
}

enum Route<'a> {
    Mcp(usize),
    Api(&'a Arc<UpstreamBackend>, usize),
    ToolList,
    Tool(&'a str),
}

impl McpServer {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Fake(_) => "tools",
            Self::Relay(relay) => relay.name(),
        }
    }
}

impl Routes {
    pub(super) fn new(proxy: Arc<Proxy>, prefix: String, is_loopback: bool) -> Arc<Self> {
        let mcp = match &proxy.upstream {
            None => vec![McpServer::Fake(Box::new(Mcp::new(proxy.clone())))],
            Some(upstream) => {
                let servers =
                    upstream.servers.spec.servers.iter().enumerate().filter(|(_, server)| server.is_mcp);
                servers
                    .map(|(index, _)| McpServer::Relay(McpRelay::new(&proxy, upstream.clone(), index)))
                    .collect()
            }
        };
        Arc::new(Self { prefix, is_loopback, proxy, mcp })
    }

    /// `server` is an index into `mcp`.
    pub(crate) async fn handle_mcp(&self, server: usize, request: Outgoing) -> Reply {
        match &self.mcp[server] {
            McpServer::Fake(fake) => fake.handle(request).await,
            McpServer::Relay(relay) => relay.handle(&self.proxy, request).await,
        }
    }

    pub(super) async fn handle(self: Arc<Self>, request: Request<Incoming>) -> Reply {
        let (head, body) = request.into_parts();
        let uri = head.uri.clone();
        let path =
            uri.path().strip_prefix(&self.prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let Some((path, route)) = path.and_then(|path| Some((path, self.route(path)?))) else {
            return Ok(told::error(StatusCode::NOT_FOUND, "not_found", "There is nothing at this address."));
        };
        // MCP requires this. Elsewhere a secret path is guard enough, and an API's headers are its own affair.
        let is_guarded = self.prefix.is_empty() || matches!(route, Route::Mcp(_));
        if is_guarded && self.is_from_another_site(&head.headers) {
            return Ok(told::error(
                StatusCode::FORBIDDEN,
                "forbidden",
                "This host or origin is not allowed.",
            ));
        }
        let body = match Limited::new(body, MAX_MESSAGE_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                let message = format!("A request may hold up to {} MiB.", MAX_MESSAGE_BYTES >> 20);
                return Ok(told::error(StatusCode::PAYLOAD_TOO_LARGE, "too_large", &message));
            }
            Err(_) => return Err(HangUp),
        };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let method = head.method.clone();
        let onward = |target, body| Outgoing {
            method: head.method,
            target,
            headers: head.headers,
            body,
            ..Outgoing::default()
        };
        match route {
            Route::Mcp(server) => self.handle_mcp(server, onward(query, body)).await,
            Route::Api(upstream, server) => {
                relay::api::handle(
                    &self.proxy,
                    upstream,
                    server,
                    &self.prefix,
                    onward(format!("{path}{query}"), body),
                )
                .await
            }
            Route::ToolList => Ok(plain::list(&self.proxy, &method)),
            Route::Tool(tool) => plain::call(&self.proxy, &method, tool, &body).await,
        }
    }

    fn route<'a>(&'a self, path: &'a str) -> Option<Route<'a>> {
        let upstream = self.proxy.upstream.as_ref();
        let api =
            upstream.and_then(|upstream| Some(Route::Api(upstream, upstream.servers.spec.http_server()?)));
        match path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
            _ if self.mcp.is_empty() => api,
            ["mcp"] => Some(Route::Mcp(0)),
            ["mcp", name] => self.mcp.iter().position(|server| server.name() == name).map(Route::Mcp),
            ["tools"] => Some(Route::ToolList),
            ["tools", tool] => Some(Route::Tool(tool)),
            [] if self.prefix.is_empty() => api.or(Some(Route::Mcp(0))),
            _ => api,
        }
    }

    /// A page in the user's browser can reach loopback too, by its own origin or by a name that it rebinds.
    fn is_from_another_site(&self, headers: &HeaderMap) -> bool {
        let is_foreign = |name| {
            headers.get(name).is_some_and(|value| {
                let uri = Uri::try_from(value.as_bytes()).unwrap_or_default();
                let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
                !(["localhost", "host.docker.internal"].contains(&host)
                    || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
            })
        };
        is_foreign(ORIGIN) || (self.is_loopback && is_foreign(HOST))
    }
}
