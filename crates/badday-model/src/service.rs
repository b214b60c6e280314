//! An agent that is a running service, and speaks Chat Completions.

use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode, Url};
use serde_json::{Value, json};

use crate::model::{client_for, endpoint, web_url};
use crate::{Error, Tokens, http, openai};

pub struct Service {
    client: Client,
    url: Url,
}

pub enum ServiceError {
    /// It was not reached, or turned the request away.
    NotStarted(String),
    /// It took the request and gave no answer.
    Broke(String),
}

impl Service {
    /// A URL with no path, or one that ends in a version, is a base. Any other is the whole address.
    pub fn new(url: &str, headers: HeaderMap) -> Result<Self, Error> {
        let given = endpoint(url, &[])?;
        let is_base = given.path() == "/" || given.path().ends_with("/v1");
        let url = if is_base { endpoint(url, &["v1", "chat", "completions"])? } else { web_url(url)? };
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
        let brief = |cause: String| cause.chars().take(600).collect();
        let body = http::attempt(&self.client, &self.url, &request, &mut http::Audience::default())
            .await
            .map_err(|failure| {
                let is_turned_away =
                    failure.status.is_some_and(|status: StatusCode| !status.is_server_error());
                let kind = if failure.is_unreached || is_turned_away {
                    ServiceError::NotStarted
                } else {
                    ServiceError::Broke
                };
                kind(brief(failure.cause))
            })?;
        let reply = (openai::WIRE.read_reply)(body, messages.len())
            .map_err(|cause| ServiceError::NotStarted(brief(cause)))?;
        if !reply.calls.is_empty() {
            return Err(ServiceError::NotStarted(
                "it asked for a tool, as a bare model does and an agent does not".to_owned(),
            ));
        }
        Ok((reply.text, reply.tokens))
    }
}
