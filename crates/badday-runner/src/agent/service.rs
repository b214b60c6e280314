//! An agent that is already running, and whose tools point at a fixed address.

use std::sync::Arc;

use badday_core::Ending;
use badday_model::{Service, ServiceError, Tokens};
use badday_proxy::tool_server::{FixedAddress, ToolServer};
use hyper::header::{HeaderName, HeaderValue};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::{Limits, TrialContext};
use crate::error::RunError;

type Answer = Result<(String, Option<Tokens>), ServiceError>;

pub struct ServiceAgent {
    pub(super) service: Arc<Service>,
    pub(super) url: String,
    address: Option<FixedAddress>,
    /// The request that it has yet to answer. It outlasts a trial that is stopped.
    unanswered: Mutex<Option<AbortOnDropHandle<Answer>>>,
}

impl ServiceAgent {
    pub(super) fn new(
        url: &str,
        headers: &[(HeaderName, HeaderValue)],
        address: Option<FixedAddress>,
    ) -> Result<Self, RunError> {
        let service = Service::new(url, headers.iter().cloned().collect()).map_err(RunError::AgentUrl)?;
        Ok(Self { service: Arc::new(service), url: url.to_owned(), address, unanswered: Mutex::default() })
    }

    /// Waits until it has stopped working on the last trial, whose calls would otherwise count in the next.
    pub(super) async fn await_idle(&self, limits: &Limits) {
        let request = self.unanswered.lock().await.take();
        let (Some(request), Some(address)) = (request, &self.address) else { return };
        tokio::select! {
            _ = tokio::time::timeout(limits.timeout, request) => {}
            Ok(_) = address.turn_away() => {}
            () = limits.interrupt.cancelled() => {}
        }
    }

    pub(super) async fn run(&self, context: &TrialContext<'_>) -> Ending {
        match ToolServer::open(context.proxy.clone(), self.address.as_ref()).await {
            Ok(_tool_server) => context.within_limits(self.converse(context)).await,
            Err(error) => Ending::Outage(format!("the tools could not be served: {error}")),
        }
    }

    async fn converse(&self, context: &TrialContext<'_>) -> Ending {
        let mut messages = Vec::new();
        for prompt in context.proxy.prompts() {
            messages.push(json!({"role": "user", "content": prompt}));
            match self.ask(messages.clone()).await {
                Ok((answer, tokens)) => {
                    context.spent(tokens);
                    context.proxy.end_turn(answer.trim().to_owned(), false).await;
                    messages.push(json!({"role": "assistant", "content": answer}));
                }
                Err(ServiceError::NotStarted(cause)) => {
                    return Ending::Outage(format!("the agent's service did not take the task: {cause}"));
                }
                Err(ServiceError::Broke(cause)) => {
                    return Ending::AgentBroke(format!("the agent's service failed: {cause}"));
                }
            }
        }
        Ending::Finished
    }

    async fn ask(&self, messages: Vec<Value>) -> Answer {
        let (service, mut unanswered) = (self.service.clone(), self.unanswered.lock().await);
        let request = tokio::spawn(async move { service.answer(&messages).await });
        let answer = unanswered.insert(AbortOnDropHandle::new(request)).await;
        *unanswered = None;
        answer.expect("it is not aborted while it is held")
    }
}
