//! An agent that badday does not start: any client that a person points at the tools.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};

use badday_core::Ending;
use badday_proxy::tool_server::{FixedAddress, ToolServer, bridge};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_util::sync::CancellationToken;

use super::Stage;
use crate::phrase::clean;
use crate::terminal::{BOLD, paint, say, say_aside};

pub struct Visitor {
    /// The MCP server that is put on stdio, by its place among them.
    pub on_stdio: Option<usize>,
    pub address: Option<FixedAddress>,
    /// Ends the visit, which is then graded.
    pub leaving: CancellationToken,
    /// Set while a client on stdio has only asked what the server is. Some start a process just for that.
    pub is_probe: Mutex<Option<bool>>,
}

impl Visitor {
    pub fn was_probed(&self) -> bool {
        *self.is_probe.lock().unwrap_or_else(PoisonError::into_inner) == Some(true)
    }

    pub(super) async fn perform(&self, stage: &Stage<'_>) -> Ending {
        let tool_server = match ToolServer::open(stage.proxy.clone(), self.address.as_ref()).await {
            Ok(tool_server) => tool_server,
            Err(error) => return Ending::Outage(format!("the tools could not be served: {error}")),
        };
        let visit = async {
            match self.on_stdio {
                Some(server) => self.over_stdio(stage, &tool_server, server).await,
                None => self.over_http(stage, &tool_server).await,
            }
        };
        stage.within_limits(visit).await
    }

    async fn over_stdio(&self, stage: &Stage<'_>, tool_server: &ToolServer, server: usize) -> Ending {
        stage.proxy.prompts().iter().for_each(|prompt| say_aside(task_line(prompt)));
        let note = |method: &str| {
            let mut is_probe = self.is_probe.lock().unwrap_or_else(PoisonError::into_inner);
            *is_probe = Some(is_probe.unwrap_or(true) && method == "server/discover");
        };
        if let Some(Err(error)) =
            self.leaving.run_until_cancelled(bridge::carry(tool_server.way_to(server), note)).await
        {
            return Ending::Outage(error.to_string());
        }
        stage.proxy.end_turn(String::new(), false).await;
        Ending::Finished
    }

    async fn over_http(&self, stage: &Stage<'_>, tool_server: &ToolServer) -> Ending {
        let workdir = stage.proxy.workdir().map(|workdir| ("BADDAY_WORKDIR".to_owned(), workdir.to_owned()));
        tool_server
            .variables()
            .into_iter()
            .chain(workdir)
            .for_each(|(name, value)| say(format!("{name}={}", clean(&value))));
        let mut lines = BufReader::new(tokio::io::stdin()).lines();
        for prompt in stage.proxy.prompts() {
            say(format!("\n{}", task_line(&prompt)));
            say_aside(
                "When it is done, type the agent's answer and press Enter. Ctrl-C grades with no answer.",
            );
            let answer = match self.leaving.run_until_cancelled(lines.next_line()).await {
                Some(Ok(Some(line))) => Some(line),
                // Started in the background, it has no stdin to end it.
                Some(_) if !std::io::stdin().is_terminal() => {
                    self.leaving.cancelled().await;
                    None
                }
                _ => None,
            };
            stage.proxy.end_turn(answer.as_deref().unwrap_or_default().trim().to_owned(), false).await;
            if answer.is_none() {
                break;
            }
        }
        Ending::Finished
    }
}

fn task_line(prompt: &str) -> String {
    format!("{} {}", paint(BOLD, "Task:"), clean(prompt))
}
