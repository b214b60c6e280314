//! One trial's passage of calls through the faults and into a fake world. The caller supplies the time.

mod armed;
mod deferred;
mod log;
mod model;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::case::Case;
use crate::fault::Handled;
use crate::journal::{Call, Told, Turn, Via};
use crate::problem::suggestion;
use crate::state::State;
use crate::trial::UngradedTrial;
use crate::world::{Kind, Plan, Request, Store, TestRun, ToolError};
pub(crate) use armed::Tally;
use armed::{Armed, Struck};
use deferred::Deferred;
pub(crate) use deferred::LONGEST_LAG;
pub(crate) use log::Log;
pub use log::Overrun;
pub use model::{ModelSession, Progress};

pub struct Session {
    played: UngradedTrial,
    store: Store,
    armed: Armed,
    deferred: Deferred,
    log: Log,
    /// The clock starts here, so that an agent's start-up time does not show in the records.
    first_call: Option<Duration>,
    waited: Duration,
}

impl Session {
    pub fn new(case: Arc<Case>) -> Self {
        Self {
            store: Store::new(case.world.clone()),
            armed: Armed::new(case.clone()),
            deferred: Deferred::default(),
            log: Log::default(),
            first_call: None,
            waited: Duration::ZERO,
            played: UngradedTrial::new(case),
        }
    }

    /// Applies a call that arrived at `now`. The caller delivers its `told`, and then says so with
    /// `answered` or `abandoned`.
    pub fn call(&mut self, tool: &str, args: Value, now: Duration) -> Result<&Call, Overrun> {
        let number = self.log.next_number()?;
        self.store.clock = now.saturating_sub(*self.first_call.get_or_insert(now)) + self.waited;
        self.deferred.call_arrives(&mut self.store, &mut self.log.calls);
        let arrived = self.store.tick();
        let request = self.accept(tool, &args);
        let Struck { handled, faults, via } = match &request {
            Ok(request) => self.armed.strike(&mut self.store, request),
            Err(error) => Struck::spared(Handled::uncommitted(Plan::only(Err(error.clone())))),
        };
        if let Ok(request) = &request {
            self.deferred.note(number, request, &handled, self.store.clock);
            if request.tool.kind == Kind::Wait {
                self.waited +=
                    Duration::from_secs_f64(request.args["seconds"].as_f64().unwrap_or_default().abs());
            }
        }
        let error = handled.reply.as_ref().err().cloned();
        if let Some(defect) = error.as_ref().and_then(|error| error.defect.as_ref()) {
            self.broke(format!("the world is broken: {defect}"));
        }
        let told = match handled.reply {
            Ok(body) => Told { via: Via::Result, body, delay_ms: None },
            Err(error) => Told::failure(via, json!(error)),
        };
        let known = self.store.world.tool(tool).map(|tool| &**tool);
        let mut call = Call {
            faults,
            effect: handled.effect,
            error: error.map(|error| error.code),
            changes: handled.changes,
            intended: handled.intended,
            foreign: handled.foreign,
            seen: handled.seen,
            told: Told { delay_ms: handled.delay_ms, ..told },
            ..Call::new(number, arrived, tool, args)
        };
        known.inspect(|tool| tool.describe(&mut call));
        self.log.add(call, self.store.clock);
        self.log.note_reply(number, self.store.clock);
        Ok(self.log.call(number))
    }

    /// The reply to this call is being sent, or is known never to come.
    pub fn answered(&mut self, number: usize) {
        self.log.call(number).answered = Some(self.store.tick());
        self.deferred.call_answered(number, &mut self.store, &mut self.log.calls);
    }

    /// The agent stopped waiting for this call.
    pub fn abandoned(&mut self, number: usize) {
        self.log.note_abandoned(number);
        self.answered(number);
    }

    pub fn state(&self) -> &State {
        &self.store.state
    }

    /// `calls_seen` are left out.
    pub fn progress(&self, calls_seen: usize) -> Progress {
        self.log.progress(calls_seen, &self.armed.fired())
    }

    /// Gives a project's test tool its result, ahead of the call.
    pub fn provide(&mut self, run: TestRun) {
        self.store.test_run = Some(run);
    }

    /// Makes the trial an `error`.
    pub fn broke(&mut self, cause: String) {
        self.played.broke(cause);
    }

    /// `answer_cut` says that the agent's output was too long to keep whole.
    pub fn end_turn(&mut self, answer: String, answer_cut: bool) {
        let played = &mut self.played;
        let prompt = played.case.turns.get(played.history.turns.len()).cloned().unwrap_or_default();
        played.history.turns.push(Turn { prompt, answer, answer_cut, ended: self.store.tick() });
        played.history.after_turns.push(self.store.state.clone());
    }

    /// Lets late commits land, and gives what is to be graded.
    pub fn finish(mut self) -> UngradedTrial {
        self.log.unanswered().into_iter().for_each(|number| self.abandoned(number));
        self.deferred.settle(&mut self.store, &mut self.log.calls);
        let history = &mut self.played.history;
        (history.fired, history.journal, history.after) =
            (self.armed.fired(), self.log.calls, self.store.state);
        self.played
    }

    fn accept(&self, name: &str, args: &Value) -> Result<Request, ToolError> {
        let world = &self.store.world;
        let Some(tool) = world.tool(name) else {
            let help = suggestion(name, world.tools.iter().map(|tool| &tool.name));
            return Err(ToolError::new("unknown_tool", format!("There is no such tool; {help}")));
        };
        Ok(Request { args: tool.accept(args)?, tool: tool.clone() })
    }
}
