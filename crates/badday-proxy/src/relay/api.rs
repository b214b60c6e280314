//! Relays the requests to an HTTP API. Each one is a call.

use std::sync::Arc;

use badday_core::{Delivered, Forwarder, Reply as ToolReply, Request, Tool, ToolResponse, Variant};
use bytes::BytesMut;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use hyper::header::LOCATION;
use tokio_util::sync::CancellationToken;

use super::responder::Responder;
use crate::proxy::Proxy;
use crate::upstream::{Connection, Outgoing, ServerError, UpstreamBackend, api};
use crate::wire::{self, HangUp, MAX_MESSAGE_BYTES, ReadError, Reply, events, headers, told};

struct ApiCall {
    upstream: Arc<UpstreamBackend>,
    server: usize,
    request: Outgoing,
    /// The upstream's reply, as it came.
    reply: Option<wire::Response>,
}

/// `base` is the path under which the agent reaches the API.
pub(crate) async fn handle(
    proxy: &Arc<Proxy>,
    upstream: &Arc<UpstreamBackend>,
    server: usize,
    base: &str,
    request: Outgoing,
) -> Reply {
    upstream.learn_headers(&request.headers);
    upstream.secrets().learn_url(&format!("http://localhost{}", request.target));
    let (name, args) = identify(&proxy.case.world.tools, &request);
    let open = proxy.arrive(&name, args).ok_or(HangUp)?;
    let mut call = ApiCall { upstream: upstream.clone(), server, request, reply: None };
    let (proxy_in_task, base, gone) = (proxy.clone(), base.to_owned(), CancellationToken::new());
    let (responder, reply) = Responder::new(gone.clone());
    proxy.calls.spawn(async move {
        let proxy = proxy_in_task;
        let Some(conclusion) = proxy.forward(open, &mut call, &gone).await else { return };
        let answer =
            proxy.over.run_until_cancelled(gone.run_until_cancelled(call.answer(conclusion.reply, &base)));
        responder.finish(answer.await.flatten().unwrap_or(Err(HangUp)));
    });
    reply.await
}

/// The most specific route that the request is on, or else its own method and path.
fn identify(tools: &[Arc<Tool>], request: &Outgoing) -> (String, serde_json::Value) {
    let (method, path) =
        (request.method.as_str(), Some(api::path_of(request)).filter(|it| !it.is_empty()).unwrap_or("/"));
    let routes =
        tools.iter().filter_map(|tool| Some((tool, tool.route()?, tool.route()?.matches(method, path)?)));
    match routes.min_by_key(|(_, route, parameters)| (route.path.contains("{*"), parameters.len())) {
        Some((tool, route, parameters)) => {
            (tool.name.clone(), api::arguments(request, &parameters, &route.headers))
        }
        None => {
            (format!("{method} {path}"), api::arguments(request, &[], &badday_core::Route::usual_headers()))
        }
    }
}

impl ApiCall {
    fn connection(&self) -> &Connection {
        &self.upstream.servers.connections[self.server]
    }

    async fn answer(mut self, reply: ToolReply, base: &str) -> Reply {
        let mut reply = match reply {
            ToolReply::Error(error) => return told::over_plain_http(&error).await,
            ToolReply::Altered(response) => api::write(&response),
            ToolReply::AsReceived => self.reply.take().ok_or(HangUp)?,
        };
        // A client follows a redirect by itself, and must not leave the relay by it.
        let location = headers::text(reply.headers(), "location").filter(|_| reply.status().is_redirection());
        let path = location.and_then(|location| self.connection().inner_path(location));
        if let Some(location) = path.and_then(|path| format!("{base}{path}").parse().ok()) {
            reply.headers_mut().insert(LOCATION, location);
        }
        Ok(reply)
    }

    /// A stream of events, or a body that is too large to hold, passes on unread.
    async fn exchange(&mut self, variant: &Variant) -> Result<ToolResponse, ServerError> {
        let request = match variant {
            Variant::Part { pointer, value } => {
                api::with_argument(&self.request, pointer, value).ok_or(ServerError::NoPlaceToCut)?
            }
            _ => self.request.clone(),
        };
        let sent = self.connection().send(request);
        let (head, body) = sent.await?.into_parts();
        self.upstream.learn_headers(&head.headers);
        let (mut start, mut rest) = (BytesMut::new(), body.into_data_stream());
        while start.len() <= MAX_MESSAGE_BYTES && !events::is_stream(&head.headers) {
            let Some(chunk) = rest.next().await else {
                let whole = start.freeze();
                let (response, body) = (api::read(&head, Some(whole.clone())), wire::whole(whole));
                self.reply = Some(wire::Response::from_parts(head, body));
                return Ok(response);
            };
            start.extend_from_slice(&chunk.map_err(|_| ReadError::BrokeOff)?);
        }
        let response = api::read(&head, None);
        self.reply = Some(wire::Response::from_parts(
            head,
            wire::streamed(stream::iter([Ok(start.freeze())]).chain(rest)),
        ));
        Ok(response)
    }
}

impl Forwarder for ApiCall {
    fn forward<'a>(&'a mut self, request: &'a Request) -> BoxFuture<'a, Delivered> {
        Box::pin(async move {
            let (upstream, server) = (self.upstream.clone(), self.server);
            let reply = async {
                match self.exchange(&request.variant).await {
                    Ok(response) => response.into(),
                    Err(error) => upstream.servers.connections[server].outage(error).await.into(),
                }
            };
            upstream.await_call(server, request.call, reply).await
        })
    }

    fn copy(&self) -> Box<dyn Forwarder> {
        Box::new(Self {
            upstream: self.upstream.clone(),
            server: self.server,
            request: self.request.clone(),
            reply: None,
        })
    }
}
