//! A trial in a fake world on a simulated clock, for agents and scripts that run in this process.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::backend::FakeWorld;
use crate::case::{Case, Step};
use crate::journal::Via;
use crate::pipeline::Pipeline;
use crate::trial::UngradedTrial;

pub struct SimulatedTrial {
    pipeline: Pipeline,
    now: Arc<Mutex<Duration>>,
    client_timeout: Duration,
}

impl SimulatedTrial {
    /// `client_timeout` is how long the client waits for a reply.
    pub fn new(case: Arc<Case>, client_timeout: Duration) -> Self {
        let (backend, now) =
            (Arc::new(FakeWorld::new(case.world.clone())), Arc::<Mutex<Duration>>::default());
        let clock = now.clone();
        let clock = move || *clock.lock().unwrap_or_else(PoisonError::into_inner);
        Self { pipeline: Pipeline::new(case, backend, None, clock), now, client_timeout }
    }

    /// Plays a script with a client that waits for every reply.
    pub fn play(case: Arc<Case>, steps: &[Step]) -> UngradedTrial {
        let mut trial = Self::new(case, Duration::from_secs(u32::MAX.into()));
        for step in Step::playable(steps).0 {
            match step {
                Step::Call { tool, args } => drop(trial.call(&tool, args)),
                Step::Answer(answer) => trial.end_turn(&answer),
                Step::Crash(_) => break,
            }
        }
        trial.finish()
    }

    /// The reply or the error, as a client would see it.
    pub fn call(&mut self, tool: &str, args: Value) -> Result<Value, Value> {
        let pipeline = &self.pipeline;
        let call = pipeline
            .arrive(tool, args)
            .map_err(|overrun| json!({"error": "overrun", "message": overrun.to_string()}))?;
        let call = call.expect("the trial is not finished");
        let number = call.number();
        let delay =
            at_once(pipeline.handle(call, None)).map(|conclusion| conclusion.delay).unwrap_or_default();
        *self.now.lock().unwrap_or_else(PoisonError::into_inner) += delay.min(self.client_timeout);
        if delay <= self.client_timeout {
            at_once(pipeline.answer(number));
        } else if pipeline.abandon(number) {
            at_once(pipeline.deliver_late_calls());
        }
        let told = pipeline.told(number).expect("the trial is not finished");
        if told.via == Via::Result { Ok(told.body.into_value()) } else { Err(told.as_a_client_sees_it()) }
    }

    pub fn end_turn(&mut self, answer: &str) {
        at_once(self.pipeline.end_turn(answer.to_owned(), false, std::future::pending::<()>()));
    }

    pub fn finish(self) -> UngradedTrial {
        at_once(self.pipeline.settle());
        at_once(self.pipeline.observe_final_state());
        self.pipeline.finish()
    }
}

fn at_once<T>(step: impl Future<Output = T>) -> T {
    step.now_or_never().expect("a fake world never waits")
}
