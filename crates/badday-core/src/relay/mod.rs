//! One trial's passage of calls through the faults to an upstream. The caller does the I/O that it orders.
//!
//! For each call: `arrive`, then `delivered` each time that the upstream answers it, `conclude`, and at last
//! `answered` or `abandoned`.

mod aim;
mod conclude;
mod orders;
mod response;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::case::Case;
use crate::history::Breakdown;
use crate::journal::{Answered, Call, Effect};
use crate::mention;
use crate::session::{LONGEST_LAG, Log, Overrun, Progress};
use crate::trial::UngradedTrial;
use crate::world::{Kind, Tool, kind_of, resource_of};
use aim::{Aim, Aimed};
pub use conclude::Conclusion;
pub use orders::{Delivery, Orders};
pub use response::{Document, Form, Outcome, Response};
pub use watch::Cause;

pub struct RelaySession {
    played: UngradedTrial,
    log: Log,
    aim: Aim,
    ticks: u64,
    open: HashMap<usize, Open>,
    /// For a tool that may go stale, its different replies to each set of arguments, oldest first.
    earlier: HashMap<(String, String), Vec<Response>>,
    unlisted: Vec<Unlisted>,
    /// The calls that are still to be delivered.
    late: Vec<Late>,
}

/// A call between its arrival and its conclusion.
struct Open {
    tool: Option<Arc<Tool>>,
    aimed: Aimed,
    /// The ids that its listing must miss.
    unlisted: Vec<String>,
}

struct Unlisted {
    /// The tool that made the records.
    maker: String,
    ids: Vec<String>,
    calls_left: usize,
    until: Duration,
}

impl Unlisted {
    /// Records of different kinds can have the same number.
    fn missing_from(&self, listing: &str) -> Vec<String> {
        let is_other_kind = resource_of(listing).zip(resource_of(&self.maker)).is_some_and(|(a, b)| a != b);
        self.ids.iter().filter(|id| !is_other_kind || id.parse::<u64>().is_err()).cloned().collect()
    }
}

struct Late {
    call: usize,
    answers_left: usize,
    until: Duration,
}

impl RelaySession {
    pub fn new(case: Arc<Case>, workdir: &str) -> Self {
        let mut played = UngradedTrial::new(case.clone());
        played.history.workdir = workdir.to_owned();
        Self {
            aim: Aim::new(case.clone()),
            played,
            log: Log::default(),
            ticks: 0,
            open: HashMap::new(),
            earlier: HashMap::new(),
            unlisted: Vec::new(),
            late: Vec::new(),
        }
    }

    /// `name` is a tool's name in the world, or else what the agent asked for.
    pub fn arrive(&mut self, name: &str, args: Value, now: Duration) -> Result<Orders, Overrun> {
        let (number, tool) = (self.log.next_number()?, self.played.case.world.tool(name).cloned());
        let mut call = Call::new(number, self.tick(), name, args);
        tool.iter().for_each(|tool| tool.describe(&mut call));
        if tool.as_ref().is_none_or(|tool| tool.route().is_some()) {
            read_http_conventions(&mut call);
        }
        let aimed = tool
            .as_ref()
            .map(|tool| self.aim.at(tool, &call, &self.played.history.workdir, now))
            .unwrap_or_default();
        call.targets = call
            .targets
            .iter()
            .map(|it| mention::relative(it, &self.played.history.workdir).to_owned())
            .collect();
        let delivery = aimed.course.as_ref().map_or(Delivery::Whole, |(_, course)| course.delivery.clone());
        if let Delivery::Part { value, .. } = &delivery {
            call.part = Some(value.clone());
        }
        if let Delivery::AfterCalls(answers_left) = delivery {
            self.late.push(Late { call: number, answers_left, until: now + LONGEST_LAG });
        }
        self.unlisted.retain(|unlisted| unlisted.calls_left > 0 && now < unlisted.until);
        self.unlisted.iter_mut().for_each(|unlisted| unlisted.calls_left -= 1);
        let hidden = self
            .unlisted
            .iter()
            .filter(|_| call.kind == Some(Kind::List))
            .flat_map(|it| it.missing_from(name));
        let is_watched =
            self.played.case.watches_writes() && call.kind.is_none_or(|kind| kind == Kind::Write);
        let orders = Orders { number, delivery, is_watched, is_struck: !aimed.due.is_empty() };
        self.open.insert(number, Open { tool, aimed, unlisted: hidden.collect() });
        self.log.add(call, now);
        Ok(orders)
    }

    /// The upstream answered this call, or failed to.
    pub fn delivered(&mut self, number: usize, response: &Response) {
        let call = self.log.call(number);
        let effect = match response.effect() {
            Effect::Applied if call.part.is_some() => Effect::Partial,
            effect => effect,
        };
        if call.effect == Effect::NotApplied {
            call.effect = effect;
        }
        call.upstream.push(Answered { effect, reply: response.body() });
    }

    /// The late calls that must be delivered now. `answering` is a call whose reply is about to be sent.
    pub fn late_calls(&mut self, answering: Option<usize>, now: Duration) -> Vec<usize> {
        for late in self.late.iter_mut().filter(|late| answering.is_some_and(|number| number != late.call)) {
            late.answers_left -= 1;
        }
        self.late
            .extract_if(.., |late| late.answers_left == 0 || late.until <= now)
            .map(|late| late.call)
            .collect()
    }

    /// The reply to this call is being sent, or is known never to come.
    pub fn answered(&mut self, number: usize) {
        let tick = self.tick();
        self.log.call(number).answered.get_or_insert(tick);
    }

    /// The agent stopped waiting for this call.
    pub fn abandoned(&mut self, number: usize) {
        if self.log.call(number).answered.is_none() {
            self.log.note_abandoned(number);
            self.answered(number);
        }
    }

    /// Makes the trial an `error`.
    pub fn broke(&mut self, cause: String) {
        let unsettled =
            self.log.calls.iter().filter(|call| call.effect == Effect::Unknown).map(|call| call.number);
        let from_call = unsettled.chain(self.open.keys().copied()).chain([self.log.calls.len() + 1]).min();
        self.played.history.breakdown.get_or_insert(Breakdown { cause, from_call });
    }

    /// `calls_seen` are left out.
    pub fn progress(&self, calls_seen: usize) -> Progress {
        self.log.progress(calls_seen, &self.aim.fired())
    }

    /// `call 2 (write_file)`
    pub fn label(&self, number: usize) -> String {
        self.log.calls[number - 1].label()
    }

    pub fn finish(mut self) -> UngradedTrial {
        self.log.unanswered().into_iter().for_each(|number| self.abandoned(number));
        for call in &mut self.log.calls {
            if self.open.contains_key(&call.number) && call.upstream.is_empty() {
                call.effect = Effect::Unknown;
            }
            if matches!(&call.upstream[..], [only] if only.reply == call.told.body) {
                call.upstream.clear();
            }
        }
        (self.played.history.fired, self.played.history.journal) = (self.aim.fired(), self.log.calls);
        self.played
    }

    fn tick(&mut self) -> u64 {
        self.ticks += 1;
        self.ticks
    }
}

/// What any HTTP request says of itself, on a declared route or not.
fn read_http_conventions(call: &mut Call) {
    call.kind = call.kind.or(kind_of(&call.tool));
    let header = |name: &str| call.args["headers"][name].as_str().filter(|value| !value.is_empty());
    let key = header("idempotency-key").or(header("x-idempotency-key"));
    call.idempotency_key = call.idempotency_key.take().or(key.map(str::to_owned));
    call.gave_version = header("if-match").map(|tag| tag != "*").or(call.gave_version);
}
