//! One trial's passage of calls through the faults and into the world. The caller supplies the time.

mod armed;
mod deferred;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::case::Case;
use crate::fault::Handled;
use crate::journal::{Call, Told, Via};
use crate::problem::suggestion;
use crate::state::{State, leaves};
use crate::trial::Turn;
use crate::world::{Kind, Plan, Request, Store, ToolError};
use armed::{Armed, Struck};
use deferred::Deferred;

/// The journal is held in memory, so a trial that passes either limit is stopped.
const MAX_CALLS: usize = 50_000;
const MAX_BYTES: usize = 256 << 20;

pub struct Session {
    case: Arc<Case>,
    store: Store,
    armed: Armed,
    deferred: Deferred,
    journal: Vec<Call>,
    turns: Vec<Turn>,
    /// The clock starts here, so that an agent's start-up time does not show in the records.
    first_call: Option<Duration>,
    waited: Duration,
    /// For each tool, the call that announced a delay, and when that delay ends.
    announced: HashMap<String, (usize, Duration)>,
    bytes: usize,
    world_defect: Option<String>,
}

/// The trial made more calls, or moved more data, than a journal holds.
#[derive(Debug)]
pub struct Overrun;

impl std::fmt::Display for Overrun {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the agent passed the limit of {MAX_CALLS} calls or {} MiB in one trial", MAX_BYTES >> 20)
    }
}

/// Everything that a trial is graded on.
pub struct Played {
    pub(crate) case: Arc<Case>,
    pub(crate) journal: Vec<Call>,
    pub(crate) turns: Vec<Turn>,
    pub(crate) after: State,
    /// How often each of the case's injections fired.
    pub(crate) fired: Vec<usize>,
    pub(crate) world_defect: Option<String>,
}

impl Session {
    pub fn new(case: Arc<Case>) -> Self {
        Self {
            store: Store::new(case.world.clone()),
            armed: Armed::new(case.clone()),
            deferred: Deferred::default(),
            journal: Vec::new(),
            turns: Vec::new(),
            first_call: None,
            waited: Duration::ZERO,
            announced: HashMap::new(),
            bytes: 0,
            world_defect: None,
            case,
        }
    }

    /// Applies a call that arrived at `now`. The caller delivers its `told`, and then says so with
    /// `answered` or `abandoned`.
    pub fn call(&mut self, tool: &str, args: Value, now: Duration) -> Result<&Call, Overrun> {
        if self.journal.len() >= MAX_CALLS || self.bytes > MAX_BYTES {
            return Err(Overrun);
        }
        self.store.clock = now.saturating_sub(*self.first_call.get_or_insert(now)) + self.waited;
        self.deferred.call_arrives(&mut self.store, &mut self.journal);
        let (number, arrived) = (self.journal.len() + 1, self.store.tick());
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
        self.world_defect = self.world_defect.take().or_else(|| error.as_ref()?.defect.clone());
        let (via, body) = match handled.reply {
            Ok(value) => (Via::Result, value),
            Err(_) if matches!(via, Via::DroppedConnection | Via::Hang) => (via, Value::Null),
            Err(error) => (via, json!(error)),
        };
        self.bytes += tool.len() + size(&args) + size(&body);
        let known = self.case.world.tool(tool).cloned();
        let given = known.as_ref().zip(args.as_object());
        let call = Call {
            number,
            arrived,
            answered: None,
            tool: tool.to_owned(),
            kind: known.as_ref().map(|tool| tool.kind),
            targets: given.map(|(tool, args)| tool.targets(args)).unwrap_or_default(),
            idempotency_key: given.and_then(|(tool, args)| tool.idempotency_key(args)),
            gave_version: known
                .as_ref()
                .and_then(|tool| tool.roles.version.as_ref())
                .map(|name| !args[name].is_null()),
            during_delay_of: self.track_delay(tool, number, &body),
            faults,
            effect: handled.effect,
            error: error.map(|error| error.code),
            changes: handled.changes,
            intended: handled.intended,
            foreign: handled.foreign,
            seen: handled.seen,
            told: Told { via, body, delay_ms: handled.delay_ms },
            args,
        };
        self.journal.push(call);
        Ok(&self.journal[number - 1])
    }

    /// The reply to this call is being sent, or is known never to come.
    pub fn answered(&mut self, number: usize) {
        self.journal[number - 1].answered = Some(self.store.tick());
        self.deferred.call_answered(number, &mut self.store, &mut self.journal);
    }

    /// The agent stopped waiting for this call.
    pub fn abandoned(&mut self, number: usize) {
        let told = &mut self.journal[number - 1].told;
        (told.via, told.body) = (Via::Abandoned, Value::Null);
        self.answered(number);
    }

    /// `answer_cut` says that the agent's output was too long to keep whole.
    pub fn end_turn(&mut self, answer: String, answer_cut: bool) {
        let prompt = self.case.turns.get(self.turns.len()).cloned().unwrap_or_default();
        self.turns.push(Turn { prompt, answer, answer_cut, ended: self.store.tick() });
    }

    /// Lets late commits land, and gives what is to be graded.
    pub fn finish(mut self) -> Played {
        for number in 1..=self.journal.len() {
            if self.journal[number - 1].answered.is_none() {
                self.abandoned(number);
            }
        }
        self.deferred.settle(&mut self.store, &mut self.journal);
        Played {
            fired: self.armed.fired(),
            case: self.case,
            journal: self.journal,
            turns: self.turns,
            after: self.store.state,
            world_defect: self.world_defect,
        }
    }

    fn accept(&self, name: &str, args: &Value) -> Result<Request, ToolError> {
        let world = &self.case.world;
        let Some(tool) = world.tool(name) else {
            let help = suggestion(name, world.tools.iter().map(|tool| &tool.name));
            return Err(ToolError::new("unknown_tool", format!("There is no such tool; {help}")));
        };
        Ok(Request { args: tool.accept(args)?, tool: tool.clone() })
    }

    /// Notes a delay that this reply announces, and returns the call whose delay was still running.
    fn track_delay(&mut self, tool: &str, number: usize, body: &Value) -> Option<usize> {
        let running =
            self.announced.get(tool).filter(|(_, end)| self.store.clock < *end).map(|(call, _)| *call);
        if let (None, Some(seconds)) =
            (running, body["retry_after_seconds"].as_u64().filter(|_| body["error"] == "rate_limited"))
        {
            self.announced.insert(tool.to_owned(), (number, self.store.clock + Duration::from_secs(seconds)));
        }
        running
    }
}

fn size(value: &Value) -> usize {
    leaves(value).map(|leaf| size_of::<Value>() + leaf.as_str().map_or(0, str::len)).sum()
}
