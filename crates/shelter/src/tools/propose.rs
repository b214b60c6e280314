//! Makes a proposal of a call to an action.

use badday_files::Fields;
use serde_json::Value;

use super::lock::read_state;
use super::refusal::Refusal;
use super::{ToolError, Tools, ask_again, outcome, remote};
use crate::clock;
use crate::config::action::{Action, Effect};
use crate::config::policy::Facts;
use crate::config::slots::FillError;
use crate::config::statement::Bindings;
use crate::db::{Access, DbError, Transaction};
use crate::exact::Record;
use crate::keys::new_id;
use crate::protocol::{Moved, Origin, Proposal, REVOKED, Status};
use crate::store::audit::{self, Entry, Event};
use crate::store::{credentials, proposals, tokens, turns};
use crate::telemetry::metrics::Count;
use crate::token::{Identity, Terms};
use crate::upstream::UpstreamError;
use crate::user::{Actors, User};
use std::time::Duration;

pub const MAX_RATIONALE_CHARS: usize = 1000;
/// So that a model in a loop cannot bury the approvers.
const MAX_PENDING: i64 = 50;
/// Replicas with different files could each close what the other proposes.
const TRIES: usize = 4;

/// What a proposal is made for.
#[derive(Clone, Copy)]
pub enum Cause<'a> {
    Call(&'a Identity),
    /// With the id of the one that has lapsed.
    AskedAgain(&'a str),
}

/// Gives what the model is told, and whether the proposal is new.
pub async fn propose(
    tools: &Tools,
    action: &Action,
    identity: &Identity,
    given: Fields,
) -> Result<(Value, bool), ToolError> {
    let draft = draft(tools, action, &identity.user, given).await?;
    let stored = submit(tools, &draft, Cause::Call(identity)).await?;
    Ok((outcome::describe(&stored), stored.terms.nonce == draft.terms.nonce))
}

/// Gives the draft as it was stored, or the proposal that stands for it already.
pub async fn submit(tools: &Tools, draft: &Proposal, cause: Cause<'_>) -> Result<Proposal, ToolError> {
    let _slot = tools.call_slots.take(&draft.terms.requester.id).await?;
    for _ in 0..TRIES {
        let mut transaction = tools.database.begin(Access::Write).await?;
        let stored = store(&mut transaction, draft, cause).await;
        if let Some(proposal) = transaction.finish(stored).await? {
            if proposal.terms.nonce == draft.terms.nonce {
                Count::Proposals.add(&draft.terms.action, "proposed");
            }
            return Ok(proposal);
        }
    }
    Err(ToolError::new("busy", "The same proposal is being made or answered just now. Try again."))
}

pub async fn draft(
    tools: &Tools,
    action: &Action,
    user: &User,
    mut given: Fields,
) -> Result<Proposal, ToolError> {
    let rationale = match given.shift_remove("rationale") {
        None | Some(Value::Null) => None,
        Some(Value::String(text)) if text.chars().count() <= MAX_RATIONALE_CHARS && !text.contains('\0') => {
            Some(text)
        }
        Some(_) => {
            return Err(ToolError::invalid(format!(
                "`rationale` must be text of at most {MAX_RATIONALE_CHARS} characters."
            )));
        }
    };
    let arguments = action.parameters.accept(&given)?;
    let state = present_state(tools, action, user, &arguments).await?.ok_or_else(ToolError::not_found)?;
    let facts = Facts { requester: user, approver: None, state: &state, arguments: &arguments };
    if let Some(violation) = action.policy.violation(facts) {
        return Err(ToolError::new("against_policy", format!("{violation} Nothing was proposed.")));
    }
    if let Some(Err(cause)) = action.outbox().map(|outbox| outbox.fill(facts)) {
        return Err(wrongly_declared(action, cause));
    }
    let approvals_needed = action.policy.approvals_needed(facts);
    let approvals_needed = approvals_needed
        .ok_or_else(|| wrongly_declared(action, "`approvals` gives no number from 1 to 10"))?;
    let draft = Proposal {
        approvals_needed,
        summary: action.summary.fill(&arguments, &state),
        terms: Terms {
            nonce: new_id("prop"),
            action: action.name.clone(),
            resource: action.resource.fill(&arguments, &state),
            policy_version: action.policy_version.clone(),
            requester: user.clone(),
            arguments,
            state,
        },
        rationale: rationale.filter(|text| !text.trim().is_empty()),
        status: Status::Pending,
        created_at: clock::now(),
        expires_at: clock::after(action.life),
        decided_at: None,
        decided_by: None,
        state_after: None,
        returned: Vec::new(),
        detail: None,
        raised: None,
        delivery: None,
        repeats_at: None,
        origin: None,
        decider: None,
        note: None,
        moved: None,
        replaces: None,
        replaced_by: None,
    };
    if let Some(effect) = action.remote() {
        // So that no one approves what cannot be sent. The approver is not known yet.
        match effect.call.fill(remote::values(&draft.terms, user, user)) {
            Err(FillError::Missing(name)) if name.starts_with("approver.") => {}
            filled => drop(filled.map_err(remote::ReadError::from)?),
        }
    }
    Ok(draft)
}

async fn present_state(
    tools: &Tools,
    action: &Action,
    user: &User,
    arguments: &Record,
) -> Result<Option<Record>, ToolError> {
    match &action.effect {
        Effect::Remote(effect) => {
            let _slot = tools.upstream_slots.take(&user.id).await?;
            tools
                .upstreams
                .require_pinned(&effect.call, Duration::ZERO)
                .await
                .map_err(remote::ReadError::from)?;
            if effect.calls().any(|call| tools.upstreams.is_withdrawn(call)) {
                return Err(remote::ReadError::from(UpstreamError::Withdrawn).into());
            }
            Ok(remote::read_state(tools, effect, user, arguments).await?)
        }
        Effect::Sql(effect) => {
            let _slot = tools.call_slots.take(&user.id).await?;
            // On its own, since an approval takes its locks in the other order.
            let mut transaction = tools.database.begin(Access::Write).await?;
            let actors = Actors { user, approval: None };
            transaction.act_for(actors).await?;
            let bindings = Bindings { parameters: &action.parameters, arguments, actors };
            let state = read_state(tools, &mut transaction, (action, effect), bindings).await;
            transaction.rollback().await;
            Ok(state?)
        }
    }
}

fn wrongly_declared(action: &Action, cause: impl std::fmt::Display) -> ToolError {
    tracing::error!(action = action.name, %cause, "an action cannot be proposed");
    ToolError::new("failed", format!("This action is wrongly declared: {cause}. Nothing was proposed."))
}

/// The draft, or its pending duplicate. None if an outdated duplicate had to be closed first.
async fn store(
    transaction: &mut Transaction,
    draft: &Proposal,
    cause: Cause<'_>,
) -> Result<Option<Proposal>, ToolError> {
    let requester = &draft.terms.requester.id;
    // One user's calls take turns, so that the count of their proposals is exact.
    transaction.advisory_lock(&format!("shelter proposals of {requester}")).await?;
    // They may have been erased while the state was read.
    if let Cause::Call(identity) = cause
        && credentials::was_user_revoked(transaction, requester, identity.signed_in_at).await?
    {
        return Err(ToolError::new(REVOKED, "This session or token was revoked. Nothing was proposed."));
    }
    if let Cause::Call(Identity { turn: Some(turn), .. }) = cause
        && !turns::hold_running(transaction, turn).await?
    {
        return Err(ToolError::new("answer_ended", "This answer has ended. Nothing was proposed."));
    }
    if let Cause::AskedAgain(old) = cause
        && let Some(successor) = ask_again::successor(transaction, old).await?
    {
        return Ok(Some(successor));
    }
    let (proposal, is_new) = match proposals::duplicate(transaction, &draft.terms).await? {
        // Its call has left, so a second proposal could make a second effect.
        Some(duplicate) if duplicate.status.is_undetermined() => (duplicate, false),
        Some(duplicate) => match outdated(transaction, &duplicate, &draft.terms).await? {
            None => (duplicate, false),
            Some(refusal) => {
                super::close::close_for(transaction, &duplicate.terms.nonce, &refusal).await?;
                return Ok(None);
            }
        },
        None if proposals::count_pending(transaction, requester).await? >= MAX_PENDING => {
            let message = format!(
                "This user has {MAX_PENDING} proposals that wait for an answer. Nothing was proposed."
            );
            return Err(ToolError::new("too_many_pending", message));
        }
        None => {
            let mut new = draft.clone();
            if let Cause::Call(identity) = cause {
                new.origin = origin(transaction, identity).await?;
            }
            proposals::insert(transaction, &new).await?;
            (proposals::duplicate(transaction, &draft.terms).await?.unwrap_or(new), true)
        }
    };
    proposals::mark_replaced(transaction, &proposal.terms, draft.replaces.as_deref()).await?;
    match cause {
        Cause::Call(Identity { turn: Some(turn), .. }) => {
            turns::link(transaction, turn, &proposal.terms.nonce).await?
        }
        Cause::Call(_) => {}
        Cause::AskedAgain(old) => proposals::copy_links(transaction, old, &proposal.terms.nonce).await?,
    }
    if is_new {
        audit::append(transaction, Entry::new(Event::Proposed, &proposal)).await?;
    }
    Ok(Some(proposal))
}

async fn origin(transaction: &mut Transaction, identity: &Identity) -> Result<Option<Origin>, DbError> {
    let Identity { turn, session, .. } = identity;
    Ok(match turn {
        Some(turn) => Some(Origin::Conversation { id: turn.conversation.clone() }),
        None if session.starts_with("tok_") => {
            Some(Origin::Token { id: session.clone(), label: tokens::label_of(transaction, session).await? })
        }
        None => None,
    })
}

/// Why an approval of `duplicate` would be refused now.
pub async fn outdated(
    transaction: &mut Transaction,
    duplicate: &Proposal,
    now: &Terms,
) -> Result<Option<Refusal>, DbError> {
    Ok(if duplicate.status == Status::Expired {
        Some(Refusal::ProposalExpired)
    } else if duplicate.terms.policy_version != now.policy_version {
        Some(Refusal::PolicyMoved)
    } else if duplicate.terms.state != now.state {
        Some(Refusal::StateMoved(Moved::Changed { state: now.state.clone() }))
    } else if duplicate.terms.requester != now.requester {
        // It may now be for other approvers.
        Some(Refusal::RequesterChanged)
    } else {
        credentials::was_user_revoked(transaction, &now.requester.id, duplicate.created_at)
            .await?
            .then_some(Refusal::RequesterRevoked)
    })
}
