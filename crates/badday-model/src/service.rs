//! An agent that is a running service, and speaks Chat Completions.

use reqwest::header::HeaderMap;
use reqwest::{Client, Url};
use serde_json::{Value, json};

use crate::address::{client_for, endpoint, web_url};
use crate::api::unchanged;
use crate::http::{Post, TextSender};
use crate::{Api, EndpointError, EndpointErrorKind as Kind, Error, Tokens};

pub struct Service {
    client: Client,
    url: Url,
}

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// It was not reached, refused the request, or is no agent.
    #[error(transparent)]
    NotStarted(EndpointError),
    /// It took the request and gave no answer.
    #[error(transparent)]
    Broke(EndpointError),
}

impl Service {
    /// A URL with no path, or one that ends in a version, is a base. Any other is the whole address.
    pub fn new(url: &str, headers: HeaderMap) -> Result<Self, Error> {
        let given = endpoint(web_url(url)?, &[]);
        let is_base = given.path() == "/" || given.path().ends_with("/v1");
        let url = if is_base { endpoint(given, &["v1", "chat", "completions"]) } else { web_url(url)? };
        Ok(Self { client: client_for(&url, headers)?, url })
    }

    /// Where a service of this address would tell its version: beside `/v1`, or else at the root.
    pub fn version_url(&self) -> String {
        let mut url = self.url.clone();
        url.set_path(&format!(
            "{}/version",
            self.url.path().strip_suffix("/v1/chat/completions").unwrap_or("")
        ));
        url.into()
    }

    /// The request is sent once, since a second would run the agent again.
    pub async fn answer(&self, messages: &[Value]) -> Result<(String, Option<Tokens>), ServiceError> {
        let request = json!({"model": "agent", "messages": messages});
        let post = Post {
            client: &self.client,
            url: &self.url,
            api: Api::Chat,
            request: &request,
            rewrite: unchanged,
        };
        let body = post.send(&mut TextSender::default()).await.map_err(|(error, _)| match error.kind {
            Kind::Unreachable { .. } => ServiceError::NotStarted(error),
            Kind::Status { status, .. } if !status.is_server_error() => ServiceError::NotStarted(error),
            _ => ServiceError::Broke(error),
        })?;
        // However the answer ends, that is the agent's doing and no provider's.
        let reply = Api::Chat.read_reply(&body, 0, unchanged).map_err(ServiceError::NotStarted)?;
        if !reply.calls.is_empty() {
            return Err(ServiceError::NotStarted(Kind::UnexpectedToolCall.into()));
        }
        Ok((reply.text, reply.tokens))
    }
}
