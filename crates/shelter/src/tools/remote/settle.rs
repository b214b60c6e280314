//! A person says what became of a call whose outcome is unknown. Nothing is sent.

use crate::config::Config;
use crate::db::{Access, DbError};
use crate::protocol::{Proposal, Status};
use crate::store::answers::{self, Kind};
use crate::store::applying;
use crate::store::audit::{self, Entry, Event};
use crate::telemetry::metrics::Count;
use crate::tools::{Tools, visibility};
use crate::user::User;

/// Those whom its action names may, and so may whoever approved it, whom a later file might no longer name.
pub fn may_settle(config: &Config, proposal: &Proposal, user: &User) -> bool {
    let terms = &proposal.terms;
    visibility::is_approver(config, terms, &terms.state, user)
        || (proposal.decided_by.as_ref() == Some(&user.id) && !config.is_auditor(user))
}

/// False unless it was `unknown`.
pub async fn settle(
    tools: &Tools,
    id: &str,
    user: &User,
    happened: bool,
    note: &str,
) -> Result<bool, DbError> {
    let (status, detail) = match happened {
        true => (Status::Applied, "Its outcome was unknown, and a person found that the change was made."),
        false => (Status::Failed, "Its outcome was unknown, and a person found that nothing was changed."),
    };
    let mut transaction = tools.database.begin(Access::Write).await?;
    let settled = async {
        let Some(proposal) = applying::settle(&mut transaction, id, status, detail).await? else {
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
        audit::append(&mut transaction, entry).await.map(|()| true)
    };
    let settled = settled.await;
    transaction.finish(settled).await
}
