//! A session on a pretend clock, for agents and scripts that run in this process.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::case::{Case, Step};
use crate::journal::Via;
use crate::session::Session;
use crate::trial::UngradedTrial;

pub struct SimulatedTrial {
    session: Session,
    now: Duration,
    patience: Duration,
}

impl SimulatedTrial {
    /// `patience` is how long the client waits for a reply.
    pub fn new(case: Arc<Case>, patience: Duration) -> Self {
        Self { session: Session::new(case), now: Duration::ZERO, patience }
    }

    /// Plays a script with a client that waits for every reply.
    pub fn play(case: Arc<Case>, steps: &[Step]) -> UngradedTrial {
        let mut simulation = Self::new(case, Duration::from_secs(u32::MAX.into()));
        for step in Step::playable(steps).0 {
            match step {
                Step::Call { tool, args } => drop(simulation.call(&tool, args)),
                Step::Answer(answer) => simulation.end_turn(&answer),
                Step::Crash(_) => break,
            }
        }
        simulation.finish()
    }

    /// The reply or the error, as a client would see it.
    pub fn call(&mut self, tool: &str, args: Value) -> Result<Value, Value> {
        let call = self.session.call(tool, args, self.now);
        let call = call.map_err(|overrun| json!({"error": "overrun", "message": overrun.to_string()}))?;
        let (number, mut told) = (call.number, call.told.clone());
        let delay = Duration::from_millis(told.delay_ms.unwrap_or_default());
        self.now += delay.min(self.patience);
        if delay > self.patience {
            self.session.abandoned(number);
            told.via = Via::Abandoned;
        } else {
            self.session.answered(number);
        }
        if told.via == Via::Result { Ok(told.body) } else { Err(told.as_a_client_sees_it()) }
    }

    pub fn end_turn(&mut self, answer: &str) {
        self.session.end_turn(answer.to_owned(), false);
    }

    pub fn finish(self) -> UngradedTrial {
        self.session.finish()
    }
}
