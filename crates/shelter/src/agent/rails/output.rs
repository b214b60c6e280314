//! The rails on the model's text, all of which passes through here. None is sent
//! until no later text could make it part of a secret or of personal data.

use std::sync::{Mutex, MutexGuard, PoisonError};

use badday_redact::{StreamFilter, replace_in_json};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use super::record_outcome;
use crate::agent::stop::StopReason;
use crate::agent::turn::Event;
use crate::config::agent::OutputRails;
use crate::protocol::{Part, ToolUse};
use crate::telemetry::Trace;

const MAX_ANSWER_BYTES: usize = 128 << 10;

pub struct OutputFilter<'a> {
    rails: &'a OutputRails,
    events: &'a UnboundedSender<Event>,
    state: Mutex<State<'a>>,
    stopped: CancellationToken,
}

struct State<'a> {
    block: StreamFilter<'a>,
    mask: StreamFilter<'a>,
    /// All that the model wrote, unmasked.
    written: String,
    has_masked: bool,
    ends_in_text: bool,
    stop: Option<StopReason>,
}

impl<'a> OutputFilter<'a> {
    pub fn new(rails: &'a OutputRails, events: &'a UnboundedSender<Event>) -> Self {
        let (block, mask) = (rails.block.stream(), rails.mask.stream());
        let state =
            State { block, mask, written: String::new(), has_masked: false, ends_in_text: false, stop: None };
        Self { rails, events, state: Mutex::new(state), stopped: CancellationToken::new() }
    }

    pub fn write(&self, text: &str) {
        let mut state = self.state();
        if state.written.len() + text.len() > MAX_ANSWER_BYTES {
            return self.stop(&mut state, StopReason::AnswerTooLong);
        }
        state.written += text;
        let released = state.block.push(text);
        self.mask_and_send(&mut state, &released, false);
    }

    /// At the end of one of the model's replies.
    pub fn flush(&self) {
        let mut state = self.state();
        let released = state.block.finish();
        self.mask_and_send(&mut state, &released, true);
        (state.block, state.mask) = (self.rails.block.stream(), self.rails.mask.stream());
    }

    /// What is still held back may be most of a key or of an address. Only plain words are sent.
    pub fn flush_cut_off(&self) {
        let mut state = self.state();
        let released = state.block.finish();
        let text = state.mask.push(&released) + &state.mask.finish();
        let is_plain = text.chars().all(|c| c.is_alphabetic() || c.is_whitespace() || ".,;!?'’".contains(c));
        if is_plain && !text.is_empty() && state.stop.is_none() {
            state.ends_in_text = true;
            let _ = self.events.send(Event::Part(Part::Text { text }));
        }
        (state.block, state.mask) = (self.rails.block.stream(), self.rails.mask.stream());
    }

    fn mask_and_send(&self, state: &mut State, released: &str, is_end: bool) {
        if state.stop.is_some() {
            return;
        }
        let secret = state.block.first_replacement();
        let mut text = state.mask.push(&released[..secret.unwrap_or(released.len())]);
        state.has_masked |= state.mask.first_replacement().is_some();
        if secret.is_some() {
            self.stop(state, StopReason::OutputBlocked);
        } else if is_end {
            text += &state.mask.finish();
            state.has_masked |= state.mask.first_replacement().is_some();
        }
        if !text.is_empty() {
            state.ends_in_text = true;
            let _ = self.events.send(Event::Part(Part::Text { text }));
        }
    }

    fn stop(&self, state: &mut State, reason: StopReason) {
        state.stop.get_or_insert(reason);
        self.stopped.cancel();
    }

    /// Before another reply, so that the halves of a match cannot meet after each has passed.
    pub fn start_reply(&self) {
        self.flush();
        if std::mem::take(&mut self.state().ends_in_text) {
            let _ = self.events.send(Event::Part(Part::Text { text: "\n\n".to_owned() }));
        }
    }

    pub fn show_call(&self, call: ToolUse) {
        self.state().ends_in_text = false;
        let _ = self.events.send(Event::Part(Part::Call(call)));
    }

    /// For what the model wrote outside its answer.
    pub fn redact(&self, value: &mut Value) {
        replace_in_json(value, |text| self.rails.mask.apply(self.rails.block.apply(text)));
    }

    pub fn is_open(&self) -> bool {
        !self.stopped.is_cancelled()
    }

    pub async fn stopped(&self) {
        self.stopped.cancelled().await;
    }

    /// What the model wrote, and why it was stopped if it was.
    pub fn finish(&self, trace: &Trace) -> (String, Option<StopReason>) {
        let mut state = self.state();
        let outcome = match &state.stop {
            Some(_) => "blocked",
            None if state.has_masked => "masked",
            None => "passed",
        };
        record_outcome(&trace.span("rail output"), "output", outcome);
        (std::mem::take(&mut state.written), state.stop)
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use badday_redact::{Filter, samples};
    use tokio::sync::mpsc::unbounded_channel;

    use super::*;

    /// What is sent of an answer that arrives three characters at a time, and whether it was blocked.
    fn sent(rails: &OutputRails, answer: &str) -> (String, bool) {
        let (sender, mut events) = unbounded_channel();
        let output = OutputFilter::new(rails, &sender);
        answer
            .chars()
            .collect::<Vec<_>>()
            .chunks(3)
            .for_each(|piece| output.write(&String::from_iter(piece)));
        output.flush();
        let mut sent = String::new();
        while let Ok(Event::Part(Part::Text { text })) = events.try_recv() {
            sent += &text;
        }
        (sent, matches!(output.finish(&Trace::default()).1, Some(StopReason::OutputBlocked)))
    }

    fn default_rails() -> OutputRails {
        let (block, mask) = (Filter::for_secrets(true, &[]), Filter::for_personal_data(true, &[]));
        OutputRails { block: block.unwrap(), mask: mask.unwrap() }
    }

    #[test]
    fn an_answer_ends_before_a_key_of_any_format() {
        let rails = default_rails();
        for key in samples::keys() {
            let (text, is_blocked) = sent(&rails, &format!("It is {key} now."));
            assert!(is_blocked && "It is ".starts_with(&text), "{key}: {text}");
        }
    }

    #[test]
    fn ids_and_words_that_start_as_keys_do_pass_whole() {
        let answer = [&samples::ORDINARY[..], &samples::LOOKALIKES].concat().join(", ");
        assert_eq!(sent(&default_rails(), &answer), (answer, false));
    }
}
