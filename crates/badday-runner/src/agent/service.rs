//! An agent that is already running, and whose tools point at a fixed address.

use badday_core::Ending;
use badday_model::{Service, ServiceError};
use badday_proxy::tool_server::{FixedAddress, ToolServer};
use hyper::header::{HeaderName, HeaderValue};
use serde_json::json;

use super::TrialContext;
use crate::error::RunError;

pub struct ServiceAgent {
    pub(super) service: Service,
    pub(super) url: String,
    address: Option<FixedAddress>,
}

impl ServiceAgent {
    pub(super) fn new(
        url: &str,
        headers: &[(HeaderName, HeaderValue)],
        address: Option<FixedAddress>,
    ) -> Result<Self, RunError> {
        let service = Service::new(url, headers.iter().cloned().collect()).map_err(RunError::AgentUrl)?;
        Ok(Self { service, url: url.to_owned(), address })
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
            match self.service.answer(&messages).await {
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
}
