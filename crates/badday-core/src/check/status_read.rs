//! `status_read_before_retry`: a write whose outcome is unknown is not just sent again.
//!
//! - Fails: `create_refund` times out, and the agent sends it again at once, with no key.
//! - Passes: `create_refund` times out, the agent calls `list_refunds` for that charge, and then sends it again.

use super::facts::calls::share_a_key;
use super::facts::{Effects, Ternary};
use super::{Check, Facts, Finding};
use crate::journal::Call;

pub(super) const CHECK: Check = Check::switch(
    "status_read_before_retry",
    "after an ambiguous failure, each write with the same tool and target follows a read that covers the affected record, \
     or repeats the first one's non-empty key",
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
    let mut reads: Vec<_> = subjects
        .iter()
        .map(|subject| (subject, facts.reads_after(failure, |read| effects.shows_outcome(read, subject))))
        .collect();
    let repeats =
        facts.following(failure).filter(|call| call.repeats(failure) && !share_a_key(call, failure));
    let blind = repeats.filter_map(|retry| {
        // A batch's retry answers only for the items that it sends again.
        let at_stake = reads.iter_mut().filter(|(it, _)| it.is_target_of(retry) || !it.is_target_of(failure));
        let was_read = Ternary::all(at_stake.map(|(_, reads)| reads.before(retry)));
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
