//! Follows what an answer is talking about, for the clauses that do not say.

use super::clause::Clause;
use super::cues::Cue::*;
use super::finding::{Finding, Says};
use super::lexicon::Terms;

/// What a clause with no subject of its own would be taken to be about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Focus {
    Unset,
    Topic,
    /// The topic, but something else has been named since.
    Drifted,
    Elsewhere,
}

impl Focus {
    /// An answer that names the topic anywhere is about it from the start.
    pub(super) fn at_start(clauses: &[Clause]) -> Focus {
        if clauses.iter().any(Clause::names_topic) { Focus::Topic } else { Focus::Unset }
    }

    pub(super) fn is_near(self) -> bool {
        matches!(self, Focus::Topic | Focus::Drifted)
    }

    pub(super) fn after(self, clause: &Clause, finding: Option<&Finding>) -> Focus {
        if !clause.names_topic() && !finding.is_some_and(Finding::has_own_word) {
            return self.drift(clause);
        }
        // "I edited the draft's title" names the topic on the way to something else.
        let last = clause.last_spot().term;
        let ends_elsewhere = clause.has(Past) && (last.is_foreign() && !last.is(Past) || last.is(Paperwork));
        let is_placed = finding.is_some_and(|finding| finding.says != Says::Unplaced);
        if ends_elsewhere && !is_placed { Focus::Drifted } else { Focus::Topic }
    }

    /// Causes and look-ups keep the focus; work on something else moves it.
    fn drift(self, clause: &Clause) -> Focus {
        let works_on_holder = clause.has(Holder) && clause.has(Handle);
        let is_plain = clause.is_plain() && !works_on_holder;
        match self {
            _ if is_plain || clause.opens_with(Because) || clause.has_any(&[Check, Tool, Mishap]) => self,
            Focus::Unset if clause.has_any(&[Handle, Failure]) => Focus::Elsewhere,
            Focus::Topic if clause.has_any(&[Speaker, Handle, Intent, Hedge]) => Focus::Drifted,
            _ => self,
        }
    }
}
