//! Tokens with which another MCP client acts for a user. It can read and propose, and never approve.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use badday_files::digest::sha256;
use serde::Deserialize;
use serde_json::json;

use super::Gateway;
use super::api::{Reply, Shared};
use super::session::Caller;
use crate::clock;
use crate::keys::new_secret;
use crate::protocol::tokens::ClientToken;
use crate::token::{CLIENT, Identity};
use crate::web::{ApiError, Body, Id};

const MAX_LABEL_CHARS: usize = 60;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TokenRequest {
    label: String,
    days: u16,
    /// Chosen by the page. A request that is sent again with it gets the same token.
    request_id: Option<String>,
}

pub(super) async fn list(State(gateway): Shared, caller: Caller) -> Reply {
    gateway.tools.get(&caller, "/tokens").await.map(Json)
}

pub(super) async fn create(
    State(gateway): Shared,
    caller: Caller,
    Body(request): Body<TokenRequest>,
) -> Reply {
    let (label, life) = (request.label.trim(), life_of(request.days)?);
    if !(1..=MAX_LABEL_CHARS).contains(&label.chars().count()) || label.contains(char::is_control) {
        return Err(ApiError::bad_request(format!(
            "A token's name is one line of 1 to {MAX_LABEL_CHARS} characters."
        )));
    }
    let request_id = request.request_id.unwrap_or_else(new_secret);
    // With the session in it, no one else can ask for this token again.
    let digest = sha256(json!([caller.identity.session, request_id, label, request.days]).to_string());
    let id = format!("tok_{}", &digest[..24]);
    let (_, token) = issue(&gateway, caller, id.clone(), label, life).await?;
    Ok(Json(json!({"id": id, "token": token})))
}

pub(super) fn life_of(days: u16) -> Result<Duration, ApiError> {
    let life = Some(Duration::from_hours(24 * u64::from(days)))
        .filter(|life| !life.is_zero() && *life <= CLIENT.longest_life);
    life.ok_or_else(|| ApiError::bad_request("A token lasts from 1 to 90 days."))
}

/// Gives what is stored under `id`, which an earlier request may have put there, and the token for it.
pub(super) async fn issue(
    gateway: &Gateway,
    caller: Caller,
    id: String,
    label: &str,
    life: Duration,
) -> Result<(ClientToken, String), ApiError> {
    let key = gateway.client_key.as_ref().ok_or_else(ApiError::not_found)?;
    let wanted = ClientToken {
        id,
        label: label.to_owned(),
        created_at: clock::now(),
        expires_at: clock::after(life),
        key_id: Some(key.id.clone()),
    };
    let stored: ClientToken = gateway.tools.post(&caller, "/tokens", &wanted).await?;
    if stored.key_id != wanted.key_id {
        let message = "That token was made, and cannot be shown again. Revoke it, and make another.";
        return Err(ApiError::new(StatusCode::CONFLICT, "key_changed", message));
    }
    let identity = Identity {
        session: stored.id.clone(),
        signed_in_at: stored.created_at,
        user_as_of: Some(caller.identity.user_as_of()),
        ..caller.identity
    };
    let token = CLIENT.sign_until(key, &identity, stored.expires_at);
    Ok((stored, token))
}

pub(super) async fn revoke(State(gateway): Shared, caller: Caller, Id(id): Id) -> Reply {
    gateway.tools.post(&caller, &format!("/tokens/{id}/revoke"), &()).await.map(Json)
}
