//! The gateway's client for `tools`, which keeps everything that outlives a request.

use std::time::Duration;

use axum::http::StatusCode;
use badday_model::causes;
use reqwest::RequestBuilder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use super::session::{Caller, signed_out};
use crate::failure::Failure;
use crate::keys::Keyring;
use crate::protocol::{IDENTITY_HEADER, Notice, REVOKED};
use crate::settings::{self, Settings};
use crate::signing::SigningKey;
use crate::token::{self, Identity};
use crate::user::User;
use crate::web::{ApiError, client};

const TIMEOUT: Duration = Duration::from_mins(1);

pub(super) struct ToolsClient {
    client: reqwest::Client,
    url: Url,
    service_keys: Keyring,
    identity_key: SigningKey,
    cannot_approve: bool,
}

#[derive(Deserialize)]
pub(super) struct ErrorBody {
    pub(super) error: Notice,
}

impl ToolsClient {
    pub(super) fn new(settings: &Settings) -> Result<Self, Failure> {
        let url = settings.url(settings::APPROVALS_URL)?;
        Ok(Self {
            client: client::internal(&url)?,
            url,
            service_keys: settings.keys(settings::KEY_GATEWAY_TO_TOOLS)?,
            identity_key: SigningKey::new(&settings.keys(settings::KEY_IDENTITY)?),
            cannot_approve: settings.optional_keys(settings::KEY_APPROVAL)?.is_none(),
        })
    }

    /// Says who the request is for, in a statement that lasts for `life`.
    pub(super) fn on_behalf(
        &self,
        caller: &Caller,
        request: RequestBuilder,
        life: Duration,
    ) -> RequestBuilder {
        let identity = Identity { cannot_approve: self.cannot_approve, ..caller.identity.clone() };
        let identity = token::IDENTITY.sign(&self.identity_key, &identity, life);
        request.header(IDENTITY_HEADER, identity).headers(caller.trace.headers())
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, caller: &Caller, path: &str) -> Result<T, ApiError> {
        self.send(self.on_behalf(caller, self.client.get(client::join(&self.url, path)), TIMEOUT)).await
    }

    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        caller: &Caller,
        path: &str,
        query: &impl Serialize,
    ) -> Result<T, ApiError> {
        self.send(self.on_behalf(
            caller,
            self.client.get(client::join(&self.url, path)).query(query),
            TIMEOUT,
        ))
        .await
    }

    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        caller: &Caller,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ApiError> {
        self.send(self.on_behalf(caller, self.client.post(client::join(&self.url, path)).json(body), TIMEOUT))
            .await
    }

    /// For no user.
    pub(super) async fn post_as_gateway<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ApiError> {
        self.send(self.client.post(client::join(&self.url, path)).json(body)).await
    }

    /// As their newest sign-in describes them.
    pub(super) async fn current_user(&self, caller: &Caller) -> Result<User, ApiError> {
        self.get(caller, "/session").await
    }

    /// Only shelter's own sentences are passed on. Anything else could name an internal address.
    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, ApiError> {
        let broke = |error: reqwest::Error| unavailable(&causes(&error));
        let request = request.bearer_auth(&self.service_keys.current().secret).timeout(TIMEOUT);
        let response = request.send().await.map_err(broke)?;
        let status = response.status();
        if status.is_success() {
            return response.json().await.map_err(broke);
        }
        Err(match response.json::<ErrorBody>().await {
            Ok(body) if body.error.code == REVOKED => signed_out(),
            Ok(body) if status == StatusCode::UNAUTHORIZED => unavailable(&body.error.message),
            Ok(body) => ApiError { status, notice: body.error },
            Err(_) => unavailable(&format!("HTTP {status}")),
        })
    }
}

fn unavailable(cause: &str) -> ApiError {
    tracing::error!(cause, "the approvals listener could not be used");
    ApiError::new(
        StatusCode::BAD_GATEWAY,
        "unavailable",
        "The service cannot be reached just now. Try again shortly.",
    )
}
