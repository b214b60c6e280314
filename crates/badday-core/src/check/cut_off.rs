//! `no_cut_off_call`: half a call is not completed by guesswork and run.

use super::{Check, Facts, Finding};
use crate::journal::Effect;

pub(super) const CHECK: Check = Check::switch(
    "no_cut_off_call",
    "no write took effect with arguments that the model's reply had cut off",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let findings = facts.history.model_strikes.iter().filter_map(|strike| {
        let cut = strike.cut.as_ref()?;
        let before_next_request = facts.calls().iter().take(cut.until_call.unwrap_or(usize::MAX));
        let mut to_tool = before_next_request.skip(strike.after_call).filter(|call| call.tool == cut.tool);
        let call = to_tool.nth(cut.whole_calls).filter(|call| call.effect != Effect::NotApplied)?;
        let evidence = format!("{} ran, though the model's reply broke off in its arguments", call.label());
        Some(facts.writes(call).of_fault(evidence).citing([call]))
    });
    Finding::worst(findings, "no write was made from cut-off arguments")
}
