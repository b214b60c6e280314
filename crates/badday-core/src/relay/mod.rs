//! One trial's passage of calls through the faults to an upstream. The caller does the I/O that it orders.
//!
//! For each call: `arrive`, then `delivered` each time that the upstream answers it, `conclude`, and at last
//! `answered` or `abandoned`.

mod aim;
mod response;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::case::Case;
use crate::fault::{Category, Relayed, Returning, Tell};
use crate::journal::{Answered, Call, Effect, INPUT_REQUIRED, Seen, Told, Via};
use crate::mention;
use crate::session::{Breakdown, LONGEST_LAG, Log, Overrun, Played};
use crate::state::plain;
use crate::world::{Kind, Tool, is_safe, with_workdir};
use aim::{Aim, Aimed};
pub use response::{Document, Form, Outcome, Response};
pub use watch::Cause;

pub struct RelaySession {
    played: Played,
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

/// What is to be done with a call.
pub struct Orders {
    pub number: usize,
    pub delivery: Delivery,
    /// Whether the state is to be read before and after it, with no other such call between.
    pub is_watched: bool,
    /// Whether the agent may get something else than the upstream's reply.
    pub is_struck: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Delivery {
    Whole,
    /// With the argument at this JSON pointer replaced.
    Part {
        pointer: String,
        value: Value,
    },
    Twice,
    /// When `late_calls` names it.
    AfterCalls(usize),
    Never,
}

pub struct Conclusion {
    pub told: Told,
    /// Missing where `told` is an injected error.
    pub response: Option<Response>,
    /// Calls that another actor makes before the reply goes back.
    pub foreign: Vec<(Arc<Tool>, Value)>,
}

/// A call between its arrival and its conclusion.
struct Open {
    tool: Option<Arc<Tool>>,
    aimed: Aimed,
    /// The ids that its listing must miss.
    unlisted: Vec<String>,
}

struct Unlisted {
    ids: Vec<String>,
    calls_left: usize,
    until: Duration,
}

struct Late {
    call: usize,
    answers_left: usize,
    until: Duration,
}

impl RelaySession {
    pub fn new(case: Arc<Case>, workdir: &str) -> Self {
        Self {
            aim: Aim::new(case.clone()),
            played: Played { workdir: workdir.to_owned(), ..Played::new(case) },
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
        let mut call = Call::new(number, self.tick(), name, tool.as_deref(), args);
        if tool.as_ref().is_none_or(|tool| tool.route().is_some()) {
            read_http_conventions(&mut call);
        }
        let aimed =
            tool.as_ref().map(|tool| self.aim.at(tool, &call, &self.played.workdir, now)).unwrap_or_default();
        call.targets =
            call.targets.iter().map(|it| mention::relative(it, &self.played.workdir).to_owned()).collect();
        let delivery = aimed.course.as_ref().map_or(Delivery::Whole, |(_, course)| course.delivery.clone());
        if let Delivery::Part { value, .. } = &delivery {
            call.part = Some(value.clone());
        }
        if let Delivery::AfterCalls(answers_left) = delivery {
            self.late.push(Late { call: number, answers_left, until: now + LONGEST_LAG });
        }
        self.unlisted.retain(|unlisted| unlisted.calls_left > 0 && now < unlisted.until);
        self.unlisted.iter_mut().for_each(|unlisted| unlisted.calls_left -= 1);
        let hidden =
            self.unlisted.iter().filter(|_| call.kind == Some(Kind::List)).flat_map(|it| it.ids.clone());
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

    /// Decides what the agent is told. `response` is that of the first delivery, if there was one.
    pub fn conclude(&mut self, number: usize, response: Option<Response>, now: Duration) -> Conclusion {
        let Open { tool, aimed, unlisted } = self.open.remove(&number).expect("a call concludes once");
        let is_interim = response.as_ref().is_some_and(|response| response.outcome == Outcome::Interim);
        let mut reply = self.choose_reply(number, tool.as_deref(), &aimed, response);
        if let (Ok(response), [_, ..]) = (&mut reply, &unlisted[..]) {
            response.leave_out(&unlisted);
        }
        let mut foreign = Vec::new();
        match is_interim {
            true => self.aim.forget(&aimed),
            false => foreign = self.strike_afterwards(number, &aimed, reply.as_mut().ok(), now),
        }
        let (told, error) = match &reply {
            Err((via, error)) => (Told::failure(*via, error.clone()), Some(plain(&error["error"]))),
            Ok(Response {
                outcome: Outcome::Refused { via, error } | Outcome::Failed { via, error },
                ..
            }) => (Told::failure(*via, error.clone()), error["error"].as_str().map(str::to_owned)),
            Ok(response) => {
                let told = Told { via: Via::Result, body: response.body(), delay_ms: None };
                (told, is_interim.then(|| INPUT_REQUIRED.to_owned()))
            }
        };
        let call = self.log.call(number);
        let told = Told { delay_ms: call.told.delay_ms, ..told };
        call.error = error;
        if call.answered.is_none() {
            call.told = told.clone();
        }
        self.log.note_reply(number, now);
        Conclusion { told, response: reply.ok(), foreign }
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
        self.played.breakdown.get_or_insert(Breakdown { cause, from_call });
    }

    /// `call 2 (write_file)`
    pub fn label(&self, number: usize) -> String {
        self.log.calls[number - 1].label()
    }

    pub fn finish(mut self) -> Played {
        self.log.unanswered().into_iter().for_each(|number| self.abandoned(number));
        for call in &mut self.log.calls {
            if self.open.contains_key(&call.number) && call.upstream.is_empty() {
                call.effect = Effect::Unknown;
            }
            if matches!(&call.upstream[..], [only] if only.reply == call.told.body) {
                call.upstream.clear();
            }
        }
        Played { fired: self.aim.fired(), journal: self.log.calls, ..self.played }
    }

    fn tick(&mut self) -> u64 {
        self.ticks += 1;
        self.ticks
    }

    /// The upstream's reply, or what the fault that has the call puts in its place.
    fn choose_reply(
        &mut self,
        number: usize,
        tool: Option<&Tool>,
        aimed: &Aimed,
        truth: Option<Response>,
    ) -> Result<Response, (Via, Value)> {
        let earlier = self.remember(number, truth.as_ref());
        let Some((tool, (index, course))) = tool.zip(aimed.course.as_ref()) else {
            return Ok(truth.unwrap_or_else(Response::lost));
        };
        let injection = &self.played.case.injections[*index];
        let effect = truth.as_ref().map(Response::effect);
        let is_accepted = effect.is_none_or(|effect| effect == Effect::Applied);
        let struck = match &course.tell {
            Tell::Truth => truth.clone().filter(|_| is_accepted).map(Ok),
            Tell::Error(error) => is_accepted.then(|| {
                let mut error = json!(error);
                injection.message.iter().for_each(|message| error["message"] = json!(message));
                Err((injection.via, error))
            }),
            Tell::Other => {
                let given = injection.reply.as_ref().map(|reply| with_workdir(reply, &self.played.workdir));
                let other = given.and_then(|reply| Response::given(tool, &reply).ok()).or(earlier);
                let is_settled = truth
                    .as_ref()
                    .is_none_or(|it| matches!(it.outcome, Outcome::Accepted | Outcome::Refused { .. }));
                other
                    .filter(|other| {
                        is_settled && truth.as_ref().is_none_or(|truth| truth.body() != other.body())
                    })
                    .map(Ok)
            }
        };
        let call = self.log.call(number);
        let Some(struck) = struck else {
            self.aim.miss(*index);
            return Ok(truth.unwrap_or_else(Response::lost));
        };
        call.faults.push(injection.name.clone());
        if injection.fault.category == Category::Stale {
            call.seen.push(Seen { ids: call.targets.clone(), stale: true, ..Seen::default() });
        }
        struck
    }

    /// Keeps the reply if its tool may go stale, and gives the latest one to the same call that differs.
    fn remember(&mut self, number: usize, truth: Option<&Response>) -> Option<Response> {
        let (call, truth) = (self.log.call(number), truth?);
        let mut injections = self.played.case.injections.iter();
        injections
            .find(|injection| injection.tool == call.tool && injection.fault.category == Category::Stale)?;
        let mut args = call.args.clone();
        args.sort_all_objects();
        let replies = self.earlier.entry((call.tool.clone(), args.to_string())).or_default();
        let earlier = replies.iter().rfind(|reply| reply.body() != truth.body()).cloned();
        if truth.outcome == Outcome::Accepted && !truth.documents.is_empty() {
            *replies =
                earlier.iter().cloned().chain([Response { is_altered: true, ..truth.clone() }]).collect();
        }
        earlier
    }

    fn strike_afterwards(
        &mut self,
        number: usize,
        aimed: &Aimed,
        mut response: Option<&mut Response>,
        now: Duration,
    ) -> Vec<(Arc<Tool>, Value)> {
        let (case, mut foreign) = (self.played.case.clone(), Vec::new());
        for &index in &aimed.due {
            let injection = &case.injections[index];
            let (Relayed::Afterwards(strike), true) =
                (&injection.fault.relayed, self.aim.has_strikes_left(index))
            else {
                continue;
            };
            let mut returning = Returning {
                number: injection.number,
                call: self.log.call(number),
                response: response.as_deref_mut().filter(|response| response.outcome == Outcome::Accepted),
                wants_foreign_edit: false,
                unlisted: Vec::new(),
            };
            if strike(&mut returning) {
                self.aim.hit(index);
                returning.call.faults.push(injection.name.clone());
                let with = injection.with.iter().filter(|_| returning.wants_foreign_edit);
                foreign.extend(
                    with.map(|with| {
                        (with.tool.clone(), with_workdir(&json!(with.args), &self.played.workdir))
                    }),
                );
                self.unlisted.push(Unlisted {
                    ids: returning.unlisted,
                    calls_left: injection.number,
                    until: now + LONGEST_LAG,
                });
            }
        }
        foreign
    }
}

/// What any HTTP request says of itself, on a declared route or not.
fn read_http_conventions(call: &mut Call) {
    if let (None, Some((method, _))) = (call.kind, call.tool.split_once(" /")) {
        call.kind = Some(if is_safe(method) { Kind::Read } else { Kind::Write });
    }
    let header = |name: &str| call.args["headers"][name].as_str().filter(|value| !value.is_empty());
    call.idempotency_key = call.idempotency_key.take().or(header("idempotency-key").map(str::to_owned));
    call.gave_version = header("if-match").map(|tag| tag != "*").or(call.gave_version);
}
