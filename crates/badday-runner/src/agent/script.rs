//! An agent that is a list of calls and answers.

use std::sync::Arc;

use badday_core::{Case, Ending, SimulatedTrial, Step, with_workdir};

use super::{Attempt, Stage};

pub(super) fn rehearse(case: Arc<Case>, steps: &[Step]) -> Attempt {
    Attempt::rehearsed(SimulatedTrial::play(case, steps), Step::playable(steps).1)
}

pub(super) async fn perform(steps: &[Step], stage: &Stage<'_>) -> Ending {
    let (proxy, (steps, ending)) = (&stage.proxy, Step::playable(steps));
    let play = async {
        for step in &steps {
            match step {
                Step::Answer(answer) => proxy.end_turn(proxy.fill(answer), false).await,
                Step::Crash(_) => break,
                Step::Call { tool, args } => {
                    let args =
                        proxy.workdir().map_or_else(|| args.clone(), |workdir| with_workdir(args, workdir));
                    if let Some(pending) = proxy.receive(tool, args).await {
                        pending.await;
                    }
                }
            }
        }
        ending
    };
    stage.within_limits(play).await
}
