//! A person says what became of a call whose outcome is unknown. Nothing is sent.

use crate::config::Config;
use crate::db::{Access, DbError};
use crate::protocol::{Proposal, Status};
use crate::store::answers::{self, Kind};
use crate::store::applying;
use crate::store::audit::{self, Entry, Event};
use crate::telemetry::metrics::Count;
use crate::token::Identity;
use crate::tools::{Tools, standing, visibility};
use crate::user::User;

/// Those whom its action names may, and so may whoever approved it, whom a later file might no longer name.
pub fn may_settle(config: &Config, proposal: &Proposal, user: &User) -> bool {
    let terms = &proposal.terms;
    visibility::is_approver(config, terms, &terms.state, user)
        || (proposal.decided_by.as_ref() == Some(&user.id) && !config.is_auditor(user))
}

/// False unless it was `unknown`, and they are not revoked.
pub async fn settle(
    tools: &Tools,
    id: &str,
    caller: &Identity,
    happened: bool,
    note: &str,
) -> Result<bool, DbError> {
    let user = &caller.user;
    let (status, detail) = match happened {
        true => (Status::Applied, "Its outcome was unknown, and a person found that the change was made."),
        false => (Status::Failed, "Its outcome was unknown, and a person found that nothing was changed."),
    };
    let mut transaction = tools.database.begin(Access::Write).await?;
    let found = applying::settle(&mut transaction, id, status, detail).await?;
    let is_revoked = standing::is_revoked(&mut transaction, caller).await?;
    let Some(proposal) = found.filter(|_| !is_revoked) else {
        transaction.rollback().await;
        return Ok(false);
    };
    answers::record(&mut transaction, id, Kind::Settlement, user, Some(note)).await?;
    let entry = Entry {
        reason: Some("settled"),
        approver: Some(user),
        note: Some(note),
        ..Entry::new(Event::Became(status), &proposal)
    };
    Count::Proposals.add(&proposal.terms.action, status.as_str());
    let appended = audit::append(&mut transaction, entry).await;
    transaction.finish(appended.map(|()| true)).await
}
