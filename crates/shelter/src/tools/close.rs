//! The ways in which a proposal ends with nothing applied.

use std::sync::Arc;
use std::time::Duration;

use super::Tools;
use super::refusal::Refusal;
use super::standing;
use crate::db::{Access, Database, DbError, Transaction};
use crate::protocol::{Proposal, Status};
use crate::store::audit::{self, Entry, Event};
use crate::store::proposals::Decision;
use crate::store::{cursors, proposals};
use crate::telemetry::metrics::Count;
use crate::token::{Identity, Terms};
use crate::web::serve::pause;

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

/// A rejection or, by its requester, a withdrawal. False if it was answered already, or they are revoked.
pub async fn decline(
    database: &Database,
    terms: &Terms,
    caller: &Identity,
    note: Option<&str>,
) -> Result<bool, DbError> {
    let user = &caller.user;
    let status = if terms.requester.id == user.id { Status::Withdrawn } else { Status::Rejected };
    let mut transaction = database.begin(Access::Write).await?;
    let decision = Decision::ByPerson { user, note };
    let ended = proposals::decide(&mut transaction, &terms.nonce, status, decision).await?;
    if standing::is_revoked(&mut transaction, caller).await? {
        transaction.rollback().await;
        return Ok(false);
    }
    if let Some(proposal) = &ended {
        let entry = Entry { approver: Some(user), note, ..Entry::new(Event::Became(status), proposal) };
        audit::append(&mut transaction, entry).await?;
        Count::Proposals.add(&terms.action, status.as_str());
    }
    transaction.finish(Ok(ended.is_some())).await
}

/// Audits an attempt that was refused, and closes the proposal if it can never be applied.
pub async fn record_refusal(
    database: &Database,
    proposal: &Proposal,
    by: &Identity,
    refusal: &Refusal,
) -> Result<(), DbError> {
    let mut transaction = database.begin(Access::Write).await?;
    close_for(&mut transaction, &proposal.terms.nonce, refusal).await?;
    // The row would bring back what was just erased.
    if standing::is_erased(&mut transaction, by).await?
        || proposals::reread(&mut transaction, &proposal.terms.nonce).await?.is_none()
    {
        return transaction.finish(Ok(())).await;
    }
    let entry = Entry {
        reason: Some(refusal.code_and_message().0),
        approver: Some(&by.user),
        ..Entry::new(Event::ApprovalRefused, proposal)
    };
    let appended = audit::append(&mut transaction, entry).await;
    transaction.finish(appended).await
}

/// It takes the audit trail's lock, so no other lock may follow it.
pub async fn close_for(transaction: &mut Transaction, id: &str, refusal: &Refusal) -> Result<(), DbError> {
    let Some(status) = refusal.ends_as() else { return Ok(()) };
    let (code, sentence) = refusal.code_and_message();
    let is_explained = status != Status::Expired;
    let decision = Decision::ByShelter { detail: is_explained.then_some(&sentence) };
    if let Some(proposal) = proposals::decide(transaction, id, status, decision).await? {
        match refusal {
            Refusal::Raised(message) => proposals::set_raised(transaction, id, message).await?,
            Refusal::StateMoved(moved) => proposals::set_moved(transaction, id, moved).await?,
            _ => {}
        }
        let entry =
            Entry { reason: is_explained.then_some(code), ..Entry::new(Event::Became(status), &proposal) };
        audit::append(transaction, entry).await?;
        Count::Proposals.add(&proposal.terms.action, status.as_str());
    }
    Ok(())
}

pub async fn sweep_forever(tools: Arc<Tools>) {
    let mut was_failing = false;
    while pause(SWEEP_INTERVAL).await {
        let outcome = close_expired_and_revoked(&tools.database)
            .await
            .and(cursors::delete_expired(&tools.database).await);
        if let (Err(error), false) = (&outcome, was_failing) {
            tracing::warn!(cause = error.for_log(), "lapsed proposals and cursors could not be cleared");
        }
        was_failing = outcome.is_err();
    }
}

async fn close_expired_and_revoked(database: &Database) -> Result<(), DbError> {
    for proposal in proposals::expired_or_revoked(database).await? {
        let is_expired = proposal.status == Status::Expired;
        let refusal = if is_expired { Refusal::ProposalExpired } else { Refusal::RequesterRevoked };
        let mut transaction = database.begin(Access::Write).await?;
        let closed = close_for(&mut transaction, &proposal.terms.nonce, &refusal).await;
        transaction.finish(closed).await?;
    }
    Ok(())
}
