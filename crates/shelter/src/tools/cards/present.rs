//! Reads the records of proposals as they are now, so that a card can say that it is out of date.
//!
//! Pages poll. So a finding serves all users and tabs for a while, and the reads share one connection and lock no row.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::config::action::{Action, Effect};
use crate::config::statement::Bindings;
use crate::db::{Access, DbError, Transaction};
use crate::exact::Record;
use crate::protocol::{Proposal, Status};
use crate::store::{proposals, users};
use crate::tools::{Tools, lock, remote};
use crate::user::{Actors, User};

const FRESH_FOR: Duration = Duration::from_secs(2);
/// An upstream may limit its requests.
const UPSTREAM_FRESH_FOR: Duration = Duration::from_secs(10);
const KEPT_FOR: Duration = Duration::from_mins(1);
/// A request starts no read after this long. Its other cards get the last finding, and are read first next time.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Finding {
    /// As their newest sign-in describes them.
    pub(super) requester: User,
    pub(super) state: Option<Record>,
}

struct Entry {
    /// The proposal's, at that time. A finding from before its call says nothing of the time after.
    status: Status,
    tried_at: Instant,
    /// None if the read failed.
    finding: Option<Arc<Finding>>,
}

#[derive(Default)]
pub struct Findings {
    by_proposal: Mutex<HashMap<String, Entry>>,
    reading: tokio::sync::Mutex<()>,
}

type Subject<'a> = (&'a Proposal, &'a Action);

impl Findings {
    /// By the proposal's id. One whose record could not be read is left out, and an approval of it is still checked.
    pub(super) async fn of(&self, tools: &Tools, subjects: &[Subject<'_>]) -> HashMap<String, Arc<Finding>> {
        let deadline = Instant::now() + PATIENCE;
        if !self.due(subjects).is_empty()
            && let Ok(_turn) = timeout_at(deadline, self.reading.lock()).await
        {
            self.entries().retain(|_, entry| entry.tried_at.elapsed() < KEPT_FOR);
            // Whoever had the turn before may have read the same ones.
            for (proposal, action) in self.due(subjects) {
                if Instant::now() < deadline {
                    self.renew(tools, proposal, action).await;
                }
            }
        }
        let entries = self.entries();
        let found = |(proposal, _): &Subject| {
            let entry = entries.get(&proposal.terms.nonce).filter(|entry| entry.status == proposal.status)?;
            Some((proposal.terms.nonce.clone(), entry.finding.clone()?))
        };
        subjects.iter().filter_map(found).collect()
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<String, Entry>> {
        self.by_proposal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The longest unread first.
    fn due<'a>(&self, subjects: &[Subject<'a>]) -> Vec<Subject<'a>> {
        let entries = self.entries();
        let tried_at = |(proposal, _): &Subject| {
            entries.get(&proposal.terms.nonce).filter(|it| it.status == proposal.status).map(|it| it.tried_at)
        };
        let mut due = subjects.to_vec();
        due.retain(|subject| {
            tried_at(subject).is_none_or(|time| {
                time.elapsed() >= if subject.1.remote().is_some() { UPSTREAM_FRESH_FOR } else { FRESH_FOR }
            })
        });
        due.sort_by_key(tried_at);
        due
    }

    async fn renew(&self, tools: &Tools, proposal: &Proposal, action: &Action) {
        let (id, outcome) = (&proposal.terms.nonce, read(tools, proposal, action).await);
        let mut entries = self.entries();
        let has_failed_before = entries.get(id).is_some_and(|last| last.finding.is_none());
        if let (Err(error), false) = (&outcome, has_failed_before) {
            tracing::warn!(
                action = action.name,
                cause = error.for_log(),
                "a card's record could not be read"
            );
        }
        let finding = outcome.ok().map(Arc::new);
        entries.insert(id.clone(), Entry { status: proposal.status, tried_at: Instant::now(), finding });
    }
}

async fn read(tools: &Tools, proposal: &Proposal, action: &Action) -> Result<Finding, DbError> {
    let mut transaction = tools.database.begin(Access::Read).await?;
    let finding = read_database(tools, &mut transaction, proposal, action).await;
    transaction.rollback().await;
    let Finding { requester, mut state } = finding?;
    if let Some(effect) = action.remote().filter(|_| tools.config.may_sign_in(&requester)) {
        let read = tokio::time::timeout(
            PATIENCE,
            remote::read_state(tools, effect, &requester, &proposal.terms.arguments),
        )
        .await;
        let read = read.map_err(|_| DbError::Unusable("its upstream is slow".to_owned()))?;
        state = read.map_err(|cause| DbError::Unusable(cause.to_string()))?;
    }
    // It may have been approved since it was read, and its own change does not make it out of date.
    if proposal.status == Status::Pending && state.as_ref() != Some(&proposal.terms.state) {
        let stored = proposals::find(&tools.database, &proposal.terms.nonce).await?;
        if stored.is_some_and(|it| it.status == Status::Applied || it.status.is_undetermined()) {
            state = Some(proposal.terms.state.clone());
        }
    }
    Ok(Finding { requester, state })
}

/// For an action on an upstream, only the requester.
async fn read_database(
    tools: &Tools,
    transaction: &mut Transaction,
    proposal: &Proposal,
    action: &Action,
) -> Result<Finding, DbError> {
    let requester = users::requester_now(transaction, proposal).await?;
    let state = match &action.effect {
        Effect::Sql(effect) if tools.config.may_sign_in(&requester) => {
            let actors = Actors { user: &requester, approval: None };
            transaction.act_for(actors).await?;
            let bindings =
                Bindings { parameters: &action.parameters, arguments: &proposal.terms.arguments, actors };
            lock::read_without_lock(tools, transaction, (action, effect), bindings).await?
        }
        _ => None,
    };
    Ok(Finding { requester, state })
}
