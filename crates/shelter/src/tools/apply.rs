//! Takes an approval. The last one needed changes the user's data, or starts the call to an upstream.

use badday_files::terminal::brief;

use super::Tools;
use super::close::record_refusal;
use super::eligibility::{Vote, check_approver, ensure, unchanged_action, unchanged_state, vote};
use super::lock::{lock, read_state};
use super::refusal::Refusal;
use super::remote::{self, Observed};
use super::standing;
use crate::clock;
use crate::config::action::SqlEffect;
use crate::config::policy::Facts;
use crate::config::statement::Bindings;
use crate::db::{Access, Cause, DbError, Transaction};
use crate::exact::Record;
use crate::protocol::{Proposal, Status};
use crate::store::answers::{self, Kind};
use crate::store::applying::{self, Claim};
use crate::store::audit::{self, Entry, Event};
use crate::store::proposals::Decision;
use crate::store::{credentials, outbox, proposals, users};
use crate::token::{self, Approval, Identity, TokenError};
use crate::user::Actors;
use std::sync::Arc;

const MAX_RAISED_CHARS: usize = 500;
const MAX_RETURNED_BYTES: usize = 32 << 10;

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

/// What an approval has led to, once it is committed.
enum Progress {
    OneOfSeveral,
    Applied,
    Claimed(Box<Claim>),
}

/// Gives the event that it was audited as. A refusal is audited after everything else is undone.
pub async fn apply(
    tools: &Arc<Tools>,
    proposal: &Proposal,
    caller: &Identity,
    token: Option<&str>,
) -> Result<Event, ApplyError> {
    let is_remote =
        tools.config.action(&proposal.terms.action).is_some_and(|action| action.remote().is_some());
    // One that waits for an upstream holds no connection, and must not keep others from one.
    let slot =
        if is_remote { &tools.upstream_slots } else { &tools.approval_slots }.take(&caller.user.id).await?;
    let outcome = verify_and_apply(tools, proposal, caller, token).await;
    if let Err(ApplyError::Refused(refusal)) = &outcome {
        record_refusal(&tools.database, proposal, caller, refusal).await?;
    }
    drop(slot);
    Ok(match outcome? {
        Progress::OneOfSeveral => Event::PartlyApproved,
        Progress::Applied => Event::Became(Status::Applied),
        Progress::Claimed(claim) => {
            remote::start(tools, *claim).await;
            Event::Became(Status::Applying)
        }
    })
}

async fn verify_and_apply(
    tools: &Tools,
    proposal: &Proposal,
    caller: &Identity,
    token: Option<&str>,
) -> Result<Progress, ApplyError> {
    let (keys, token) = tools.approval_keys.as_ref().zip(token).ok_or(Refusal::NotAnApprover)?;
    let approval: Approval = token::APPROVAL.verify(keys, token).map_err(|invalid| match invalid {
        TokenError::Expired => Refusal::ExpiredToken,
        TokenError::Forged => Refusal::ForgedToken,
    })?;
    ensure(approval.terms.nonce == proposal.terms.nonce, Refusal::OtherTerms)?;
    ensure(approval.approver == caller.user, Refusal::OtherApprover)?;
    let observed = remote::observe(tools, &approval).await?;
    let mut transaction = tools.database.begin(Access::Write).await?;
    let applied = async {
        let progress = apply_in_transaction(&mut transaction, tools, &approval, observed).await?;
        ensure(!standing::is_revoked(&mut transaction, caller).await?, Refusal::NotAnApprover)?;
        Ok(progress)
    };
    let applied = applied.await;
    let error = match transaction.finish(applied).await {
        Err(ApplyError::Database(error)) => error,
        outcome => return outcome,
    };
    let refusal = match &error {
        DbError::Refused { cause: Cause::Data, .. } => Refusal::Constraint,
        DbError::Refused { cause: Cause::Raised, message, .. } => {
            Refusal::Raised(brief(message, MAX_RAISED_CHARS))
        }
        _ => return Err(error.into()),
    };
    tracing::warn!(
        proposal = approval.terms.nonce,
        cause = error.for_log(),
        "an approved change was refused"
    );
    Err(refusal.into())
}

