//! An agent that is a list of calls and answers.

use std::sync::Arc;

use badday_core::{Case, Ending, Rehearsal, Step, with_workdir};

use super::{Attempt, Stage};

pub(super) fn rehearse(case: Arc<Case>, steps: &[Step]) -> Attempt {
    Attempt::rehearsed(Rehearsal::play(case, steps), Ending::Finished)
}

pub(super) async fn perform(steps: &[Step], stage: &Stage<'_>) -> Ending {
    let desk = &stage.desk;
    let silence = (!matches!(steps.last(), Some(Step::Answer(_)))).then(|| Step::Answer(String::new()));
    let play = async {
        for step in steps.iter().chain(&silence) {
            match step {
                Step::Answer(answer) => desk.end_turn(desk.fill(answer), false).await,
                Step::Call { tool, args } => {
                    let args =
                        desk.workdir().map_or_else(|| args.clone(), |workdir| with_workdir(args, workdir));
                    if let Some(pending) = desk.receive(tool, args).await {
                        pending.await;
                    }
                }
            }
        }
        Ending::Finished
    };
    stage.within_limits(play).await
}
