//! Exchanges a code for a token, once.

use std::time::Duration;

use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::{Extension, Form, Json};
use badday_files::digest::sha256;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{OAuthError, is_our_resource, open, seal};
use crate::clock;
use crate::gateway::api::Shared;
use crate::gateway::session::Caller;
use crate::gateway::{Gateway, tokens};
use crate::keys::new_secret;
use crate::telemetry::Trace;
use crate::token::Identity;

const PURPOSE: &str = "oauth code";

#[derive(Serialize, Deserialize)]
pub(super) struct Code {
    /// The session in which the person agreed.
    pub(super) identity: Identity,
    /// Only one token can be stored under it.
    pub(super) token_id: String,
    pub(super) life: Duration,
    /// A digest of its id.
    pub(super) client: String,
    pub(super) client_name: Option<String>,
    pub(super) redirect_uri: String,
    pub(super) challenge: String,
    pub(super) expires_at: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TokenRequest {
    grant_type: String,
    code: String,
    code_verifier: String,
    client_id: String,
    redirect_uri: Option<String>,
    resource: Option<String>,
}

impl Code {
    pub(super) fn seal(&self, gateway: &Gateway) -> String {
        seal(gateway, PURPOSE, self)
    }

    fn is_for(&self, request: &TokenRequest) -> bool {
        self.expires_at > clock::now()
            && self.client == sha256(&request.client_id)
            && self.challenge == BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&request.code_verifier))
            && request
                .redirect_uri
                .as_ref()
                .is_none_or(|uri| Url::parse(uri).is_ok_and(|url| url.as_str() == self.redirect_uri))
    }
}

pub(super) async fn token(
    State(gateway): Shared,
    Extension(trace): Extension<Trace>,
    given: Result<Form<TokenRequest>, FormRejection>,
) -> Result<Json<Value>, OAuthError> {
    let Form(request) =
        given.map_err(|_| OAuthError::new("invalid_request", "Send a form, with each parameter once."))?;
    if request.grant_type != "authorization_code" {
        return Err(OAuthError::new("unsupported_grant_type", "The only grant is authorization_code."));
    }
    if !is_our_resource(&gateway, request.resource.as_deref()) {
        return Err(OAuthError::new(
            "invalid_target",
            "Tokens are made only for this service's own MCP server.",
        ));
    }
    let code = open::<Code>(&gateway, PURPOSE, &request.code).filter(|code| code.is_for(&request));
    let code = code
        .ok_or_else(|| OAuthError::new("invalid_grant", "The code has expired, or is not this client's."))?;
    // The random end keeps a user's names apart, and shows whether this request is the one that stored the token.
    let label = format!("{} {}", code.client_name.as_deref().unwrap_or("MCP client"), &new_secret()[..6]);
    let caller = Caller { identity: code.identity, trace };
    let (stored, token) =
        tokens::issue(&gateway, caller.clone(), code.token_id, &label, code.life).await.map_err(|error| {
            OAuthError::new(
                if error.status.is_server_error() { "temporarily_unavailable" } else { "invalid_grant" },
                error.notice.message,
            )
        })?;
    if stored.label != label {
        // One of the two who used the code has stolen it.
        let _ = gateway.tools.post::<Value>(&caller, &format!("/tokens/{}/revoke", stored.id), &()).await;
        return Err(OAuthError::new(
            "invalid_grant",
            "The code was used before, and its token is now revoked.",
        ));
    }
    Ok(Json(json!({"access_token": token, "token_type": "Bearer", "expires_in": code.life.as_secs()})))
}