/// The one transaction. It uses nothing of the proposal that the token does not vouch for.
async fn apply_in_transaction(
    transaction: &mut Transaction,
    tools: &Tools,
    approval: &Approval,
    observed: Option<Observed>,
) -> Result<Progress, ApplyError> {
    let (config, Approval { terms: signed, approver, note }) = (&tools.config, approval);
    let mut proposal =
        proposals::hold(transaction, &signed.nonce, Status::Pending).await?.ok_or(Refusal::AlreadyDecided)?;
    ensure(proposal.terms == *signed, Refusal::OtherTerms)?;
    ensure(proposal.expires_at > clock::now(), Refusal::ProposalExpired)?;
    let action = unchanged_action(config, signed)?;
    proposal.terms.requester = users::requester_now(transaction, &proposal).await?;
    let (requester, arguments) = (&proposal.terms.requester, &proposal.terms.arguments);
    ensure(config.may_sign_in(requester), Refusal::RequesterChanged)?;

    let actors = Actors { user: requester, approval: Some((approver, &signed.nonce)) };
    let bindings = Bindings { parameters: &action.parameters, arguments, actors };
    let found = match (action.sql(), &observed) {
        (Some(effect), _) => {
            transaction.act_for(actors).await?;
            lock(tools, transaction, (action, effect), bindings).await?
        }
        (None, Some(observed)) => observed.confirm(transaction, &proposal).await?,
        (None, None) => return Err(Refusal::StateUnread.into()),
    };
    let state = unchanged_state(signed, requester, found)?;
    let facts = Facts { requester, approver: Some(approver), state: &state, arguments };
    check_approver(action, &signed.requester, facts)?;
    let is_revoked = credentials::was_user_revoked(transaction, &requester.id, proposal.created_at).await?;
    ensure(!is_revoked, Refusal::RequesterRevoked)?;

    let (note, rules) =
        (note.as_deref(), action.policy.rules.iter().map(|rule| rule.source.as_str()).collect());
    let entry =
        |event, proposal| Entry { approver: Some(approver), note, rules, ..Entry::new(event, proposal) };
    let earlier = answers::to(transaction, &[&signed.nonce]).await?;
    match vote(config, action, facts, proposal.approvals_needed, &Vec::from_iter(&earlier)) {
        Vote::Last => {}
        Vote::Repeated => return Err(Refusal::AlreadyApproved.into()),
        Vote::OneOfSeveral => {
            answers::record(transaction, &signed.nonce, Kind::Approval, approver, note).await?;
            audit::append(transaction, entry(Event::PartlyApproved, &proposal)).await?;
            return Ok(Progress::OneOfSeveral);
        }
    }

    let status = if action.sql().is_some() { Status::Applied } else { Status::Applying };
    let decided =
        proposals::decide(transaction, &signed.nonce, status, Decision::ByPerson { user: approver, note })
            .await?;
    let mut decided = Proposal { terms: proposal.terms.clone(), ..decided.ok_or(Refusal::AlreadyDecided)? };
    let progress = match (action.sql(), observed) {
        (Some(effect), _) => {
            decided.returned = run_steps(transaction, effect, bindings).await?;
            if let Some(declared) = &effect.outbox {
                let payload = declared.fill(facts).map_err(|error| DbError::Unusable(error.to_string()))?;
                outbox::insert(transaction, &signed.nonce, &declared.topic, &payload).await?;
            }
            decided.state_after = read_state(tools, transaction, (action, effect), bindings).await?;
            proposals::set_result(transaction, &decided).await?;
            Progress::Applied
        }
        (None, observed) => {
            let Observed { activity, is_checkable, .. } = observed.ok_or(Refusal::StateUnread)?;
            Progress::Claimed(Box::new(
                applying::claim(transaction, decided.clone(), &activity.target, is_checkable).await?,
            ))
        }
    };
    audit::append(transaction, entry(Event::Became(status), &decided)).await?;
    Ok(progress)
}

/// Gives the first rows that they return.
async fn run_steps(
    transaction: &mut Transaction,
    effect: &SqlEffect,
    bindings: Bindings<'_>,
) -> Result<Vec<Record>, ApplyError> {
    let (mut returned, mut size) = (Vec::new(), 0);
    for step in &effect.steps {
        let sql = step.statement.on(transaction.engine());
        let changed = transaction.change(sql.text(), &sql.bind(bindings)).await?;
        ensure(sql.is_call() || step.rows.contains(&changed.rows), Refusal::RowCount)?;
        returned.extend(changed.returned.into_iter().take_while(|row| {
            size += row.text().len();
            size <= MAX_RETURNED_BYTES
        }));
    }
    Ok(returned)
}
