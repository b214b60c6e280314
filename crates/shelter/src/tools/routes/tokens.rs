//! A user's tokens for other MCP clients.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use super::{Caller, Reply, Shared, done};
use crate::clock;
use crate::protocol::tokens::{ClientToken, ListedToken};
use crate::store::credentials::{self, Revoked};
use crate::store::tokens::{self, MAX_LISTED, MAX_LIVE, Owner, Registered};
use crate::token::{Identity, IdentityVerifier};
use crate::tools::Tools;
use crate::web::{ApiError, Body, Id};

pub(super) fn router() -> Router<Arc<Tools>> {
    Router::new().route("/tokens", get(list).post(register)).route("/tokens/{id}/revoke", post(revoke))
}

fn owner<'a>(tools: &'a Tools, caller: &'a Identity) -> Owner<'a> {
    Owner { id: &caller.user.id, keys: tools.client_tokens.as_ref().map(IdentityVerifier::keys) }
}

/// With the time, since the browser's clock may be wrong.
async fn list(State(tools): Shared, Extension(caller): Caller) -> Reply<Value> {
    let mut items = tokens::list(&tools.database, owner(&tools, &caller), None).await?;
    let has_older = items.len() > MAX_LISTED;
    items.truncate(MAX_LISTED);
    Ok(Json(json!({"items": items, "has_older": has_older, "max_live": MAX_LIVE, "now": clock::now()})))
}

/// Gives the token as it is stored, which an earlier request with the same id may have done.
async fn register(
    State(tools): Shared,
    Extension(caller): Caller,
    Body(token): Body<ClientToken>,
) -> Reply<ClientToken> {
    let owner = owner(&tools, &caller);
    if owner.keys.zip(token.key_id.as_ref()).is_none_or(|(keys, id)| keys.by_id(id).is_none()) {
        tracing::error!("the gateway signs tokens with a key that SHELTER_PUBLIC_KEY_CLIENT_TOKEN lacks");
        let message =
            "No token was made, because it would not be accepted. Ask an operator to check the keys.";
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message));
    }
    let conflict = |code, message: &str| ApiError::new(StatusCode::CONFLICT, code, message);
    match tokens::register(&tools.database, owner, &token).await? {
        Registered::Stored(ListedToken { token, ended: None }) => Ok(Json(token)),
        Registered::Stored(_) => {
            Err(conflict("ended", "That token was made, and has ended since. Make another."))
        }
        Registered::NameTaken => {
            Err(conflict("name_taken", "You have a token with this name. Revoke it, or choose another name."))
        }
        Registered::TooMany => {
            Err(ApiError::bad_request(format!("You have {MAX_LIVE} tokens already. Revoke one first.")))
        }
    }
}

/// It is safe to send again. The first revocation is the one that is listed.
async fn revoke(State(tools): Shared, Extension(caller): Caller, Id(id): Id) -> Reply<Value> {
    if tokens::list(&tools.database, owner(&tools, &caller), Some(&id)).await?.is_empty() {
        return Err(ApiError::not_found());
    }
    credentials::revoke(&tools.database, Revoked::Session(&id)).await?;
    Ok(done())
}
