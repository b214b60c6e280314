//! The gateway's routes.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::Value;

use super::{Gateway, approvals, audit, chat, conversations, guard, oauth, page, sign_in, tokens};
use crate::web::ApiError;

/// Room for JSON's longest spelling of each character of a message.
const BYTES_PER_CHAR: usize = 12;
const SMALL_BODY_BYTES: usize = 8 << 10;

pub(super) type Shared = State<Arc<Gateway>>;
pub(super) type Reply<T = Value> = Result<Json<T>, ApiError>;

pub(super) fn router(gateway: &Arc<Gateway>) -> Router {
    let mut router = Router::new()
        .route("/", get(page::index))
        .route("/assets/{*name}", get(page::asset))
        .route("/api/session", get(sign_in::describe))
        .route("/api/sign-out", post(sign_in::sign_out))
        .route("/api/conversations", get(conversations::list))
        .route("/api/conversations/{id}/rename", post(conversations::rename))
        .route("/api/conversations/{id}/delete", post(conversations::delete))
        .route("/api/conversations/{id}", get(chat::turns))
        .route("/api/conversations/{id}/status", get(chat::status))
        .merge(approvals::router(gateway))
        .route("/api/audit", get(audit::list))
        .route("/api/audit/reads", get(audit::reads))
        .route("/api/audit/export/{extension}", get(audit::export));
    router = match gateway.provider {
        Some(_) => {
            router.route("/sign-in", get(sign_in::start)).route("/sign-in/callback", get(sign_in::callback))
        }
        None => router.route("/api/demo-sign-in", post(sign_in::demo)),
    };
    if let Some(agent) = &gateway.agent {
        let limit = DefaultBodyLimit::max(SMALL_BODY_BYTES + BYTES_PER_CHAR * agent.max_chars);
        router = router
            .route("/api/messages", post(chat::send).layer(limit))
            .route("/api/answers/follow", get(chat::follow))
            .route("/api/answers/retry", post(chat::retry))
            .route("/api/answers/stop", post(chat::stop));
    }
    if gateway.client_key.is_some() {
        router = router
            .route("/api/tokens", get(tokens::list).post(tokens::create))
            .route("/api/tokens/{id}/revoke", post(tokens::revoke));
    }
    if gateway.client_key.is_some() && gateway.public_mcp_url.is_some() {
        router = router.merge(oauth::router());
    }
    router
        .fallback(async || ApiError::not_found())
        .layer(DefaultBodyLimit::max(SMALL_BODY_BYTES))
        .layer(from_fn_with_state(gateway.clone(), guard::guard))
        .with_state(gateway.clone())
}
