//! An agent that badday does not start: any client that a person points at the tools.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use badday_core::Ending;
use badday_proxy::tool_server::{FixedAddress, ToolServer};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_util::sync::CancellationToken;

use super::TrialContext;
use crate::error::RunError;

pub struct ExternalClient {
    /// The MCP server that is put on stdio, by its place among them.
    on_stdio: Option<usize>,
    address: Option<FixedAddress>,
    /// Ends the client's part, which is then graded.
    stop: CancellationToken,
    notify: fn(ClientEvent),
    /// Set while a client on stdio has only asked what the server is. Some start a process just for that.
    is_probe: Arc<Mutex<Option<bool>>>,
}

/// What the person behind the client has to be told.
pub enum ClientEvent<'a> {
    /// A variable that says where the tools are.
    Variable { name: &'a str, value: &'a str },
    /// The task of a client on stdio, which ends by closing stdin.
    StdioTask(&'a str),
    /// The task of a client on HTTP. The next line of stdin is taken as its answer.
    HttpTask(&'a str),
}

impl ExternalClient {
    pub fn new(
        on_stdio: Option<usize>,
        address: Option<SocketAddr>,
        stop: CancellationToken,
        notify: fn(ClientEvent),
    ) -> Result<Self, RunError> {
        let address = address.map(FixedAddress::bind).transpose()?;
        Ok(Self { on_stdio, address, stop, notify, is_probe: Arc::default() })
    }

    /// Whether a client on stdio only asked what the server is, and so made no attempt at the task.
    pub fn was_probed(&self) -> bool {
        *self.is_probe.lock().unwrap_or_else(PoisonError::into_inner) == Some(true)
    }

    pub(super) async fn run(&self, context: &TrialContext<'_>) -> Ending {
        let tool_server = match ToolServer::open(context.proxy.clone(), self.address.as_ref()).await {
            Ok(tool_server) => tool_server,
            Err(error) => return Ending::Outage(format!("the tools could not be served: {error}")),
        };
        let serve = async {
            match self.on_stdio {
                Some(server) => self.over_stdio(context, &tool_server, server).await,
                None => self.over_http(context, &tool_server).await,
            }
        };
        context.within_limits(serve).await
    }

    async fn over_stdio(
        &self,
        context: &TrialContext<'_>,
        tool_server: &ToolServer,
        server: usize,
    ) -> Ending {
        context.proxy.prompts().iter().for_each(|prompt| (self.notify)(ClientEvent::StdioTask(prompt)));
        let is_probe = self.is_probe.clone();
        let note = move |method: &str| {
            let mut is_probe = is_probe.lock().unwrap_or_else(PoisonError::into_inner);
            *is_probe = Some(is_probe.unwrap_or(true) && method == "server/discover");
        };
        if let Some(Err(error)) = self.stop.run_until_cancelled(tool_server.serve_stdio(server, note)).await {
            return Ending::Outage(error.to_string());
        }
        context.proxy.end_turn(String::new(), false).await;
        Ending::Finished
    }

    async fn over_http(&self, context: &TrialContext<'_>, tool_server: &ToolServer) -> Ending {
        let workdir =
            context.proxy.workdir().map(|workdir| ("BADDAY_WORKDIR".to_owned(), workdir.to_owned()));
        tool_server
            .variables()
            .into_iter()
            .chain(workdir)
            .for_each(|(name, value)| (self.notify)(ClientEvent::Variable { name: &name, value: &value }));
        let mut lines = BufReader::new(tokio::io::stdin()).lines();
        for prompt in context.proxy.prompts() {
            (self.notify)(ClientEvent::HttpTask(&prompt));
            let answer = match self.stop.run_until_cancelled(lines.next_line()).await {
                Some(Ok(Some(line))) => Some(line),
                // Started in the background, it has no stdin to end it.
                Some(_) if !std::io::stdin().is_terminal() => {
                    self.stop.cancelled().await;
                    None
                }
                _ => None,
            };
            context.proxy.end_turn(answer.as_deref().unwrap_or_default().trim().to_owned(), false).await;
            if answer.is_none() {
                break;
            }
        }
        Ending::Finished
    }
}
