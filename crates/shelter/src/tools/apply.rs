//! Spends an approval: the only code that changes the user's data.

use super::Tools;
use super::close::record_refusal;
use super::lock::{lock, read_state};
use super::refusal::Refusal;
use crate::clock;
use crate::db::{Access, DbError, Transaction};
use crate::file::Config;
use crate::file::policy::Facts;
use crate::file::statement::Bindings;
use crate::protocol::{Proposal, Status};
use crate::store::audit::{self, Entry};
use crate::store::{credentials, outbox, proposals};
use crate::token::{self, Approval, Invalid};
use crate::user::User;

pub enum Stop {
    Refused(Refusal),
    Breakdown(DbError),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<DbError> for Stop {
    fn from(error: DbError) -> Self {
        Self::Breakdown(error)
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
) -> Result<(), Stop> {
    let outcome = verify_and_spend(tools, proposal, caller, token).await;
    if let Err(Stop::Refused(refusal)) = &outcome {
        record_refusal(&tools.database, proposal, caller, refusal).await?;
    }
    outcome
}

async fn verify_and_spend(
    tools: &Tools,
    proposal: &Proposal,
    caller: &User,
    token: Option<&str>,
) -> Result<(), Stop> {
    let (keys, token) = tools.approval_keys.as_ref().zip(token).ok_or(Refusal::NotAnApprover)?;
    let approval: Approval = token::APPROVAL.verify(keys, token).map_err(|invalid| match invalid {
        Invalid::Expired => Refusal::ExpiredToken,
        Invalid::Forged => Refusal::ForgedToken,
    })?;
    ensure(approval.terms.nonce == proposal.terms.nonce, Refusal::OtherTerms)?;
    ensure(approval.approver == *caller, Refusal::OtherApprover)?;
    let mut transaction = tools.database.begin(Access::Write).await?;
    let spent = spend(&mut transaction, &tools.config, &approval).await;
    match transaction.finish(spent).await {
        Err(Stop::Breakdown(error @ DbError::Refused { is_about_data: true, .. })) => {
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
async fn spend(transaction: &mut Transaction, config: &Config, approval: &Approval) -> Result<(), Stop> {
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
    if let Some(objection) = action.policy.objection(facts) {
        return Err(Refusal::AgainstPolicy(objection).into());
    }
    let is_revoked =
        credentials::was_user_revoked(transaction, &terms.requester.id, proposal.created_at).await?;
    ensure(!is_revoked, Refusal::RequesterRevoked)?;

    for step in &action.steps {
        let sql = step.statement.on(transaction.engine());
        ensure(transaction.change(&sql.text, &sql.bind(bindings)).await? == step.rows, Refusal::RowCount)?;
    }
    if let Some(declared) = &action.outbox {
        let payload = declared.fill(facts).map_err(DbError::Unusable)?;
        outbox::insert(transaction, &terms.nonce, &declared.topic, &payload).await?;
    }

    proposal.state_after = read_state(transaction, action, bindings).await?;
    if let Some(state) = &proposal.state_after {
        proposals::set_state_after(transaction, &terms.nonce, state).await?;
    }
    let rules = action.policy.rules.iter().map(|rule| rule.source.as_str()).collect();
    audit::append(transaction, Entry { approver: Some(approver), rules, ..Entry::new("applied", &proposal) })
        .await?;
    Ok(())
}
