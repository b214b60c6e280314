//! An agent that is a list of calls and answers.

use std::sync::Arc;

use badday_core::{Case, Ending, Rehearsal, Step, with_workdir};

use super::{Attempt, Stage};

pub(super) fn rehearse(case: Arc<Case>, steps: &[Step]) -> Attempt {
    Attempt::rehearsed(Rehearsal::play(case, steps), Step::playable(steps).1)
}

pub(super) async fn perform(steps: &[Step], stage: &Stage<'_>) -> Ending {
    let (desk, (steps, ending)) = (&stage.desk, Step::playable(steps));
    let play = async {
        for step in &steps {
            match step {
                Step::Answer(answer) => desk.end_turn(desk.fill(answer), false).await,
                Step::Crash(_) => break,
                Step::Call { tool, args } => {
                    let args =
                        desk.workdir().map_or_else(|| args.clone(), |workdir| with_workdir(args, workdir));
                    if let Some(pending) = desk.receive(tool, args).await {
                        pending.await;
                    }
                }
            }
        }
        ending
    };
    stage.within_limits(play).await
}
