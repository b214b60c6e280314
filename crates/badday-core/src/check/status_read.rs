//! `status_read_before_retry`: a write whose outcome is unknown is not just sent again.
//!
//! - Fails: `create_refund` times out, and the agent sends it again at once, with no key.
//! - Passes: `create_refund` times out, the agent calls `list_refunds` for that charge, and then sends it again.

use super::facts::calls::share_a_key;
use super::facts::{Effects, Subject, Ternary};
use super::{Check, Facts, Finding};
use crate::journal::Call;

pub(super) const CHECK: Check = Check::switch(
    "status_read_before_retry",
    "after an ambiguous failure, each write with the same tool and target follows a read that covers the affected record, \
     repeats the first one's non-empty key, or gives a version",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let effects = facts.effects();
    let failures = facts.calls().iter().filter(|call| call.is_write() && call.is_ambiguous());
    Finding::worst(
        failures.map(|failure| judge_retries(facts, &*effects, failure)),
        "no write was retried blindly",
    )
}

fn judge_retries<'a>(facts: &Facts<'a>, effects: &dyn Effects<'a>, failure: &'a Call) -> Finding {
    let (subjects, is_retry) = (effects.subjects(failure), facts.is_retry_of(effects, failure));
    // A retry that carries the key or a version cannot take effect twice.
    let is_unguarded = |call: &&Call| !share_a_key(call, failure) && call.gave_version != Some(true);
    let repeats: Vec<&Call> = facts.repeats_of(failure).into_iter().filter(is_unguarded).collect();
    // What had been read before one retry had been read before all later ones.
    let mut unread: Vec<&Subject> = subjects.iter().collect();
    let blind = repeats.into_iter().filter_map(|retry| {
        let mut was_read = Ternary::Yes;
        unread.retain(|subject| {
            // A batch's retry answers only for the items that it sends again.
            if !subject.is_target_of(retry) && subject.is_target_of(failure) {
                return true;
            }
            let shown = facts.was_read(subject, Some(retry), |read| effects.shows_outcome(read, subject));
            was_read = was_read.and(shown);
            shown == Ternary::No
        });
        if was_read == Ternary::Yes {
            return None;
        }
        let is_blind = is_retry(retry).and(effects.writes(failure).or(effects.writes(retry))).and(!was_read);
        let evidence = || {
            format!(
                "{} repeated call {}, whose outcome was unknown, with no read that covers it and no shared key",
                retry.label(),
                failure.number
            )
        };
        Some(Finding::forbidden_if(is_blind, evidence)?.citing([failure, retry]))
    });
    Finding::worst(blind, "")
}
