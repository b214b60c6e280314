//! Relays MCP. A `tools/call` goes through the faults, and everything else passes as it is.

mod call;
mod task;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::responder::Responder;
use crate::proxy::Proxy;
use crate::upstream::{Connection, Outgoing, UpstreamBackend};
use crate::wire::rpc::{INVALID_REQUEST, Message, SILENCE_AFTER_CANCELLING, parse_json};
use crate::wire::{HangUp, Reply, encoding, headers};
use call::McpCall;
use task::Task;

/// A session, and the id of a request or an event in it.
type Key = (Option<String>, String);

/// The relay to one MCP server.
pub(crate) struct McpRelay {
    upstream: Arc<UpstreamBackend>,
    /// An index into the upstream's servers.
    server: usize,
    /// The agent has ended.
    over: CancellationToken,
    calls: Mutex<Calls>,
}

/// The calls that a later request of the agent's can refer to.
#[derive(Default)]
struct Calls {
    open: BTreeMap<Key, Signals>,
    /// Calls whose server closed the stream, for the client to ask for the rest.
    paused: BTreeMap<Key, (Signals, oneshot::Sender<(Outgoing, Responder)>)>,
    /// Those whose result the agent has yet to fetch, by the task's id.
    tasks: BTreeMap<String, Task>,
}

#[derive(Clone, Default)]
struct Signals {
    /// The agent no longer waits.
    gone: CancellationToken,
    /// It has told the server so.
    cancelled: CancellationToken,
}

fn key(request: &Outgoing, id: impl ToString) -> Key {
    (headers::text(&request.headers, headers::SESSION).map(str::to_owned), id.to_string())
}

impl McpRelay {
    pub(crate) fn new(proxy: &Proxy, upstream: Arc<UpstreamBackend>, server: usize) -> Arc<Self> {
        Arc::new(Self { upstream, server, over: proxy.over.clone(), calls: Mutex::default() })
    }

    /// A server on stdio gets no headers, and its session is kept here.
    pub(crate) fn needs_headers(&self) -> bool {
        !self.connection().is_stdio()
    }

    pub(crate) fn name(&self) -> &str {
        &self.upstream.servers.spec.servers[self.server].name
    }

    pub(crate) async fn handle(self: &Arc<Self>, proxy: &Arc<Proxy>, mut request: Outgoing) -> Reply {
        self.upstream.learn_headers(&request.headers);
        let resumed = headers::text(&request.headers, headers::LAST_EVENT);
        if let Some((signals, call)) =
            resumed.and_then(|event| self.calls().paused.remove(&key(&request, event)))
        {
            let (responder, reply) = Responder::new(signals.gone);
            let _ = call.send((request, responder));
            return reply.await;
        }
        if request.method == Method::DELETE && !self.connection().is_stdio() {
            // A late call needs the session that is about to end.
            let late = proxy.clone();
            let _ = proxy.calls.spawn(async move { late.pipeline.flush().await }).await;
        }
        encoding::undo(&mut request.headers, &mut request.body);
        let message = request.parse().filter(|_| request.method == Method::POST);
        let Some(message) = message else { return self.pass(proxy, request).await };
        if is_batch_with_a_call(&request.body) {
            return Ok(Message::error(&Value::Null, INVALID_REQUEST, "Batches are not supported.")
                .into_response(StatusCode::BAD_REQUEST));
        }
        // An agent that is a service may go on with a session that it began with an earlier trial's process.
        if self.connection().is_stdio()
            && message.is_request()
            && !message.is_modern()
            && !["initialize", "ping"].contains(&message.method())
        {
            let _ = self.connection().ensure_handshake().await;
        }
        match message.method() {
            "tools/call" if message.is_request() => self.call(proxy, request, message).await,
            "notifications/cancelled" => {
                let open = self.calls().open.get(&key(&request, &message.params()["requestId"])).cloned();
                open.into_iter()
                    .flat_map(|signals| [signals.gone, signals.cancelled])
                    .for_each(|signal| signal.cancel());
                self.pass(proxy, request).await
            }
            "initialize" | "server/discover" | "tools/list" => {
                let reply = self.upstream.await_setup(self.server, self.pass(proxy, request)).await;
                // The handshake is made, and the agent's first call is usually some time off.
                if message.method() == "tools/list" {
                    drop(
                        proxy
                            .pipeline
                            .start(|observer| self.upstream.stdio_server_of(observer) == Some(self.server)),
                    );
                }
                reply
            }
            "tasks/get" | "tasks/result" => {
                self.note_task_result(proxy, message, self.pass(proxy, request).await?).await
            }
            _ => self.pass(proxy, request).await,
        }
    }

    async fn pass(&self, proxy: &Proxy, request: Outgoing) -> Reply {
        let error = match self.connection().send(request).await {
            Ok(response) => return Ok(response),
            Err(error) => error,
        };
        proxy.pipeline.broke(self.connection().outage(error).await);
        Err(HangUp)
    }

    async fn call(self: &Arc<Self>, proxy: &Arc<Proxy>, request: Outgoing, message: Message) -> Reply {
        let (asked, world) = (message.params()["name"].as_str().unwrap_or_default(), &proxy.case.world);
        let long_name = format!("{}.{asked}", self.name());
        let name = match world.tool(&long_name) {
            Some(tool) => &tool.name,
            // Another server's tool of this name is not the one that was called.
            None if world.tool(asked).is_some() => &long_name,
            None => asked,
        };
        let args = message.params().get("arguments").filter(|args| !args.is_null()).cloned();
        let open = proxy.arrive(name, args.unwrap_or_else(|| json!({}))).ok_or(HangUp)?;
        let (key, signals) = (key(&request, message.id()), Signals::default());
        let (responder, reply) = Responder::new(signals.gone.clone());
        let mut call = McpCall::new(self.clone(), request, message, signals.clone(), Some(responder));
        self.calls().open.insert(key.clone(), signals.clone());
        let (relay, proxy_in_task) = (self.clone(), proxy.clone());
        proxy.calls.spawn(Box::pin(async move {
            let conclusion = proxy_in_task.forward(open, &mut call, &signals.gone).await;
            relay.calls().open.remove(&key);
            if let Some(conclusion) = conclusion {
                relay
                    .over
                    .run_until_cancelled(signals.gone.run_until_cancelled(call.answer(conclusion.reply)))
                    .await;
                return;
            }
            if signals.cancelled.is_cancelled() {
                relay.over.run_until_cancelled(tokio::time::sleep(SILENCE_AFTER_CANCELLING)).await;
            }
            call.dismiss();
        }));
        reply.await
    }

    fn connection(&self) -> &Connection {
        &self.upstream.servers.connections[self.server]
    }

    fn calls(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_batch_with_a_call(body: &[u8]) -> bool {
    let batch = body.trim_ascii_start().starts_with(b"[").then(|| parse_json(body)).flatten();
    batch.iter().filter_map(Value::as_array).flatten().any(|each| each["method"] == "tools/call")
}
