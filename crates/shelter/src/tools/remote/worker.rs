//! Carries a proposal from `applying` to its outcome. If this process dies, any replica takes over, and starts in doubt.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::outcome::Outcome;
use super::read::{is_error, is_there, read_state};
use super::sender::{Attempt, Grounds, Safeguards, Sent, conclude};
use crate::clock;
use crate::config::remote::RemoteEffect;
use crate::config::slots::Values;
use crate::db::{Access, DbError};
use crate::exact::Record;
use crate::protocol::{Proposal, Status};
use crate::store::applying::{self, Claim};
use crate::store::audit::{self, Entry, Event};
use crate::store::{credentials, proposals, users};
use crate::telemetry::metrics::Count;
use crate::tools::Tools;
use crate::tools::eligibility::unchanged_action;
use crate::upstream::{MAX_ERROR_CHARS, Reply, TOOL_LIST_LIFE, UpstreamError};
use crate::web::serve::{TASKS, pause};
use badday_files::terminal::brief;

const RENEW_INTERVAL: Duration = Duration::from_secs(1);
/// An approver gets the outcome with their reply if it is known by then.
const PATIENCE: Duration = Duration::from_secs(5);
/// After the approval. An upstream forgets its idempotency keys, and a person would not expect a later call.
const REPEAT_WITHIN_MS: i64 = 3_600_000;
const MAX_RETURNED_BYTES: usize = 32 << 10;
const RECORD_TRIES: usize = 30;

struct Ending {
    outcome: Outcome,
    /// The upstream's own words.
    raised: Option<String>,
    returned: Vec<Record>,
    state_after: Option<Record>,
}

struct Call<'a> {
    tools: &'a Tools,
    claim: &'a Claim,
    effect: &'a RemoteEffect,
    values: Values<'a>,
    abandoned: &'a CancellationToken,
    raised: Option<String>,
    returned: Vec<Record>,
}

/// Sends the call of a proposal that has just become `applying`, and waits a little for its outcome.
pub async fn start(tools: &Arc<Tools>, claim: Claim) {
    let _ = tokio::time::timeout(PATIENCE, TASKS.spawn(work(tools.clone(), claim, false))).await;
}

pub async fn resume_forever(tools: Arc<Tools>) {
    while pause(RENEW_INTERVAL).await {
        while let Ok(Some(claim)) = applying::take_over(&tools.database).await {
            tracing::warn!(
                proposal = claim.proposal.terms.nonce,
                "a call that was interrupted is taken over"
            );
            TASKS.spawn(work(tools.clone(), claim, true));
        }
    }
}

async fn work(tools: Arc<Tools>, claim: Claim, is_resumed: bool) {
    let abandoned = CancellationToken::new();
    let finish = async {
        let ending = drive(&tools, &claim, is_resumed, &abandoned).await;
        for _ in 0..RECORD_TRIES {
            match record(&tools, &claim, &ending).await {
                Ok(()) => return,
                Err(error) => {
                    tracing::error!(cause = error.for_log(), "a call's outcome could not be recorded")
                }
            }
            tokio::time::sleep(RENEW_INTERVAL).await;
        }
    };
    let keep_lease = async {
        loop {
            tokio::time::sleep(RENEW_INTERVAL).await;
            if matches!(claim.renew(&tools.database).await, Ok(false)) {
                return;
            }
        }
    };
    tokio::select! {
        () = finish => {}
        () = keep_lease => {}
        () = abandoned.cancelled() => {}
    }
}

async fn drive(tools: &Tools, claim: &Claim, is_resumed: bool, abandoned: &CancellationToken) -> Ending {
    let Proposal { terms, decider, .. } = &claim.proposal;
    let effect = unchanged_action(&tools.config, terms).ok().and_then(|action| action.remote());
    let Some((effect, approver)) = effect.zip(decider.as_ref()) else {
        return Ending {
            outcome: Outcome::Interrupted,
            raised: None,
            returned: Vec::new(),
            state_after: None,
        };
    };
    let values = super::values(terms, &terms.requester, approver);
    let mut call = Call { tools, claim, effect, values, abandoned, raised: None, returned: Vec::new() };
    let check = effect.check.as_ref().filter(|_| claim.is_checkable);
    // The worker before may live on without its database, and its request may still be under way.
    let upstream = tools.config.upstreams.iter().find(|it| it.name == effect.call.upstream);
    let in_flight = upstream.filter(|_| is_resumed).map_or(Duration::ZERO, |it| it.timeout);
    let safeguards = Safeguards {
        has_key: effect.has_idempotency_key,
        wait: check.map(|check| check.wait + in_flight),
        repeat_if_absent: check.is_some_and(|check| check.repeat_if_absent),
    };
    let last = if is_resumed { Sent::Unclear(Outcome::Interrupted) } else { call.send().await };
    let outcome = conclude(&mut call, safeguards, last, claim.sends).await;
    let is_applied = outcome.describe().0 == Status::Applied;
    let state_after = if is_applied { call.state().await } else { None };
    Ending { outcome, raised: call.raised.filter(|_| !is_applied), returned: call.returned, state_after }
}

