//! Proposals, and a person's answer to one. This is the only place where an approval is signed.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;

use super::Gateway;
use super::api::{Reply, Shared};
use super::session::Caller;
use crate::protocol::{
    ApplyRequest, Card, CloseRequest, ProposalListing, SettleRequest, ToSign, accept_note,
};
use crate::token::{APPROVAL, Approval};
use crate::web::{ApiError, Body, Id};

/// Room for JSON's longest spelling of the longest note.
const MAX_BODY_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ApproveRequest {
    /// Of the card that the person saw.
    digest: String,
    note: Option<String>,
}

pub(super) fn router(gateway: &Gateway) -> Router<Arc<Gateway>> {
    let mut router = Router::new()
        .route("/api/proposals", get(list))
        .route("/api/proposals/{id}", get(one))
        .route("/api/proposals/{id}/reject", post(reject))
        .route("/api/proposals/{id}/withdraw", post(withdraw))
        .route("/api/proposals/{id}/settle", post(settle))
        .route("/api/proposals/{id}/ask-again", post(ask_again))
        .route("/api/waiting", get(count_waiting));
    if gateway.approval_key.is_some() {
        router = router.route("/api/proposals/{id}/approve", post(approve));
    }
    router.layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
}

async fn list(State(gateway): Shared, caller: Caller, Query(listing): Query<ProposalListing>) -> Reply {
    gateway.tools.list(&caller, "/proposals", &listing).await.map(Json)
}

async fn one(State(gateway): Shared, caller: Caller, Id(id): Id) -> Reply {
    gateway.tools.get(&caller, &format!("/proposals/{id}")).await.map(Json)
}

async fn count_waiting(State(gateway): Shared, caller: Caller) -> Reply {
    gateway.tools.get(&caller, "/waiting").await.map(Json)
}

async fn approve(
    State(gateway): Shared,
    caller: Caller,
    Id(id): Id,
    Body(request): Body<ApproveRequest>,
) -> Reply<Card> {
    let note = accept_note(request.note.as_deref())?;
    let path = format!("/proposals/{id}");
    let ToSign { terms, digest, approver } = gateway.tools.get(&caller, &format!("{path}/terms")).await?;
    if digest != request.digest {
        let message = "This is not what the page showed. Reload it, and look again. Nothing was changed.";
        return Err(ApiError::new(StatusCode::CONFLICT, "not_as_shown", message));
    }
    // The other rules are left to the transaction, which audits the one that refuses.
    let approval = approver.map(|approver| Approval { terms, approver, note });
    let token = gateway.approval_key.as_ref().zip(approval);
    let token = token.map(|(key, approval)| APPROVAL.sign(key, &approval, APPROVAL.longest_life));
    gateway.tools.post(&caller, &format!("{path}/apply"), &ApplyRequest { token }).await.map(Json)
}

async fn reject(
    State(gateway): Shared,
    caller: Caller,
    Id(id): Id,
    Body(request): Body<CloseRequest>,
) -> Reply {
    gateway.tools.post(&caller, &format!("/proposals/{id}/reject"), &request).await.map(Json)
}

async fn withdraw(
    State(gateway): Shared,
    caller: Caller,
    Id(id): Id,
    Body(request): Body<CloseRequest>,
) -> Reply {
    gateway.tools.post(&caller, &format!("/proposals/{id}/withdraw"), &request).await.map(Json)
}

async fn settle(
    State(gateway): Shared,
    caller: Caller,
    Id(id): Id,
    Body(request): Body<SettleRequest>,
) -> Reply {
    gateway.tools.post(&caller, &format!("/proposals/{id}/settle"), &request).await.map(Json)
}

async fn ask_again(State(gateway): Shared, caller: Caller, Id(id): Id) -> Reply {
    gateway.tools.post(&caller, &format!("/proposals/{id}/ask-again"), &()).await.map(Json)
}
