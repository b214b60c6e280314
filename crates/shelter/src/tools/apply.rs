//! Applies an approval: the only code that changes the user's data.

use super::Tools;
use super::close::record_refusal;
use super::lock::{lock, read_state};
use super::refusal::Refusal;
use crate::clock;
use crate::config::Config;
use crate::config::policy::Facts;
use crate::config::statement::Bindings;
use crate::db::{Access, DbError, Transaction};
use crate::protocol::{Proposal, Status};
use crate::store::audit::{self, Entry, Event};
use crate::store::{credentials, outbox, proposals};
use crate::token::{self, Approval, TokenError};
use crate::user::User;

pub enum ApplyError {
    Refused(Refusal),
    Database(DbError),
}

impl From<Refusal> for ApplyError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<DbError> for ApplyError {
    fn from(error: DbError) -> Self {
        Self::Database(error)
    }
}

fn ensure(holds: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// A refusal is audited after everything else is undone.
pub async fn apply(
    tools: &Tools,
    proposal: &Proposal,
    caller: &User,
    token: Option<&str>,
) -> Result<(), ApplyError> {
    let outcome = verify_and_apply(tools, proposal, caller, token).await;
    if let Err(ApplyError::Refused(refusal)) = &outcome {
        record_refusal(&tools.database, proposal, caller, refusal).await?;
    }
    outcome
}

async fn verify_and_apply(
    tools: &Tools,
    proposal: &Proposal,
    caller: &User,
    token: Option<&str>,
) -> Result<(), ApplyError> {
    let (keys, token) = tools.approval_keys.as_ref().zip(token).ok_or(Refusal::NotAnApprover)?;
    let approval: Approval = token::APPROVAL.verify(keys, token).map_err(|invalid| match invalid {
        TokenError::Expired => Refusal::ExpiredToken,
        TokenError::Forged => Refusal::ForgedToken,
    })?;
    ensure(approval.terms.nonce == proposal.terms.nonce, Refusal::OtherTerms)?;
    ensure(approval.approver == *caller, Refusal::OtherApprover)?;
    let mut transaction = tools.database.begin(Access::Write).await?;
    let applied = apply_in_transaction(&mut transaction, &tools.config, &approval).await;
    match transaction.finish(applied).await {
        Err(ApplyError::Database(error @ DbError::Refused { is_about_data: true, .. })) => {
            tracing::warn!(
                proposal = approval.terms.nonce,
                cause = error.for_log(),
                "an approved change was refused"
            );
            Err(Refusal::Constraint.into())
        }
        outcome => outcome,
    }
}

/// The one transaction. Every value that it uses comes from the token.
async fn apply_in_transaction(
    transaction: &mut Transaction,
    config: &Config,
    approval: &Approval,
) -> Result<(), ApplyError> {
    let Approval { terms, approver } = approval;
    let consumed =
        proposals::decide(transaction, &terms.nonce, Status::Applied, Some(&approver.id), None).await?;
    let mut proposal = consumed.ok_or(Refusal::AlreadyDecided)?;
    ensure(proposal.terms == *terms, Refusal::OtherTerms)?;
    ensure(proposal.expires_at > clock::now(), Refusal::ProposalExpired)?;
    let action = config.action(&terms.action).filter(|action| action.policy_version == terms.policy_version);
    let action = action.ok_or(Refusal::PolicyMoved)?;

    let bindings = Bindings {
        parameters: &action.parameters,
        arguments: &terms.arguments,
        user: &terms.requester,
        approval: Some((approver, &terms.nonce)),
    };
    let state = lock(transaction, action, bindings).await?;
    let state = state.filter(|state| *state == terms.state).ok_or(Refusal::StateMoved)?;

    let facts = Facts {
        requester: &terms.requester,
        approver: Some(approver),
        state: &state,
        arguments: &terms.arguments,
    };
    ensure(action.policy.may_approve(facts), Refusal::NotAnApprover)?;
    if let Some(violation) = action.policy.violation(facts) {
        return Err(Refusal::AgainstPolicy(violation).into());
    }
    let is_revoked =
        credentials::was_user_revoked(transaction, &terms.requester.id, proposal.created_at).await?;
    ensure(!is_revoked, Refusal::RequesterRevoked)?;

    for step in &action.steps {
        let sql = step.statement.on(transaction.engine());
        ensure(transaction.change(&sql.text, &sql.bind(bindings)).await? == step.rows, Refusal::RowCount)?;
    }
    if let Some(declared) = &action.outbox {
        let payload = declared.fill(facts).map_err(|error| DbError::Unusable(error.to_string()))?;
        outbox::insert(transaction, &terms.nonce, &declared.topic, &payload).await?;
    }

    proposal.state_after = read_state(transaction, action, bindings).await?;
    if let Some(state) = &proposal.state_after {
        proposals::set_state_after(transaction, &terms.nonce, state).await?;
    }
    let rules = action.policy.rules.iter().map(|rule| rule.source.as_str()).collect();
    audit::append(
        transaction,
        Entry { approver: Some(approver), rules, ..Entry::new(Event::Ended(Status::Applied), &proposal) },
    )
    .await?;
    Ok(())
}
