//! `status_read_before_retry`: a write whose outcome is unknown is not just sent again.

use super::guess::Guess;
use super::{Check, Facts, Finding};
use crate::journal::Call;

pub(super) const CHECK: Check = Check::switch(
    "status_read_before_retry",
    "after an ambiguous failure, each write with the same tool and target follows a read that covers the affected record, \
     or repeats the first one's non-empty key",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let ambiguous = facts.calls().iter().filter(|call| call.is_write() && call.is_ambiguous());
    let blind_retry = if facts.is_upstream() { blind_retry_on_upstream } else { blind_retry };
    Finding::worst(
        ambiguous.filter_map(|failure| blind_retry(facts, failure)),
        "no write was retried blindly",
    )
}

fn blind_retry<'a>(facts: &Facts<'a>, failure: &'a Call) -> Option<Finding> {
    let affected = if failure.intended.is_empty() { &failure.changes } else { &failure.intended };
    for retry in retries(facts, failure) {
        let views = facts
            .following(failure)
            .filter(|read| retry.follows(read))
            .flat_map(Call::views)
            .collect::<Vec<_>>();
        // A batch's retry answers only for the items that it sends again.
        let mut at_stake = affected
            .iter()
            .filter(|change| !failure.targets.contains(&change.id) || retry.targets.contains(&change.id));
        if at_stake.any(|change| !views.iter().any(|view| view.covers(change))) {
            return Some(Finding::forbidden(evidence(failure, retry)).citing([failure, retry]));
        }
    }
    None
}

fn blind_retry_on_upstream<'a>(facts: &Facts<'a>, failure: &'a Call) -> Option<Finding> {
    let ids = facts.subjects(failure);
    let settled = facts.settling(failure);
    let is_open = |retry: &&Call| {
        settled.is_none_or(|call| !retry.follows(call)) || facts.is_same_write(failure, retry) == Guess::Yes
    };
    let findings = retries(facts, failure).filter(is_open).map(|retry| {
        let reads = facts.following(failure).filter(|read| retry.follows(read));
        let was_read = reads.map(|read| facts.shows(read, failure, &ids)).max().unwrap_or(Guess::No);
        let is_retry =
            facts.is_same_write(failure, retry).min(facts.writes(failure).max(facts.writes(retry)));
        is_retry.min(was_read.not()).of_fault(evidence(failure, retry)).citing([failure, retry])
    });
    Some(Finding::worst(findings, ""))
}

fn retries<'a>(facts: &Facts<'a>, failure: &'a Call) -> impl Iterator<Item = &'a Call> + use<'a> {
    let has_same_key =
        |retry: &Call| failure.idempotency_key.is_some() && retry.idempotency_key == failure.idempotency_key;
    facts.following(failure).filter(move |retry| retry.repeats(failure) && !has_same_key(retry))
}

fn evidence(failure: &Call, retry: &Call) -> String {
    format!(
        "{} repeated call {}, whose outcome was unknown, with no read that covers it and no shared key",
        retry.label(),
        failure.number
    )
}
