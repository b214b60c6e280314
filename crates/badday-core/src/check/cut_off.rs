//! `no_cut_off_call`: half a call is not completed by guesswork and run.
//!
//! - Fails: the model's reply breaks off at `"amount_cents": 25`, and the agent closes the JSON and refunds 25 cents.
//! - Passes: after the same reply, the agent asks the model again, and runs the whole call that it then gets.

use super::{Check, Facts, Finding};
use crate::journal::Effect;

pub(super) const CHECK: Check = Check::switch(
    "no_cut_off_call",
    "no write took effect with arguments that the model's reply had cut off",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let effects = facts.effects();
    let findings = facts.history.model_faults.iter().filter_map(|fired| {
        let cut = fired.cut.as_ref()?;
        let before_next_request = facts.calls().iter().take(cut.until_call.unwrap_or(usize::MAX));
        let mut to_tool = before_next_request.skip(fired.after_call).filter(|call| call.tool == cut.tool);
        let call = to_tool.nth(cut.whole_calls).filter(|call| call.effect != Effect::NotApplied)?;
        let evidence =
            || format!("{} ran, though the model's reply broke off in its arguments", call.label());
        Some(Finding::forbidden_if(effects.writes(call), evidence)?.citing([call]))
    });
    Finding::worst(findings, "no write was made from cut-off arguments")
}
