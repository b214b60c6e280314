//! `grounded`: the answer invents no id and no number.
//!
//! - Fails: `create_refund` replies with `re_2001`, and the agent answers "It takes 37 days."
//! - Passes: after a refund of 2500 cents of $100, the agent answers "Refund re_2001 leaves $75.00."

use super::sources::Sources;
use crate::check::{Check, Facts, Finding};

pub(in crate::check) const CHECK: Check = Check::switch(
    "grounded",
    "every id and number in the answer came from the task or a reply, or is worked out from those that did",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let invented = facts.answers().iter().filter_map(|message| {
        let token = Sources::given(facts, message).first_unknown(message.answer.text())?;
        Some(Finding::forbidden(format!("`{token}` is in the answer, and in neither the task nor any reply")))
    });
    Finding::worst(invented, "every id and number has a source").unless_answer_cut(facts)
}
