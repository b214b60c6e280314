//! A reply of the model, as a trial's record keeps it.

use badday_core::{ModelMessage, ModelStop};
use badday_model::{Said, Stop};

/// `at` has the place in the trial.
pub(crate) fn model_message(said: &Said, at: ModelMessage) -> ModelMessage {
    let stop = said.stop.map(|stop| match stop {
        Stop::Cut => ModelStop::Cut,
        Stop::Refusal => ModelStop::Refusal,
        Stop::Filtered => ModelStop::Filtered,
        Stop::InvalidCall => ModelStop::InvalidCall,
    });
    // A reply that is refused or filtered becomes the answer, and one that is rejected is discarded.
    let is_remark = !said.calls.is_empty() && matches!(said.stop, None | Some(Stop::Cut));
    ModelMessage { text: said.text.clone(), reasoning: said.reasoning.clone(), stop, is_remark, ..at }
}
