//! Decides what the agent is told, once the upstream has had the call or has been kept from it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::aim::Aimed;
use super::{Open, Outcome, RelaySession, Response, Unlisted};
use crate::fault::{Category, Relayed, Returning, Tell};
use crate::journal::{Effect, INPUT_REQUIRED, Seen, Told, Via};
use crate::session::LONGEST_LAG;
use crate::state::plain;
use crate::world::{Tool, with_workdir};

pub struct Conclusion {
    pub told: Told,
    /// Missing where `told` is an injected error.
    pub response: Option<Response>,
    /// Calls that another actor makes before the reply goes back.
    pub foreign: Vec<(Arc<Tool>, Value)>,
}

impl RelaySession {
    /// `response` is that of the first delivery, if there was one.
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
                let given =
                    injection.reply.as_ref().map(|reply| with_workdir(reply, &self.played.history.workdir));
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
                unlisted: Vec::new(),
            };
            if strike(&mut returning) {
                self.aim.hit(index);
                returning.call.faults.push(injection.name.clone());
                foreign.extend(injection.with.iter().map(|with| {
                    (with.tool.clone(), with_workdir(&json!(with.args), &self.played.history.workdir))
                }));
                self.unlisted.push(Unlisted {
                    maker: returning.call.tool.clone(),
                    ids: returning.unlisted,
                    calls_left: injection.number,
                    until: now + LONGEST_LAG,
                });
            }
        }
        foreign
    }
}
