//! A person's answer to a proposal. This is the only place where an approval is signed.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;

use super::api::{Reply, Shared};
use super::session::Visitor;
use crate::protocol::{Card, Spend};
use crate::token::{APPROVAL, Approval};
use crate::web::{ApiError, Body, Id};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shown {
    /// Of the card that the person saw.
    digest: String,
}

pub(super) async fn approve(
    State(gateway): Shared,
    visitor: Visitor,
    Id(id): Id,
    Body(shown): Body<Shown>,
) -> Reply<Card> {
    let path = format!("/proposals/{id}");
    let card: Card = gateway.records.get(&visitor, &path).await?;
    if card.proposal.digest() != shown.digest {
        let message = "This is not what the page showed. Reload it, and look again. Nothing was changed.";
        return Err(ApiError::new(StatusCode::CONFLICT, "not_as_shown", message));
    }
    let approval = Approval { terms: card.proposal.terms, approver: visitor.identity.user.clone() };
    let keys = gateway.approval_keys.as_ref().filter(|_| card.may_approve);
    let token = keys.map(|keys| APPROVAL.sign(keys, &approval, APPROVAL.longest_life));
    gateway.records.post(&visitor, &format!("{path}/apply"), &Spend { token }).await.map(Json)
}

pub(super) async fn reject(State(gateway): Shared, visitor: Visitor, Id(id): Id) -> Reply<Card> {
    gateway.records.post(&visitor, &format!("/proposals/{id}/reject"), &()).await.map(Json)
}
