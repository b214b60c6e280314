//! Relays MCP. A `tools/call` goes through the faults, and everything else passes as it is.

mod call;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hyper::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::Relay;
use super::outlet::Outlet;
use crate::upstream::Outgoing;
use crate::wire::rpc::{INVALID_REQUEST, Message, SILENCE_AFTER_CANCELLING};
use crate::wire::{HangUp, Reply, headers};
use call::McpCall;

/// Stands for a request that is not in the journal, where a call's number is wanted.
pub(super) const NO_CALL: usize = 0;

/// A server, a session, and the id of a request or an event in it.
type Key = (usize, Option<String>, String);

/// The calls that a later request of the agent's can refer to.
#[derive(Default)]
pub(super) struct Calls(Mutex<Known>);

#[derive(Default)]
struct Known {
    open: HashMap<Key, Signals>,
    /// Calls whose server closed the stream, for the client to ask for the rest.
    paused: HashMap<Key, (Signals, oneshot::Sender<(Outgoing, Outlet)>)>,
}

#[derive(Clone, Default)]
struct Signals {
    /// The agent no longer waits.
    gone: CancellationToken,
    /// It has told the server so.
    cancelled: CancellationToken,
}

impl Calls {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(server: usize, request: &Outgoing, id: impl ToString) -> Key {
    (server, headers::text(&request.headers, headers::SESSION).map(str::to_owned), id.to_string())
}

pub async fn handle(relay: &Arc<Relay>, server: usize, request: Outgoing) -> Reply {
    relay.books().secrets.learn_headers(&request.headers);
    let resumed = headers::text(&request.headers, headers::LAST_EVENT);
    let paused = resumed.and_then(|event| relay.mcp.known().paused.remove(&key(server, &request, event)));
    if let Some((signals, call)) = paused {
        let (outlet, reply) = Outlet::new(signals.gone);
        let _ = call.send((request, outlet));
        return reply.await;
    }
    if request.method == Method::DELETE && !relay.servers.links[server].is_stdio() {
        // A late call needs the session that is about to end.
        let late = relay.clone();
        let _ = relay.calls.spawn(async move { late.deliver_late(None, Duration::MAX).await }).await;
    }
    let Some(message) = Message::parse(request.body.clone()).filter(|_| request.method == Method::POST)
    else {
        return pass(relay, server, request).await;
    };
    if message.json.as_array().is_some_and(|batch| batch.iter().any(|each| each["method"] == "tools/call")) {
        return Ok(Message::error(&Value::Null, INVALID_REQUEST, "Batches are not supported.")
            .into_response(StatusCode::BAD_REQUEST));
    }
    let link = &relay.servers.links[server];
    // An agent that is a service may go on with a session that it began with an earlier trial's process.
    if link.is_stdio()
        && message.is_request()
        && !message.is_modern()
        && !["initialize", "ping"].contains(&message.method())
    {
        let _ = link.ensure_handshake().await;
    }
    match message.method() {
        "tools/call" if message.is_request() => call(relay, server, request, message).await,
        "notifications/cancelled" => {
            let open =
                relay.mcp.known().open.get(&key(server, &request, &message.params()["requestId"])).cloned();
            open.into_iter()
                .flat_map(|signals| [signals.gone, signals.cancelled])
                .for_each(|signal| signal.cancel());
            pass(relay, server, request).await
        }
        "initialize" | "server/discover" | "tools/list" => {
            // Left in the books if the agent gives up, since a server that hangs here has spoilt the trial.
            relay.books().with_server.entry(NO_CALL).or_insert((server, Instant::now()));
            let reply = pass(relay, server, request).await;
            relay.books().with_server.remove(&NO_CALL);
            reply
        }
        _ => pass(relay, server, request).await,
    }
}

async fn pass(relay: &Relay, server: usize, request: Outgoing) -> Reply {
    match relay.servers.links[server].send(request).await {
        Ok(response) => Ok(response),
        Err(what) => {
            relay.blame(server, &what).await;
            Err(HangUp)
        }
    }
}

async fn call(relay: &Arc<Relay>, server: usize, request: Outgoing, message: Message) -> Reply {
    let asked = message.params()["name"].as_str().unwrap_or_default();
    let long_name = format!("{}.{asked}", relay.servers.spec.servers[server].name);
    let tool = relay.case.world.tool(&long_name).cloned();
    let name = match &tool {
        Some(tool) => tool.name.clone(),
        // Another server's tool of this name is not the one that was called.
        None if relay.case.world.tool(asked).is_some() => long_name,
        None => asked.to_owned(),
    };
    let args = message.params().get("arguments").filter(|args| !args.is_null()).cloned().unwrap_or(json!({}));
    let (key, signals) = (key(server, &request, message.id()), Signals::default());
    let (outlet, reply) = Outlet::new(signals.gone.clone());
    let mut call = McpCall::new(server, tool, request, message, signals.clone(), Some(outlet));
    let orders = relay.admit(&name, args, &call).ok_or(HangUp)?;
    call.is_struck = orders.is_struck;
    relay.mcp.known().open.insert(key.clone(), signals.clone());
    let relay_in_task = relay.clone();
    relay.calls.spawn(async move {
        let relay = relay_in_task;
        let conclusion = relay.conduct(&orders, &mut call, &signals.gone).await;
        relay.mcp.known().open.remove(&key);
        match conclusion {
            Some(conclusion) => drop(
                relay
                    .over
                    .run_until_cancelled(signals.gone.run_until_cancelled(call.answer(conclusion)))
                    .await,
            ),
            None => {
                if signals.cancelled.is_cancelled() {
                    relay.over.run_until_cancelled(tokio::time::sleep(SILENCE_AFTER_CANCELLING)).await;
                }
                call.dismiss();
            }
        }
    });
    reply.await
}
