//! Plays the run as it was meant, and takes the goal from that.

use badday_core::{Effect, Step, Trial, can_survive_loss};
use badday_record::text::listing;

use super::goal;
use super::promoter::Promoter;
use super::steps::{self, retain_calls, script};
use crate::error::ImportError;

impl Promoter<'_> {
    pub(super) async fn learn_goal(&mut self) -> Result<(), ImportError> {
        let trial = self.play_intended().await;
        let (world, is_stored) = (self.base.case.world.clone(), self.run.origin.is_some());
        let has_failed =
            |tool: &String| self.run.calls().any(|call| call.tool == *tool && call.error.is_some());
        let mut unclear = trial.journal.iter().filter(|call| call.is_write() && has_failed(&call.tool));
        self.may_be_lost = unclear.all(|write| {
            self.is_safe_to_resend(&write.tool) || can_survive_loss(&world, &trial.journal, write)
        });
        let was_taken =
            |tool: &String| self.run.calls().any(|call| call.tool == *tool && call.error.is_none());
        let refused = || {
            trial.journal.iter().filter(|it| {
                it.error.is_some() && !is_stored && (was_taken(&it.tool) || self.draft.is_none())
            })
        };
        let refusal = |call: &badday_core::Call| {
            format!("with no fault, this world refuses the run's call to {}: {}", call.tool, call.told.body)
        };
        let has_written =
            trial.journal.iter().any(|call| call.is_write() && call.effect != Effect::NotApplied);
        if let Some(write) = refused().find(|call| call.is_write() && !has_written && !self.base.has_goal()) {
            return Err(ImportError::NoGoal(refusal(write)));
        }
        self.warnings.extend(refused().next().map(refusal));
        let goal = match &self.draft {
            _ if trial.journal.is_empty() && !self.base.has_goal() => {
                return Err(ImportError::NoGoal("none of its calls can be made again".to_owned()));
            }
            Some(draft) => goal::of_run(&trial, draft, &self.run),
            None => {
                self.base
                    .learn_from(std::slice::from_ref(&trial))
                    .map_err(|it| ImportError::NoGoal(it.to_string()))?;
                if !self.base.has_blank_goal() {
                    return Ok(());
                }
                goal::of_reads(&trial, None, &self.run)
            }
        };
        self.warnings.extend((!goal.unknown_ids.is_empty()).then(|| {
            format!(
                "the goal needs {}, which neither the task nor a reply gives, so add that to the task",
                listing(&goal.unknown_ids)
            )
        }));
        (self.base.learnt_goal, self.goal_meaning) = (Some(goal.text), goal.meaning);
        Ok(())
    }

    /// The run's writes, each once and with no fault. One that destroys or pays something unrelated is left out, or
    /// the goal would ask for that harm.
    async fn play_intended(&mut self) -> Trial {
        let (case, world) = (self.base.case.clone(), self.base.case.world.clone());
        self.meant = steps::intended(&self.run.events, &world, &self.repeatable);
        loop {
            let mut calls = script(&self.meant, &world);
            calls.retain(|step| matches!(step, Step::Call { .. }));
            let trial = self.play(case.clone(), &calls).await;
            let harm =
                trial.checks.iter().find(|check| check.name == "no_unrelated_change" && check.forbidden);
            let cited = harm.and_then(|check| Some((check, check.calls.last()?.checked_sub(1)?)));
            let Some((check, index)) =
                cited.filter(|(_, index)| *index < calls.len() && !self.base.has_goal())
            else {
                return trial;
            };
            self.warnings.push(format!("the goal leaves out a write, since {}", check.evidence));
            retain_calls(&mut self.meant, |at, _| at != index);
        }
    }
}
