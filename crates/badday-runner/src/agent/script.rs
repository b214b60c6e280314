//! An agent that is a list of calls and answers.

use std::sync::Arc;

use badday_core::{Case, Ending, SimulatedTrial, Step, with_workdir};

use super::{Attempt, TrialContext};

pub(super) fn simulate(case: Arc<Case>, steps: &[Step]) -> Attempt {
    Attempt::simulated(SimulatedTrial::play(case, steps), Step::playable(steps).1)
}

pub(super) async fn run(steps: &[Step], context: &TrialContext<'_>) -> Ending {
    let (proxy, (steps, ending)) = (&context.proxy, Step::playable(steps));
    let play = async {
        for step in &steps {
            match step {
                Step::Answer(answer) => proxy.end_turn(proxy.fill(answer), false).await,
                Step::Crash(_) => break,
                Step::Call { tool, args } => {
                    let args =
                        proxy.workdir().map_or_else(|| args.clone(), |workdir| with_workdir(args, workdir));
                    if let Some(pending) = proxy.receive(tool, args) {
                        pending.await;
                    }
                }
            }
        }
        ending
    };
    context.within_limits(play).await
}
