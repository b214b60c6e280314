//! Decides what a request to the tool server is for.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HOST, HeaderMap, HeaderValue, ORIGIN, UPGRADE};
use hyper::http::uri::Authority;
use hyper::upgrade::OnUpgrade;
use hyper::{Request, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::mcp_server::McpServer;
use super::{bridge, plain};
use crate::proxy::Proxy;
use crate::relay::api::{self, Base};
use crate::upstream::{Outgoing, UpstreamBackend};
use crate::wire::server::MAX_CONNECTIONS;
use crate::wire::{self, HangUp, MAX_MESSAGE_BYTES, Reply, headers, lines, told};

pub(super) struct Routes {
    /// The unguessable start of each path. A fixed address has none.
    prefix: String,
    is_loopback: bool,
    proxy: Arc<Proxy>,
    pub(super) mcp: Vec<Arc<McpServer>>,
    /// Limits the connections that have become streams of lines.
    streams: Arc<Semaphore>,
    /// Ends those connections.
    pub(super) closed: CancellationToken,
}

enum Route<'a> {
    Mcp(usize),
    Api(&'a Arc<UpstreamBackend>, usize),
    ToolList,
    Tool(&'a str),
}

impl Routes {
    pub(super) fn new(proxy: Arc<Proxy>, prefix: String, is_loopback: bool) -> Arc<Self> {
        let (mcp, streams) = (McpServer::all(&proxy), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        Arc::new(Self { prefix, is_loopback, proxy, mcp, streams, closed: CancellationToken::new() })
    }

    pub(super) async fn handle(self: Arc<Self>, request: Request<Incoming>) -> Reply {
        let (mut head, body) = request.into_parts();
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
        if let (Route::Mcp(server), true) =
            (&route, head.headers.get(UPGRADE).is_some_and(|it| it == lines::PROTOCOL))
            && let Some(upgrade) = head.extensions.remove()
        {
            return self.serve_lines(self.mcp[*server].clone(), upgrade).await;
        }
        let body = match read_body(body).await {
            Ok(body) => body,
            Err(refusal) => return refusal,
        };
        let host = headers::text(&head.headers, "host").and_then(|host| host.parse::<Authority>().ok());
        let url = format!("http://{}{}", host.as_ref().map_or("localhost", Authority::as_str), self.prefix);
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
            Route::Mcp(server) => self.mcp[server].handle(onward(query, body)).await,
            Route::Api(upstream, server) => {
                let (base, request) =
                    (Base { url, is_host: false, host: None }, onward(format!("{path}{query}"), body));
                api::handle(&self.proxy, upstream, server, base, request).await
            }
            Route::ToolList => Ok(plain::list(&self.proxy, &method)),
            Route::Tool(tool) => plain::call(&self.proxy, &method, tool, &body).await,
        }
    }

    /// For `badday connect`. It waits for its replies before it closes the connection, so to close it is to hang up.
    async fn serve_lines(&self, server: Arc<McpServer>, upgrade: OnUpgrade) -> Reply {
        let permit = self.streams.clone().acquire_owned().await;
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            let (_permit, stream) = (permit, TokioIo::new(upgrade.await.ok()?));
            bridge::serve(server, tokio::io::split(stream), Duration::ZERO, |_| {}).await.ok()
        }));
        let mut response = wire::empty(StatusCode::SWITCHING_PROTOCOLS);
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("upgrade"));
        response.headers_mut().insert(UPGRADE, HeaderValue::from_static(lines::PROTOCOL));
        Ok(response)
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

/// The whole body, or what the client gets for one that cannot be had.
pub(super) async fn read_body(body: Incoming) -> Result<Bytes, Reply> {
    match Limited::new(body, MAX_MESSAGE_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => {
            let message = format!("A request may hold up to {} MiB.", MAX_MESSAGE_BYTES >> 20);
            Err(Ok(told::error(StatusCode::PAYLOAD_TOO_LARGE, "too_large", &message)))
        }
        Err(_) => Err(Err(HangUp)),
    }
}
