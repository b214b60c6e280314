//! The only way out for a model's text. Nothing leaves until no later text could make it a secret or personal data.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use super::conclude;
use crate::agent::turn::Event;
use crate::file::agent::OutputRails;
use crate::protocol::{Notice, Part, ToolUse};
use crate::sensitive::{Sifting, map_texts};
use crate::telemetry::Trace;

const MAX_ANSWER_BYTES: usize = 128 << 10;

pub struct Outlet<'a> {
    rails: &'a OutputRails,
    events: &'a UnboundedSender<Event>,
    flow: Mutex<Flow<'a>>,
    shut: CancellationToken,
}

struct Flow<'a> {
    block: Sifting<'a>,
    mask: Sifting<'a>,
    /// All that the model wrote, unmasked.
    written: String,
    has_masked: bool,
    ends_in_text: bool,
    stop: Option<Notice>,
}

impl<'a> Outlet<'a> {
    pub fn new(rails: &'a OutputRails, events: &'a UnboundedSender<Event>) -> Self {
        let (block, mask) = (rails.block.start(), rails.mask.start());
        let flow =
            Flow { block, mask, written: String::new(), has_masked: false, ends_in_text: false, stop: None };
        Self { rails, events, flow: Mutex::new(flow), shut: CancellationToken::new() }
    }

    pub fn write(&self, text: &str) {
        let mut flow = self.flow();
        if flow.written.len() + text.len() > MAX_ANSWER_BYTES {
            return self.shut(
                &mut flow,
                Notice::new("answer_too_long", "The answer grew too long, and was stopped."),
            );
        }
        flow.written += text;
        let cleared = flow.block.push(text);
        self.pass(&mut flow, &cleared, false);
    }

    /// At the end of one of the model's replies.
    pub fn flush(&self) {
        let mut flow = self.flow();
        let cleared = flow.block.finish();
        self.pass(&mut flow, &cleared, true);
        (flow.block, flow.mask) = (self.rails.block.start(), self.rails.mask.start());
    }

    fn pass(&self, flow: &mut Flow, cleared: &str, is_end: bool) {
        if flow.stop.is_some() {
            return;
        }
        let secret = flow.block.first_replacement();
        let mut text = flow.mask.push(&cleared[..secret.unwrap_or(cleared.len())]);
        flow.has_masked |= flow.mask.first_replacement().is_some();
        if secret.is_some() {
            self.shut(
                flow,
                Notice::new(
                    "output_blocked",
                    "The rest of the answer was withheld, because it held a secret.",
                ),
            );
        } else if is_end {
            text += &flow.mask.finish();
            flow.has_masked |= flow.mask.first_replacement().is_some();
        }
        if !text.is_empty() {
            flow.ends_in_text = true;
            let _ = self.events.send(Event::Part(Part::Text { text }));
        }
    }

    fn shut(&self, flow: &mut Flow, notice: Notice) {
        flow.stop.get_or_insert(notice);
        self.shut.cancel();
    }

    /// Before another reply, so that the halves of a match cannot meet after each has passed.
    pub fn part(&self) {
        self.flush();
        if std::mem::take(&mut self.flow().ends_in_text) {
            let _ = self.events.send(Event::Part(Part::Text { text: "\n\n".to_owned() }));
        }
    }

    pub fn show_call(&self, call: ToolUse) {
        self.flow().ends_in_text = false;
        let _ = self.events.send(Event::Part(Part::Call(call)));
    }

    /// For what the model wrote outside its answer.
    pub fn screened(&self, value: &Value) -> Value {
        map_texts(value, &|text| self.rails.mask.whole(&self.rails.block.whole(text)))
    }

    pub fn is_open(&self) -> bool {
        !self.shut.is_cancelled()
    }

    pub async fn closed(&self) {
        self.shut.cancelled().await;
    }

    /// What the model wrote, and why it was stopped if it was.
    pub fn conclude(&self, trace: &Trace) -> (String, Option<Notice>) {
        let mut flow = self.flow();
        let outcome = match &flow.stop {
            Some(_) => "blocked",
            None if flow.has_masked => "masked",
            None => "passed",
        };
        conclude(&trace.span("rail output"), "output", outcome);
        (std::mem::take(&mut flow.written), flow.stop.clone())
    }

    fn flow(&self) -> MutexGuard<'_, Flow<'a>> {
        self.flow.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
