//! Tells whether the goal needs a change, by testing the goal on a final state without it.

use std::cell::{Cell, OnceCell};

use super::Facts;
use crate::condition::Moment;
use crate::expression::Clause;
use crate::state::{Change, Fields, State};

/// A test of the goal reads the whole state, so a large trial gets fewer of them.
const RECORDS_TO_READ: usize = 1_000_000;
const FEWEST_TESTS: usize = 16;
const MOST_TESTS: usize = 500;

#[derive(Default)]
pub(super) struct Needs {
    /// For each clause of the goal, whether it holds in the final state.
    clauses: OnceCell<Vec<Clause>>,
    tests_made: Cell<usize>,
    last_answer: Cell<bool>,
}

impl Facts<'_> {
    pub(crate) fn goal_holds(&self) -> bool {
        self.goal.is_some() && self.final_clauses().iter().all(|clause| clause.holds)
    }

    /// Whether some clause of the goal holds with these changes, and not without them. The wrong record meets a count
    /// as well as the right one, so a count tells only where the whole goal holds.
    pub(crate) fn goal_needs<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> bool {
        self.fails_without(changes, self.goal_holds())
    }

    /// As `goal_needs`, for one of several equal changes.
    pub(crate) fn goal_needs_as_many(&self, change: &Change) -> bool {
        self.fails_without([change], true)
    }

    fn fails_without<'c>(&self, changes: impl IntoIterator<Item = &'c Change>, trusts_counts: bool) -> bool {
        self.fails_in(trusts_counts, |state| {
            for change in changes {
                let id = self.latest_id(change);
                let now = state.get(&change.collection, id).cloned();
                let earlier = match (&now, &change.before, &change.after) {
                    (Some(now), Some(before), Some(_)) => {
                        let mut record = Fields::clone(now);
                        for field in change.changed_fields() {
                            match before.get(field) {
                                Some(old) => record.insert(field.clone(), old.clone()),
                                None => record.shift_remove(field),
                            };
                        }
                        Some(record.into())
                    }
                    (_, before, _) => before.clone(),
                };
                state.replace(&change.collection, id, earlier, &self.history.before);
            }
        })
    }

    /// Whether the goal needs any of the changes to this collection.
    pub(crate) fn goal_needs_change_to(&self, collection: &str) -> bool {
        self.fails_in(self.goal_holds(), |state| state.restore_collection(collection, &self.history.before))
    }

    /// Each check may test the goal as often as the first.
    pub(crate) fn renew_goal_tests(&self) {
        self.cache.needs.tests_made.set(0);
    }

    fn fails_in(&self, trusts_counts: bool, undo: impl FnOnce(&mut State)) -> bool {
        let (needs, with) = (&self.cache.needs, self.final_clauses());
        let tells = |clause: &Clause| clause.holds && (trusts_counts || !clause.only_counts);
        if !with.iter().any(tells) {
            return false;
        }
        let size: usize = self.history.after.collections().map(|(_, records)| records.len()).sum();
        let allowed = (RECORDS_TO_READ / (size + self.calls().len() + 1)).clamp(FEWEST_TESTS, MOST_TESTS);
        // So many changes were looked at that the rest are taken to be like the last.
        if needs.tests_made.replace(needs.tests_made.get() + 1) < allowed {
            let mut state = self.history.after.clone();
            undo(&mut state);
            let without = self.clauses_in(&state);
            needs
                .last_answer
                .set(with.iter().zip(without).any(|(with, without)| tells(with) && !without.holds));
        }
        needs.last_answer.get()
    }

    fn final_clauses(&self) -> &[Clause] {
        self.cache.needs.clauses.get_or_init(|| self.clauses_in(&self.history.after))
    }

    fn clauses_in(&self, after: &State) -> Vec<Clause> {
        self.goal
            .map(|(goal, _)| goal.test_clauses(&Moment { after, ..self.last_moment() }))
            .unwrap_or_default()
    }
}
