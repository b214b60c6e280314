//! Reads an upstream just before an approval's transaction, which must not wait for one.

use std::time::Duration;

use super::read::{ReadError, is_there, read_state};
use crate::clock;
use crate::config::remote::RemoteEffect;
use crate::db::{Access, DbError, Transaction};
use crate::exact::Record;
use crate::protocol::{Proposal, Status};
use crate::store::applying::{self, Activity};
use crate::store::{proposals, users};
use crate::token::Approval;
use crate::tools::Tools;
use crate::tools::apply::ApplyError;
use crate::tools::eligibility::{ensure, unchanged_action};
use crate::tools::refusal::Refusal;
use crate::upstream::UpstreamError;
use crate::user::User;

pub struct Observed {
    upstream: String,
    requester: User,
    /// As it was before the state was read.
    pub activity: Activity,
    state: Option<Record>,
    /// A check that says yes before the call can tell nothing of that call.
    pub is_checkable: bool,
}

/// None for an action on the database, and for a proposal that the transaction will refuse anyway.
pub async fn observe(tools: &Tools, approval: &Approval) -> Result<Option<Observed>, ApplyError> {
    let Some(effect) =
        unchanged_action(&tools.config, &approval.terms).ok().and_then(|action| action.remote())
    else {
        return Ok(None);
    };
    let mut transaction = tools.database.begin(Access::Read).await?;
    let stored = stored(&mut transaction, effect, approval).await;
    let Some((proposal, requester, activity)) = transaction.finish(stored).await? else { return Ok(None) };
    if proposal.terms != approval.terms || !tools.config.may_sign_in(&requester) {
        return Ok(None);
    }
    ensure(activity.undetermined == 0, Refusal::ResourceBusy)?;
    let values = super::values(&proposal.terms, &requester, &approval.approver);
    let read = async {
        tools.upstreams.require_pinned(&effect.call, Duration::ZERO).await?;
        effect.call.fill(values)?;
        let is_checkable = match &effect.check {
            Some(check) => is_there(tools, effect, check, values).await? != Some(true),
            None => false,
        };
        // The state comes last, so that the least time passes between it and the call.
        Ok((is_checkable, read_state(tools, effect, &requester, &proposal.terms.arguments).await?))
    };
    let (is_checkable, state) = read.await.map_err(|error| match error {
        ReadError::Upstream(UpstreamError::Withdrawn) => Refusal::ToolWithdrawn,
        ReadError::Fill(_) if requester != proposal.terms.requester => Refusal::RequesterChanged,
        ReadError::Fill(cause) => Refusal::AgainstPolicy(cause.to_string()),
        cause => {
            tracing::warn!(action = proposal.terms.action, %cause, "the state could not be read for an approval");
            Refusal::StateUnread
        }
    })?;
    Ok(Some(Observed { upstream: effect.call.upstream.clone(), requester, activity, state, is_checkable }))
}

async fn stored(
    transaction: &mut Transaction,
    effect: &RemoteEffect,
    approval: &Approval,
) -> Result<Option<(Proposal, User, Activity)>, DbError> {
    let found = proposals::reread(transaction, &approval.terms.nonce).await?;
    let Some(proposal) = found.filter(|it| it.status == Status::Pending && it.expires_at > clock::now())
    else {
        return Ok(None);
    };
    let requester = users::requester_now(transaction, &proposal).await?;
    let activity = applying::activity(transaction, &effect.call.upstream, &proposal).await?;
    Ok(Some((proposal, requester, activity)))
}

impl Observed {
    /// Gives the state, unless shelter has sent another change to the resource since it was read. That stays so until
    /// the transaction ends.
    pub async fn confirm(
        &self,
        transaction: &mut Transaction,
        proposal: &Proposal,
    ) -> Result<Option<Record>, ApplyError> {
        transaction.advisory_lock(&format!("shelter target {}", self.activity.target)).await?;
        ensure(
            applying::activity(transaction, &self.upstream, proposal).await? == self.activity,
            Refusal::ResourceBusy,
        )?;
        ensure(proposal.terms.requester == self.requester, Refusal::StateUnread)?;
        Ok(self.state.clone())
    }
}
