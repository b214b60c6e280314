//! Relays the requests to an HTTP API. Each one is a call.

use std::sync::Arc;

use badday_core::{
    Delivered, Forwarder, Reply as ToolReply, Request, Route, ToolResponse, Variant, World, split_operation,
};
use bytes::{Bytes, BytesMut};
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use hyper::http::response::Parts;
use tokio_util::sync::CancellationToken;

use super::responder::Responder;
use crate::proxy::Proxy;
use crate::upstream::links::{Links, Translation};
use crate::upstream::protocol::{self, Dialect};
use crate::upstream::{Connection, Outgoing, ServerError, UpstreamBackend, api};
use crate::wire::{self, HangUp, MAX_MESSAGE_BYTES, ReadError, Reply, events};

struct ApiCall {
    upstream: Arc<UpstreamBackend>,
    server: usize,
    request: Outgoing,
    dialect: Dialect,
    /// The upstream's reply, as it came.
    reply: Option<(Parts, Content)>,
}

enum Content {
    Whole(Bytes),
    Unread(wire::Body),
}

/// How the agent reached the API.
pub(crate) struct Base {
    /// What it has in place of the world's `url`.
    pub(crate) url: String,
    pub(crate) is_host: bool,
    /// Which host it called, where the world names several.
    pub(crate) host: Option<String>,
}

pub(crate) async fn handle(
    proxy: &Arc<Proxy>,
    upstream: &Arc<UpstreamBackend>,
    server: usize,
    base: Base,
    mut request: Outgoing,
) -> Reply {
    upstream.learn_headers(&request.headers);
    upstream.secrets().learn_url(&format!("http://localhost{}", request.target));
    let (name, mut args, dialect) = identify(&proxy.case.world, &request);
    // An operation's name and arguments say enough, and S3 has the bucket only here.
    let host = base.host.filter(|_| split_operation(&name).1.is_none());
    if let Some((host, args)) = host.zip(args.as_object_mut()) {
        args.entry("host").or_insert(host.into());
    }
    let links = upstream.servers.connections[server].links().ok_or(HangUp)?;
    let translation = links.by(&base.url, base.is_host);
    translation.record(&mut args);
    links.to_server(&translation, &mut request);
    let open = proxy.arrive(&name, args).ok_or(HangUp)?;
    let mut call = ApiCall { upstream: upstream.clone(), server, request, dialect, reply: None };
    let (proxy_in_task, gone) = (proxy.clone(), CancellationToken::new());
    let (responder, reply) = Responder::new(gone.clone());
    proxy.calls.spawn(async move {
        let proxy = proxy_in_task;
        let Some(conclusion) = proxy.forward(open, &mut call, &gone).await else { return };
        let answer = proxy
            .over
            .run_until_cancelled(gone.run_until_cancelled(call.answer(conclusion.reply, &translation)));
        responder.finish(answer.await.flatten().unwrap_or(Err(HangUp)));
    });
    reply.await
}

/// The most specific route that the request is on, or else its own method and path. Any operation follows that.
fn identify(world: &World, request: &Outgoing) -> (String, serde_json::Value, Dialect) {
    let (method, path) =
        (request.method.as_str(), Some(api::path_of(request)).filter(|it| !it.is_empty()).unwrap_or("/"));
    let routes =
        world.tools.iter().filter_map(|tool| Some((tool.route()?, tool.route()?.matches(method, path)?)));
    let routes: Vec<_> = routes.collect();
    let looseness = |(route, parameters): &&(&Route, Vec<(String, String)>)| {
        (
            route.path.contains("{*"),
            parameters.len(),
            parameters.iter().map(|(_, it)| it.len()).sum::<usize>(),
        )
    };
    let (path, parameters) =
        routes.iter().min_by_key(looseness).map_or((path, &[][..]), |(route, found)| (&route.path, found));
    let mut headers = Route::usual_headers();
    headers.extend(
        routes.iter().filter(|(route, _)| route.path == path).flat_map(|(route, _)| route.headers.clone()),
    );
    let mut args = api::arguments(request, parameters, &headers);
    let (dialect, operation) = protocol::identify(request, &mut args);
    (format!("{method} {path}{}", operation.map(|it| format!(" {it}")).unwrap_or_default()), args, dialect)
}

impl ApiCall {
    fn connection(&self) -> &Connection {
        &self.upstream.servers.connections[self.server]
    }

    fn links(&self) -> &Links {
        self.connection().links().expect("an API is on HTTP")
    }

    async fn answer(mut self, reply: ToolReply, translation: &Translation) -> Reply {
        let (mut head, mut content) = match reply {
            ToolReply::Error(error) => return self.dialect.error(&error).await,
            ToolReply::Altered(mut response) => {
                self.dialect.restore(&mut response);
                let (head, bytes) = api::write(&response);
                (head, Content::Whole(bytes))
            }
            ToolReply::AsReceived => self.reply.take().ok_or(HangUp)?,
        };
        let bytes = if let Content::Whole(bytes) = &mut content { Some(bytes) } else { None };
        self.links().to_agent(translation, &mut head, bytes);
        let body = match content {
            Content::Whole(bytes) => wire::whole(bytes),
            Content::Unread(body) => body,
        };
        Ok(wire::Response::from_parts(head, body))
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
                let mut response = api::read(&head, Some(whole.clone()), Some(self.links()));
                self.dialect.interpret(&mut response);
                self.reply = Some((head, Content::Whole(whole)));
                return Ok(response);
            };
            start.extend_from_slice(&chunk.map_err(|_| ReadError::BrokeOff)?);
        }
        let response = api::read(&head, None, Some(self.links()));
        self.reply =
            Some((head, Content::Unread(wire::streamed(stream::iter([Ok(start.freeze())]).chain(rest)))));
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
            dialect: self.dialect.clone(),
            reply: None,
        })
    }
}
