//! The choices in a request on which endpoints disagree. The first form suits most, and a refusal names the other.

use super::Api;
use crate::{EndpointError, EndpointErrorKind as Kind, FailureKind};

/// Ollama ignores this name and Mistral refuses it, but OpenAI's reasoning models take no other.
const NEWER_CAP_FIELD: &str = "max_completion_tokens";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Form {
    pub(crate) api: Api,
    /// In Chat Completions.
    pub(super) cap_field: &'static str,
    /// In Responses.
    pub(super) asks_for_encrypted_reasoning: bool,
}

impl Form {
    pub(crate) fn first(api: Api) -> Self {
        Self { api, cap_field: "max_tokens", asks_for_encrypted_reasoning: true }
    }

    /// The other form that a refusal asks for, if it does. No change is ever taken back, so they come to an end.
    pub(crate) fn asked_for(self, refusal: &EndpointError) -> Option<Self> {
        let is_refusal = matches!(refusal.kind, Kind::Status { status, .. } if status.is_client_error());
        let message = refusal
            .failure
            .as_ref()
            .filter(|it| is_refusal && it.kind != FailureKind::ModelMistake)?
            .message
            .to_lowercase();
        let other = match self.api {
            Api::Chat if message.contains("v1/responses") => Self { api: Api::Responses, ..self },
            Api::Chat if message.contains(NEWER_CAP_FIELD) => Self { cap_field: NEWER_CAP_FIELD, ..self },
            Api::Responses if message.contains("encrypted content is not supported") => {
                Self { asks_for_encrypted_reasoning: false, ..self }
            }
            _ => self,
        };
        (other != self).then_some(other)
    }
}
