//! A trial's world on the real clock, shared by everything that brings it calls.

mod fake;

use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, Progress, Told, Tool, UngradedTrial, Via, WORKDIR, suggestion};
use badday_redact::Secrets;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::relay::Relay;
use crate::upstream::Servers;
use fake::Fake;

pub struct Proxy {
    pub case: Arc<Case>,
    behind: Behind,
    overrun: CancellationToken,
}

enum Behind {
    Fake(Arc<Fake>),
    Relay(Arc<Relay>),
}

/// A call that has arrived. It gives what must now be sent, unless the trial ends first. Dropping it means
/// that the agent hung up.
pub type Pending = BoxFuture<'static, Option<Told>>;

impl Proxy {
    /// `servers` are those of a world that is an upstream.
    pub async fn open(case: Arc<Case>, servers: Option<Servers>) -> Result<Arc<Self>, String> {
        let overrun = CancellationToken::new();
        let behind = match servers {
            Some(servers) => Behind::Relay(Relay::open(case.clone(), servers, overrun.clone()).await?),
            None => Behind::Fake(Fake::new(case.clone(), overrun.clone())),
        };
        Ok(Arc::new(Self { case, behind, overrun }))
    }

    pub fn relay(&self) -> Option<&Arc<Relay>> {
        if let Behind::Relay(relay) = &self.behind { Some(relay) } else { None }
    }

    pub fn workdir(&self) -> Option<&str> {
        self.relay().map(|relay| relay.servers.workdir.as_str())
    }

    /// `text` with the trial's folder filled in, where it has one.
    pub fn fill(&self, text: &str) -> String {
        text.replace(WORKDIR, self.workdir().unwrap_or(WORKDIR))
    }

    /// What the user says in each turn.
    pub fn prompts(&self) -> Vec<String> {
        self.case.turns.iter().map(|turn| self.fill(turn)).collect()
    }

    /// The tools that have a schema, which the routes of an HTTP API lack.
    pub fn functions(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.case.world.tools.iter().filter(|tool| tool.route().is_none())
    }

    /// Takes a call, unless the trial is over or its journal is full.
    pub async fn receive(&self, name: &str, args: Value) -> Option<Pending> {
        let relay = match &self.behind {
            Behind::Fake(fake) => return fake.receive(name, args).await,
            Behind::Relay(relay) => relay,
        };
        match self.functions().find(|tool| tool.function_name() == name).or(self.case.world.tool(name)) {
            Some(tool) => relay.receive(tool.clone(), args),
            None => {
                let help = suggestion(name, self.functions().map(|tool| tool.function_name()));
                let body =
                    json!({"error": "unknown_tool", "message": format!("There is no such tool; {help}")});
                Some(Box::pin(std::future::ready(Some(Told { via: Via::ToolError, body, delay_ms: None }))))
            }
        }
    }

    /// `calls_seen` are left out.
    pub fn progress(&self, calls_seen: usize) -> Progress {
        match &self.behind {
            Behind::Fake(fake) => fake.with_session(|session| session.progress(calls_seen)),
            Behind::Relay(relay) => relay.with_session(|session| session.progress(calls_seen)),
        }
        .unwrap_or_default()
    }

    /// Completes when a call is refused because the journal is full.
    pub async fn overrun(&self) {
        self.overrun.cancelled().await;
    }

    pub fn has_overrun(&self) -> bool {
        self.overrun.is_cancelled()
    }

    pub async fn end_turn(&self, answer: String, answer_cut: bool) {
        match &self.behind {
            Behind::Fake(fake) => fake.end_turn(answer, answer_cut),
            Behind::Relay(relay) => relay.end_turn(answer, answer_cut).await,
        }
    }

    /// Lets what is under way come to an end. `spent` is the run's time limit, if the agent has used it up.
    pub async fn finish(
        &self,
        spent: Option<Duration>,
        interrupt: &CancellationToken,
    ) -> (UngradedTrial, Secrets) {
        match &self.behind {
            Behind::Fake(fake) => (fake.finish(interrupt).await, Secrets::default()),
            Behind::Relay(relay) => {
                interrupt.run_until_cancelled(relay.settle(spent)).await;
                relay.finish()
            }
        }
    }
}