async fn record(tools: &Tools, claim: &Claim, ending: &Ending) -> Result<(), DbError> {
    let (status, code, detail) = ending.outcome.describe();
    let mut transaction = tools.database.begin(Access::Write).await?;
    let recorded = async {
        let Some(mut proposal) =
            claim.end(&mut transaction, status, &detail, ending.raised.as_deref()).await?
        else {
            return Ok(());
        };
        (proposal.returned, proposal.state_after) = (ending.returned.clone(), ending.state_after.clone());
        proposals::set_result(&mut transaction, &proposal).await?;
        let entry = Entry {
            reason: Some(code),
            approver: proposal.decider.as_ref(),
            ..Entry::new(Event::Became(status), &proposal)
        };
        Count::Proposals.add(&proposal.terms.action, status.as_str());
        audit::append(&mut transaction, entry).await
    };
    let recorded = recorded.await;
    transaction.finish(recorded).await
}

impl Call<'_> {
    async fn state(&self) -> Option<Record> {
        read_state(self.tools, self.effect, self.values.user, self.values.arguments).await.ok().flatten()
    }

    /// Returns only if no one else can have taken over, nor will before a request has left.
    async fn hold_lease(&self) {
        loop {
            match tokio::time::timeout(RENEW_INTERVAL, self.claim.renew(&self.tools.database)).await {
                Ok(Ok(true)) => return,
                Ok(Ok(false)) => self.abandon().await,
                _ => {}
            }
            if !pause(RENEW_INTERVAL).await {
                self.abandon().await;
            }
        }
    }

    /// It never returns.
    async fn abandon(&self) {
        self.abandoned.cancel();
        std::future::pending().await
    }

    fn keep_returned(&mut self, reply: &Reply) {
        let rows = self
            .effect
            .returned
            .as_ref()
            .and_then(|it| it.apply(&reply.body, &reply.headers, self.values).ok());
        let mut size = 0;
        self.returned = rows
            .into_iter()
            .flatten()
            .take_while(|row| {
                size += row.text().len();
                size <= MAX_RETURNED_BYTES
            })
            .collect();
    }
}

impl Attempt for Call<'_> {
    async fn send(&mut self) -> Sent {
        let Ok(request) = self.effect.call.fill(self.values) else { return Sent::NoEffect(Outcome::NotSent) };
        let (upstreams, call) = (&self.tools.upstreams, &self.effect.call);
        let sent = async {
            upstreams.require_pinned(call, TOOL_LIST_LIFE).await?;
            self.hold_lease().await;
            upstreams.send(call, request).await
        };
        let error = match sent.await {
            Ok(reply) if is_error(call, &reply, self.values) => {
                UpstreamError::Reported(brief(&reply.body, MAX_ERROR_CHARS))
            }
            Ok(reply) => {
                self.keep_returned(&reply);
                return if reply.is_undecided { Sent::Deferred } else { Sent::Success };
            }
            Err(error) => error,
        };
        tracing::warn!(proposal = self.claim.proposal.terms.nonce, cause = %error, "an upstream did not confirm a call");
        let (sent, text) = match error {
            UpstreamError::NotSent(_) | UpstreamError::Withdrawn => (Sent::NoEffect(Outcome::NotSent), None),
            UpstreamError::Refused { code, text } => {
                (Sent::NoEffect(Outcome::Refused(Some(code))), Some(text))
            }
            UpstreamError::Reported(text)
                if self.effect.refusals.iter().any(|pattern| pattern.is_match(&text)) =>
            {
                (Sent::NoEffect(Outcome::Refused(None)), Some(text))
            }
            UpstreamError::Reported(text) => (Sent::Unclear(Outcome::NoAnswer), Some(text)),
            UpstreamError::NoAnswer(_) => (Sent::Unclear(Outcome::NoAnswer), None),
        };
        self.raised = text.filter(|text| !text.is_empty());
        sent
    }

    async fn look(&mut self) -> Option<bool> {
        is_there(self.tools, self.effect, self.effect.check.as_ref()?, self.values).await.ok().flatten()
    }

    async fn is_unchanged(&mut self) -> bool {
        self.state().await.as_ref() == Some(&self.claim.proposal.terms.state)
    }

    async fn announce_repeat(&mut self, grounds: Grounds) -> bool {
        let proposal = &self.claim.proposal;
        let announced = async {
            let mut transaction = self.tools.database.begin(Access::Write).await?;
            let announced = async {
                let (requester, approved_at) =
                    (&proposal.terms.requester, proposal.decided_at.unwrap_or_default());
                let is_covered = clock::now() < approved_at + REPEAT_WITHIN_MS
                    && users::requester_now(&mut transaction, proposal).await? == *requester
                    && !credentials::was_user_revoked(&mut transaction, &requester.id, proposal.created_at)
                        .await?
                    && !credentials::was_user_revoked(
                        &mut transaction,
                        proposal.decided_by.as_deref().unwrap_or_default(),
                        approved_at,
                    )
                    .await?
                    && self.claim.count_send(&mut transaction).await?;
                if is_covered {
                    let reason = if grounds == Grounds::Absent {
                        "repeated_after_check"
                    } else {
                        "repeated_under_key"
                    };
                    let entry = Entry {
                        reason: Some(reason),
                        ..Entry::new(Event::Became(Status::Applying), proposal)
                    };
                    audit::append(&mut transaction, entry).await?;
                }
                Ok::<_, DbError>(is_covered)
            };
            let announced = announced.await;
            transaction.finish(announced).await
        };
        announced.await.unwrap_or(false)
    }

    /// At a shutdown it gives up the proposal here, between two requests, for another replica to go on.
    async fn pause(&mut self, time: Duration) {
        if !pause(time).await {
            self.abandon().await;
        }
    }
}
