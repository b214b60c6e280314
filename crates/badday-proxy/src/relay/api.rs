//! Relays the requests to an HTTP API. Each one is a call.

use std::sync::Arc;

use badday_core::{Conclusion, Response, Tool};
use bytes::BytesMut;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use hyper::header::LOCATION;
use tokio_util::sync::CancellationToken;

use super::Relay;
use super::conduct::{Carrier, Part};
use super::outlet::Outlet;
use crate::tool_server::reply;
use crate::upstream::{Outgoing, api};
use crate::wire::{self, HangUp, MAX_MESSAGE_BYTES, Reply, events, headers};

struct ApiCall {
    server: usize,
    request: Outgoing,
    /// The upstream's reply, as it came.
    reply: Option<wire::Response>,
}

/// `base` is the path under which the agent reaches the API.
pub async fn handle(relay: &Arc<Relay>, server: usize, base: &str, request: Outgoing) -> Reply {
    relay.books().secrets.learn_headers(&request.headers);
    relay.books().secrets.learn_url(&format!("http://localhost{}", request.target));
    let (name, args) = identify(&relay.case.world.tools, &request);
    let mut call = ApiCall { server, request, reply: None };
    let orders = relay.admit(&name, args, &call).ok_or(HangUp)?;
    let (relay_in_task, base, gone) = (relay.clone(), base.to_owned(), CancellationToken::new());
    let (outlet, reply) = Outlet::new(gone.clone());
    relay.calls.spawn(async move {
        let relay = relay_in_task;
        let Some(conclusion) = relay.conduct(&orders, &mut call, &gone).await else { return };
        let answer =
            relay.over.run_until_cancelled(gone.run_until_cancelled(call.answer(&relay, conclusion, &base)));
        outlet.finish(answer.await.flatten().unwrap_or(Err(HangUp)));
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
    async fn answer(self, relay: &Relay, conclusion: Conclusion, base: &str) -> Reply {
        let mut reply = match conclusion.response {
            None => return reply::over_plain_http(&conclusion.told).await,
            Some(response) if response.is_altered => api::write(&response),
            Some(_) => self.reply.ok_or(HangUp)?,
        };
        // A client follows a redirect by itself, and must not leave the relay by it.
        let location = headers::text(reply.headers(), "location").filter(|_| reply.status().is_redirection());
        let path = location.and_then(|location| relay.servers.links[self.server].inner_path(location));
        if let Some(location) = path.and_then(|path| format!("{base}{path}").parse().ok()) {
            reply.headers_mut().insert(LOCATION, location);
        }
        Ok(reply)
    }

    /// A stream of events, or a body that is too large to hold, passes on unread.
    async fn exchange(&mut self, relay: &Relay, request: Outgoing) -> Result<Response, String> {
        let (head, body) = relay.servers.links[self.server].send(request).await?.into_parts();
        relay.books().secrets.learn_headers(&head.headers);
        let (mut start, mut rest) = (BytesMut::new(), body.into_data_stream());
        while start.len() <= MAX_MESSAGE_BYTES && !events::is_stream(&head.headers) {
            let Some(chunk) = rest.next().await else {
                let (response, body) = (api::read(&head, Some(&start)), wire::whole(start));
                self.reply = Some(wire::Response::from_parts(head, body));
                return Ok(response);
            };
            start.extend_from_slice(&chunk.map_err(|_| wire::BROKE_OFF)?);
        }
        let response = api::read(&head, None);
        self.reply = Some(wire::Response::from_parts(
            head,
            wire::streamed(stream::iter([Ok(start.freeze())]).chain(rest)),
        ));
        Ok(response)
    }
}

impl Carrier for ApiCall {
    fn server(&self) -> usize {
        self.server
    }

    fn deliver<'a>(
        &'a mut self,
        relay: &'a Relay,
        part: Part<'a>,
    ) -> BoxFuture<'a, Result<Response, String>> {
        Box::pin(async move {
            let request = match part {
                None => self.request.clone(),
                Some((pointer, value)) => api::with_argument(&self.request, pointer, value)
                    .ok_or("a `payload` or `batch` must be in the request's body or query")?,
            };
            match self.exchange(relay, request).await {
                Ok(response) => Ok(response),
                Err(what) => Err(relay.servers.links[self.server].blame(&what).await),
            }
        })
    }

    fn again(&self) -> Box<dyn Carrier> {
        Box::new(Self { server: self.server, request: self.request.clone(), reply: None })
    }
}
