//! An agent that is already running, and whose tools point at a fixed address.

use badday_core::Ending;
use badday_model::{Service, ServiceError};
use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::json;

use super::Stage;
use crate::boundary::{Boundary, FixedAddress};
use crate::exit::Failure;
use crate::secrets::Secrets;

pub struct ServiceAgent {
    service: Service,
    address: Option<FixedAddress>,
    /// A service may quote the key that it refuses.
    keys: Secrets,
}

impl ServiceAgent {
    pub(super) fn new(
        url: &str,
        headers: &[(HeaderName, HeaderValue)],
        address: Option<FixedAddress>,
    ) -> Result<Self, Failure> {
        let headers: HeaderMap = headers.iter().cloned().collect();
        let keys = Secrets::in_headers(&headers);
        let service = Service::new(url, headers)
            .map_err(|error| Failure::usage(error.to_string(), "check --agent-url"))?;
        Ok(Self { service, address, keys })
    }

    pub(super) async fn perform(&self, stage: &Stage<'_>) -> Ending {
        match Boundary::open(stage.desk.clone(), self.address.as_ref()).await {
            Ok(_boundary) => stage.within_limits(self.converse(stage)).await,
            Err(error) => Ending::Outage(format!("the tools could not be served: {error}")),
        }
    }

    async fn converse(&self, stage: &Stage<'_>) -> Ending {
        let mut messages = Vec::new();
        for prompt in stage.desk.prompts() {
            messages.push(json!({"role": "user", "content": prompt}));
            match self.service.answer(&messages).await {
                Ok(answer) => {
                    stage.desk.end_turn(answer.trim().to_owned(), false).await;
                    messages.push(json!({"role": "assistant", "content": answer}));
                }
                Err(ServiceError::NotStarted(cause)) => {
                    return Ending::Outage(format!(
                        "the agent's service did not take the task: {}",
                        self.keys.scrub_text(&cause)
                    ));
                }
                Err(ServiceError::Broke(cause)) => {
                    return Ending::AgentBroke(format!(
                        "the agent's service failed: {}",
                        self.keys.scrub_text(&cause)
                    ));
                }
            }
        }
        Ending::Finished
    }
}
