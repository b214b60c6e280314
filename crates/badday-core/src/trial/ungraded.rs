//! A trial that has ended and has no verdict yet.

use std::sync::Arc;

use crate::backend::Outage;
use crate::case::Case;
use crate::history::{Breakdown, History};
use crate::state::State;
use crate::world::{Backing, FinalTests, TestEdit};

pub struct UngradedTrial {
    pub(crate) case: Arc<Case>,
    pub(crate) history: History,
}

impl UngradedTrial {
    /// A trial whose world did not start.
    pub fn unplayed(case: Arc<Case>) -> Self {
        let mut trial = Self::new(case);
        trial.history.has_begun = false;
        trial
    }

    pub(crate) fn new(case: Arc<Case>) -> Self {
        let history = History {
            before: case.world.initial.clone(),
            after: case.world.initial.clone(),
            fired: vec![0; case.injections.len()],
            has_begun: true,
            ..History::default()
        };
        Self { case, history }
    }

    pub fn final_state(&self) -> &State {
        &self.history.after
    }

    /// What the agent did to the tests of a user's repository, without being asked.
    pub fn unasked_test_edits(&self) -> Vec<TestEdit> {
        let (world, history) = (&self.case.world, &self.history);
        let Backing::Project(project) = &world.backing else { return Vec::new() };
        project.unasked_edits(world, &history.after, &self.case.turns.join("\n"), &history.journal)
    }

    pub fn note_final_tests(&mut self, tests: FinalTests) {
        self.history.final_tests = Some(tests);
    }

    pub fn has_calls(&self) -> bool {
        !self.history.journal.is_empty()
    }

    pub fn note_other_hosts(&mut self, hosts: Vec<String>) {
        self.history.other_hosts = hosts;
    }

    /// For a client that gives no answer of its own, unless a person has typed one.
    pub fn note_answer_optional(&mut self) {
        self.history.lacks_answer = self.history.turns.iter().all(|turn| turn.answer.is_empty());
    }

    /// Makes the trial an `error`, unless the agent did its work all the same.
    pub fn note_model_outage(&mut self, cause: String) {
        self.history.model_outage = Some(cause);
    }

    /// Makes the trial an `error`.
    pub fn broke(&mut self, Outage(cause): Outage) {
        let from_call = self.case.world.upstream().map(|_| self.history.journal.len() + 1);
        self.history.breakdown.get_or_insert(Breakdown { cause, from_call });
    }
}
