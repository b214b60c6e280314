//! Decides what a request to the boundary is for.

use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body;
use hyper::header::{HOST, HeaderMap, ORIGIN};
use hyper::{Request, StatusCode, Uri};

use super::mcp::Mcp;
use super::{plain, reply};
use crate::proxy::Proxy;
use crate::relay::{self, Relay};
use crate::upstream::Outgoing;
use crate::wire::{HangUp, MAX_MESSAGE_BYTES, Reply};

pub(super) struct Routes {
    /// The unguessable start of each path. A fixed address has none.
    prefix: String,
    is_loopback: bool,
    proxy: Arc<Proxy>,
    fake: Mcp,
}

enum Route<'a> {
    FakeMcp,
    Mcp(&'a Arc<Relay>, usize),
    Api(&'a Arc<Relay>, usize),
    ToolList,
    Tool(&'a str),
}

impl Routes {
    pub(super) fn new(proxy: Arc<Proxy>, prefix: String, is_loopback: bool) -> Arc<Self> {
        Arc::new(Self { prefix, is_loopback, fake: Mcp::new(proxy.clone()), proxy })
    }

    pub(super) async fn handle<B>(self: Arc<Self>, request: Request<B>) -> Reply
    where
        B: Body<Data = Bytes, Error: Into<Box<dyn std::error::Error + Send + Sync>>>,
    {
        let (head, body) = request.into_parts();
        let uri = head.uri.clone();
        let path =
            uri.path().strip_prefix(&self.prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let Some((path, route)) = path.and_then(|path| Some((path, self.route(path)?))) else {
            return Ok(reply::error(StatusCode::NOT_FOUND, "not_found", "There is nothing at this address."));
        };
        // MCP requires this. Elsewhere a secret path is guard enough, and an API's headers are its own affair.
        let is_guarded = self.prefix.is_empty() || matches!(route, Route::FakeMcp | Route::Mcp(..));
        if is_guarded && self.is_from_another_site(&head.headers) {
            return Ok(reply::error(
                StatusCode::FORBIDDEN,
                "forbidden",
                "This host or origin is not allowed.",
            ));
        }
        let body = match Limited::new(body, MAX_MESSAGE_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                let message = format!("A request may hold up to {} MiB.", MAX_MESSAGE_BYTES >> 20);
                return Ok(reply::error(StatusCode::PAYLOAD_TOO_LARGE, "too_large", &message));
            }
            Err(_) => return Err(HangUp),
        };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let onward = |target| Outgoing {
            method: head.method.clone(),
            target,
            headers: head.headers.clone(),
            body: body.clone(),
            is_own: false,
        };
        match route {
            Route::FakeMcp => self.fake.handle(Request::from_parts(head, body)).await,
            Route::Mcp(relay, server) => relay::mcp::handle(relay, server, onward(query)).await,
            Route::Api(relay, server) => {
                relay::api::handle(relay, server, &self.prefix, onward(format!("{path}{query}"))).await
            }
            Route::ToolList => Ok(plain::list(&self.proxy, &head.method)),
            Route::Tool(tool) => plain::call(&self.proxy, &head.method, tool, &body).await,
        }
    }

    fn route<'a>(&'a self, path: &'a str) -> Option<Route<'a>> {
        let relay = self.proxy.relay();
        let api = relay.and_then(|relay| Some(Route::Api(relay, relay.servers.spec.http_server()?)));
        let mcp = |name: Option<&str>| {
            let Some(relay) = relay else { return name.is_none().then_some(Route::FakeMcp) };
            let mut servers = relay.servers.spec.servers.iter();
            Some(Route::Mcp(
                relay,
                servers.position(|server| server.is_mcp && name.is_none_or(|name| name == server.name))?,
            ))
        };
        match path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
            _ if mcp(None).is_none() => api,
            ["mcp"] => mcp(None),
            ["mcp", name] => mcp(Some(name)),
            ["tools"] => Some(Route::ToolList),
            ["tools", tool] => Some(Route::Tool(tool)),
            [] if self.prefix.is_empty() => api.or_else(|| mcp(None)),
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
