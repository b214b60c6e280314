//! Proposals, and the answers that people give to them.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};

use super::approvals::{apply_approval, refused};
use super::{Caller, Reply, Shared};
use crate::keys::is_id;
use crate::protocol::{
    Card, CloseRequest, Page, Proposal, ProposalListing, SettleRequest, Status, ToSign, accept_note,
};
use crate::store::proposals;
use crate::token::Identity;
use crate::tools::cards::{self, listing};
use crate::tools::refusal::Refusal;
use crate::tools::{ToolError, Tools, ask_again, close, remote, visibility};
use crate::web::{ApiError, Body, Id};

pub(super) fn router(tools: &Tools) -> Router<Arc<Tools>> {
    let router = Router::new()
        .route("/proposals", get(list_proposals))
        .route("/proposals/{id}", get(proposal))
        .route("/proposals/{id}/terms", get(to_sign))
        .route("/proposals/{id}/reject", post(reject))
        .route("/proposals/{id}/withdraw", post(withdraw))
        .route("/proposals/{id}/settle", post(settle))
        .route("/proposals/{id}/ask-again", post(propose_again))
        .route("/waiting", get(count_waiting));
    if tools.config.actions.is_empty() {
        router
    } else {
        router.route("/proposals/{id}/apply", post(apply_approval))
    }
}

async fn list_proposals(
    State(tools): Shared,
    Extension(caller): Caller,
    Query(query): Query<ProposalListing>,
) -> Reply<Page<Card>> {
    let before = query.before.as_deref();
    Ok(Json(match query.ids {
        Some(ids) => {
            let ids: Vec<&str> = ids.split(',').collect();
            if ids.len() > listing::PAGE || !ids.iter().all(|id| is_id(id)) {
                return Err(ApiError::bad_request(format!("`ids` takes up to {} ids.", listing::PAGE)));
            }
            Page { items: listing::named(&tools, &caller, &ids).await?, next: None }
        }
        None if query.ended == Some(true) => listing::ended(&tools, &caller, before).await?,
        None => listing::pending(&tools, &caller, before).await?,
    }))
}

async fn count_waiting(State(tools): Shared, Extension(caller): Caller) -> Reply<usize> {
    Ok(Json(listing::count_waiting(&tools, &caller).await?))
}

pub(super) async fn stored(tools: &Tools, id: &str) -> Result<Proposal, ApiError> {
    proposals::find(&tools.database, id).await?.ok_or_else(ApiError::not_found)
}

pub(super) async fn visible(tools: &Tools, caller: &Identity, id: &str) -> Reply<Card> {
    cards::find(tools, caller, id).await?.map(Json).ok_or_else(ApiError::not_found)
}

async fn stored_if_visible(tools: &Tools, caller: &Identity, id: &str) -> Result<Proposal, ApiError> {
    let proposal = stored(tools, id).await?;
    visibility::may_see(&tools.config, &proposal, &caller.user)
        .then_some(proposal)
        .ok_or_else(ApiError::not_found)
}

/// For what only its requester may do.
async fn own(tools: &Tools, caller: &Identity, id: &str) -> Result<Proposal, ApiError> {
    let proposal = stored_if_visible(tools, caller, id).await?;
    if proposal.terms.requester.id != caller.user.id {
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "not_the_requester",
            "Only its requester can do this.",
        ));
    }
    Ok(proposal)
}

async fn to_sign(State(tools): Shared, Extension(caller): Caller, Id(id): Id) -> Reply<ToSign> {
    let proposal = stored_if_visible(&tools, &caller, &id).await?;
    let (digest, terms) = (proposal.digest(), proposal.terms);
    let approver =
        Some(caller.user).filter(|user| visibility::is_approver(&tools.config, &terms, &terms.state, user));
    Ok(Json(ToSign { terms, digest, approver }))
}

async fn proposal(State(tools): Shared, Extension(caller): Caller, Id(id): Id) -> Reply<Card> {
    visible(&tools, &caller, &id).await
}

async fn reject(
    State(tools): Shared,
    Extension(caller): Caller,
    Id(id): Id,
    Body(request): Body<CloseRequest>,
) -> Reply<Card> {
    let proposal = stored_if_visible(&tools, &caller, &id).await?;
    let (terms, user) = (&proposal.terms, &caller.user);
    if terms.requester.id != user.id && !visibility::is_approver(&tools.config, terms, &terms.state, user) {
        return Err(refused(&Refusal::NotAnApprover));
    }
    let reason = accept_note(request.reason.as_deref())?;
    let missing = || ApiError::bad_request("Give a reason for rejecting it. Nothing was changed.");
    decline(&tools, &caller, &proposal, Some(&reason.ok_or_else(missing)?)).await
}

async fn withdraw(
    State(tools): Shared,
    Extension(caller): Caller,
    Id(id): Id,
    Body(request): Body<CloseRequest>,
) -> Reply<Card> {
    let proposal = own(&tools, &caller, &id).await?;
    decline(&tools, &caller, &proposal, accept_note(request.reason.as_deref())?.as_deref()).await
}

async fn decline(tools: &Tools, caller: &Identity, proposal: &Proposal, note: Option<&str>) -> Reply<Card> {
    // It waits for any approval of the same proposal.
    let slot = tools.approval_slots.take(&caller.user.id).await?;
    if proposal.status == Status::Expired {
        return Err(refused(&Refusal::ProposalExpired));
    }
    if !close::decline(&tools.database, &proposal.terms, caller, note).await? {
        return Err(refused(&Refusal::AlreadyDecided));
    }
    drop(slot);
    visible(tools, caller, &proposal.terms.nonce).await
}

async fn settle(
    State(tools): Shared,
    Extension(caller): Caller,
    Id(id): Id,
    Body(request): Body<SettleRequest>,
) -> Reply<Card> {
    let proposal = stored_if_visible(&tools, &caller, &id).await?;
    if !remote::may_settle(&tools.config, &proposal, &caller.user) {
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "not_an_approver",
            "Only someone who may approve it can settle it.",
        ));
    }
    let note = accept_note(request.note.as_deref())?;
    let note = note.ok_or_else(|| ApiError::bad_request("Say how you found out. Nothing was recorded."))?;
    if !remote::settle(&tools, &id, &caller, request.happened, &note).await? {
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            "not_unknown",
            "Its outcome is not unknown, or was settled already.",
        ));
    }
    visible(&tools, &caller, &id).await
}

/// Gives the card that takes its place.
async fn propose_again(State(tools): Shared, Extension(caller): Caller, Id(id): Id) -> Reply<Card> {
    let old = own(&tools, &caller, &id).await?;
    let made = Box::pin(ask_again::ask_again(&tools, &caller.user, &old)).await;
    let id = made.map_err(|ToolError(notice)| ApiError { status: StatusCode::CONFLICT, notice })?;
    visible(&tools, &caller, &id).await
}
