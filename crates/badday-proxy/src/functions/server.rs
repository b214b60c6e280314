//! The socket at which the hooks of one trial connect.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, Outage, Source, function_tool};
use futures_util::future::{OptionFuture, join};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::UnixListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::call::{self, Waiter};
use crate::agent_side::connection::{Connection, Unreadable, VERSION};
use crate::agent_side::message::{Loaded, Module, Opening, Subject};
use crate::agent_side::{AgentSide, processes};
use crate::proxy::Proxy;
use crate::wire::excerpt;

/// Dropping it takes no further connection.
pub(crate) struct HookServer {
    pub(crate) variables: [(String, String); 3],
    _accepting: AbortOnDropHandle<()>,
    /// Only this user can enter it.
    _folder: TempDir,
}

impl HookServer {
    /// There is none for a world with no functions.
    pub(crate) fn open(proxy: &Arc<Proxy>) -> io::Result<Option<Self>> {
        let Some((functions, upstream)) = proxy.case.world.functions().zip(proxy.upstream.as_ref()) else {
            return Ok(None);
        };
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir()?;
        let path = folder.path().join("s");
        let listener = UnixListener::bind(&path).map_err(|error| {
            io::Error::other(format!(
                "no socket can be made in `{}` ({error}); set TMPDIR",
                folder.path().display()
            ))
        })?;
        let (proxy_in_task, agent) = (proxy.clone(), upstream.servers.agent.clone());
        let accepting = tokio::spawn(async move {
            loop {
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                    continue;
                };
                proxy_in_task.calls.spawn(converse(
                    proxy_in_task.clone(),
                    agent.clone(),
                    Connection::new(stream),
                ));
            }
        });
        let variables = [
            ("BADDAY_HOOK".to_owned(), path.to_string_lossy().into_owned()),
            ("BADDAY_FUNCTIONS".to_owned(), json!(functions.selectors).to_string()),
            ("BADDAY_NAMES".to_owned(), json!(names(&proxy.case)).to_string()),
        ];
        Ok(Some(Self { variables, _accepting: AbortOnDropHandle::new(accepting), _folder: folder }))
    }
}

/// The observers and the classes that a hook may be asked for. Node can reach them only as their modules load.
fn names(case: &Case) -> Vec<&String> {
    let observers = case.world.upstream().into_iter().flat_map(|upstream| &upstream.observers);
    let observed = observers.filter_map(|observer| match &observer.source {
        Source::Function(name) => Some(name),
        _ => None,
    });
    let of_world = case.world.functions().into_iter().flat_map(|functions| functions.raises.values());
    observed.chain(of_world).chain(case.injections.iter().flat_map(|it| &it.raises)).collect()
}

async fn converse(proxy: Arc<Proxy>, agent: Arc<AgentSide>, mut connection: Connection) {
    let Opening { process, subject } = match proxy.over.run_until_cancelled(opening(&mut connection)).await {
        Some(Ok(opening)) => opening,
        None | Some(Err(Unreadable::Closed)) => return,
        Some(Err(cause)) => {
            proxy.pipeline.broke(Outage(format!("the agent's hook failed: {cause}")));
            return connection.send(&json!({"error": cause.to_string()})).await;
        }
    };
    match subject {
        Subject::Call(call) => call::handle(proxy, agent, connection, process, call).await,
        Subject::Loaded(loaded) => note_loaded(&proxy, &agent, loaded),
        Subject::Instrument(module) => instrument(&proxy, connection, module).await,
        Subject::Started { .. } => {
            if !std::mem::replace(&mut agent.catalog().has_hook_started, true) {
                let reading = OptionFuture::from(proxy.upstream.as_ref().map(|it| it.note_state_at_start()));
                proxy.over.run_until_cancelled(reading).await;
            }
        }
        Subject::Problem { problem } => {
            proxy.pipeline.broke(Outage(format!("the agent's hook failed: {problem}")))
        }
        Subject::Ending { .. } => end(&proxy, &agent, connection, &process).await,
    }
}

async fn opening(connection: &mut Connection) -> Result<Opening, Unreadable> {
    let message: Value = connection.receive().await?;
    let opening = serde::Deserialize::deserialize(&message).ok().filter(|_| message["v"] == VERSION);
    opening.ok_or_else(|| Unreadable::Unknown(excerpt(message.to_string().as_bytes())))
}

async fn instrument(proxy: &Proxy, mut connection: Connection, module: Module) {
    let work = move || badday_hooks::instrument(&module.source, &module.path, &module.selectors);
    let reply = match tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.to_string())) {
        Ok(instrumented) => json!(instrumented),
        Err(cause) => {
            proxy.pipeline.broke(Outage(format!("a named module could not be read: {cause}")));
            json!({"error": cause})
        }
    };
    connection.send(&reply).await;
}

fn note_loaded(proxy: &Proxy, agent: &AgentSide, loaded: Loaded) {
    let (mut catalog, world) = (agent.catalog(), &proxy.case.world);
    catalog.add(loaded);
    // Which faults are fair depends on the tools that the agent did not call, too.
    if proxy.case.is_open() {
        for name in catalog.tool_names(world) {
            proxy.pipeline.note_tool(function_tool(world, &name, &Value::Null));
        }
    }
}

/// What the process still holds would end with it.
async fn end(proxy: &Proxy, agent: &AgentSide, mut connection: Connection, process: &str) {
    let (processes, flushed) = (&agent.processes, CancellationToken::new());
    let flushing = async {
        if processes.has_kept_calls(process) {
            proxy.pipeline.flush().await;
        }
        flushed.cancel();
    };
    let waiter = Waiter { connection: &mut connection, agent, process };
    join(flushing, proxy.over.run_until_cancelled(waiter.take_jobs(&flushed))).await;
    let observers = proxy.case.world.upstream().into_iter().flat_map(|upstream| &upstream.observers);
    for observer in observers.filter(|_| processes.may_hold_state(process)) {
        let Source::Function(name) = &observer.source else { continue };
        let request = processes::request_for(name);
        let answer = proxy.over.run_until_cancelled(connection.ask(&request)).await;
        if let Some(answer) = answer.filter(|it| !matches!(it, Err(Unreadable::Closed)))
            && let Err(cause) = processes.note_reading(name, answer)
            && processes.has_called(process)
        {
            proxy.pipeline.broke(Outage(format!("the observer `{}` failed: {cause}", observer.name)));
        }
    }
    processes.note_ended(process);
    connection.send(&json!({"done": true})).await;
}
