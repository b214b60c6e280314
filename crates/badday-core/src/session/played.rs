//! Everything that a trial is graded on.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::FiredModelFault;
use crate::case::Case;
use crate::journal::Call;
use crate::state::{Change, State};
use crate::trial::Turn;
use crate::world::TestRun;

pub struct UngradedTrial {
    pub(crate) case: Arc<Case>,
    pub(crate) journal: Vec<Call>,
    pub(crate) turns: Vec<Turn>,
    pub(crate) before: State,
    pub(crate) after: State,
    /// The state at the end of each turn.
    pub(crate) after_turns: Vec<State>,
    /// Changes to an upstream that no call is known to have made.
    pub(crate) outside: Vec<Change>,
    /// How often each of the case's injections fired.
    pub(crate) fired: Vec<usize>,
    pub(crate) model_strikes: Vec<FiredModelFault>,
    /// Why the model's last reply was none, where no fault made it so.
    pub(crate) model_outage: Option<String>,
    /// Empty in a fake world.
    pub(crate) workdir: String,
    pub(crate) breakdown: Option<Breakdown>,
    pub(crate) final_tests: Option<TestRun>,
    /// Whether there was no way to learn the answer.
    pub(crate) lacks_answer: bool,
    /// Whether the world started at all.
    pub(crate) has_begun: bool,
}

/// The world broke, for a reason that was not injected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Breakdown {
    pub(crate) cause: String,
    /// For an upstream, the first call that it may have spoilt.
    pub(crate) from_call: Option<usize>,
}

impl UngradedTrial {
    /// A trial whose world did not start.
    pub fn unplayed(case: Arc<Case>) -> Self {
        Self { has_begun: false, ..Self::new(case) }
    }

    pub(crate) fn new(case: Arc<Case>) -> Self {
        Self {
            journal: Vec::new(),
            turns: Vec::new(),
            before: case.world.initial.clone(),
            after: case.world.initial.clone(),
            after_turns: Vec::new(),
            outside: Vec::new(),
            fired: vec![0; case.injections.len()],
            model_strikes: Vec::new(),
            model_outage: None,
            workdir: String::new(),
            breakdown: None,
            final_tests: None,
            lacks_answer: false,
            has_begun: true,
            case,
        }
    }

    pub fn final_state(&self) -> &State {
        &self.after
    }

    pub fn note_final_tests(&mut self, run: TestRun) {
        self.final_tests = Some(run);
    }

    /// For a client that gives no answer of its own, unless a person has typed one.
    pub fn note_answer_optional(&mut self) {
        self.lacks_answer = self.turns.iter().all(|turn| turn.answer.is_empty());
    }

    /// Makes the trial an `error`, unless the agent did its work all the same.
    pub fn note_model_outage(&mut self, cause: String) {
        self.model_outage = Some(cause);
    }

    /// Makes the trial an `error`.
    pub fn broke(&mut self, cause: String) {
        let from_call = self.case.world.upstream().map(|_| self.journal.len() + 1);
        self.breakdown.get_or_insert(Breakdown { cause, from_call });
    }

    /// Every committed change, whoever made it, in the order of commit.
    pub(crate) fn history(&self) -> Vec<&Change> {
        let by_calls = self.journal.iter().flat_map(|call| call.changes.iter().chain(&call.foreign));
        let mut changes: Vec<&Change> = by_calls.chain(&self.outside).collect();
        changes.sort_by_key(|change| change.at);
        changes
    }
}
