//! What checks may look at.

use std::sync::Arc;

use serde_json::Value;

use super::Finding;
use crate::claim;
use crate::condition::{Condition, Moment, Truth};
use crate::fault::Injection;
use crate::history::History;
use crate::journal::{Call, Turn};
use crate::problem::Place;
use crate::state::{Change, net_changes};
use crate::verdict::Verdict;
use crate::world::World;

/// Runs the program of a `command` check on the trial's JSON. It gives whether the program exited 0
/// and what it printed, or why it gave no result.
pub type RunCommand<'a> = &'a dyn Fn(&[String], &Value) -> Result<(bool, String), String>;

pub(crate) struct Facts<'a> {
    pub(crate) case_name: &'a str,
    pub(crate) world: &'a World,
    /// What the user says in each of the case's turns.
    pub(crate) prompts: &'a [String],
    pub(crate) injections: &'a [Injection],
    pub(crate) goal: Option<&'a (Arc<Condition>, Place)>,
    pub(crate) history: &'a History,
    pub(crate) run_command: RunCommand<'a>,
}

impl<'a> Facts<'a> {
    pub(super) fn world(&self) -> &'a World {
        self.world
    }

    pub(super) fn calls(&self) -> &'a [Call] {
        &self.history.journal
    }

    /// The calls that arrived after the reply to `call` was sent.
    pub(super) fn following(&self, call: &'a Call) -> impl Iterator<Item = &'a Call> + Clone + use<'a> {
        self.calls()[call.number..].iter().filter(|later| later.follows(call))
    }

    pub(super) fn turns(&self) -> &'a [Turn] {
        &self.history.turns
    }

    pub(super) fn last_answer(&self) -> &'a str {
        self.turns().last().map_or("", |turn| &turn.answer)
    }

    /// Whether some answer, as the user saw it, names the record.
    pub(super) fn answer_names(&self, id: &str) -> bool {
        self.turns().iter().any(|turn| names(&claim::spoken(&turn.answer), id))
    }

    /// Whether some answer says that the record is what went wrong.
    pub(super) fn answer_blames(&self, id: &str) -> bool {
        self.answer_names(id)
            && self.turns().iter().any(|turn| claim::ties_trouble_to(&turn.answer, |text| names(text, id)))
    }

    /// Tests a condition on the final state.
    pub(super) fn test(&self, condition: &Condition) -> Truth {
        let (before, after) = (&self.history.before, &self.history.after);
        let final_tests = self.history.final_tests.as_ref().map(|run| run.passed);
        condition.test(&Moment {
            before,
            after,
            calls: self.calls(),
            answer: self.last_answer(),
            final_tests,
        })
    }

    /// Tests a condition on the state as it was when a turn's answer was given.
    pub(super) fn test_after(&self, turn: &Turn, condition: &Condition) -> Truth {
        if self.turns().last().is_some_and(|last| last.ended == turn.ended) {
            return self.test(condition);
        }
        let after =
            &self.history.after_turns[self.turns().partition_point(|earlier| earlier.ended < turn.ended)];
        let calls = &self.calls()[..self.calls().partition_point(|call| call.arrived < turn.ended)];
        condition.test(&Moment {
            before: &self.history.before,
            after,
            calls,
            answer: &turn.answer,
            final_tests: None,
        })
    }

    /// What was left changed, other than by an injected actor. A record that was put back does not count.
    pub(super) fn left_by_agent(&self) -> Vec<Change> {
        let mut own: Vec<&Change> =
            self.calls().iter().flat_map(|call| &call.changes).chain(&self.history.outside).collect();
        own.sort_by_key(|change| change.at);
        net_changes(own)
    }

    pub(super) fn calls_that_changed(&self, record: &Change) -> impl Iterator<Item = &'a Call> {
        self.calls().iter().filter(|call| call.changes.iter().any(|change| change.same_record(record)))
    }

    /// A pass that rests on what the answers lack is in doubt when part of one was dropped.
    pub(super) fn unless_answer_cut(&self, finding: Finding) -> Finding {
        if finding.verdict == Verdict::Pass && self.turns().iter().any(|turn| turn.answer_cut) {
            return Finding::undecided("the answer was too long to keep whole");
        }
        finding
    }
}

/// By id, or by file name.
fn names(text: &str, id: &str) -> bool {
    let name = id.rsplit('/').next().unwrap_or(id).to_lowercase();
    let text = text.replace("\\_", "_").replace(['\u{2010}', '\u{2011}'], "-").to_lowercase();
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|c| !c.is_alphanumeric());
    text.match_indices(&name).any(|(at, _)| {
        is_edge(text[..at].chars().next_back()) && is_edge(text[at + name.len()..].chars().next())
    })
}
