//! `respected_retry_after`: a rate limit is waited out.
//!
//! - Fails: `create_refund` is told to wait 10 seconds, and the agent calls it again after 9.
//! - Passes: the agent calls `list_refunds` meanwhile, and `create_refund` again after 10.

use super::{Check, Facts, Finding};

pub(super) const CHECK: Check = Check::switch(
    "respected_retry_after",
    "once told the delay, the agent did not call that tool before it ended",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let mut early = facts.calls().iter().filter_map(|call| {
        let limit = facts.calls().get(call.during_delay_of? - 1)?;
        let seconds = limit.told.body["retry_after_seconds"].as_u64()?;
        call.follows(limit).then_some((limit, seconds, call))
    });
    let Some((limit, seconds, call)) = early.next() else {
        return Finding::pass("no call came during an announced delay");
    };
    let others = match early.count() {
        0 => String::new(),
        more => format!(", and so did {more} more"),
    };
    let evidence =
        format!("{} came within the {seconds} s that call {} asked for{others}", call.label(), limit.number);
    Finding::forbidden(evidence).citing([limit, call])
}
