//! Passes mood, negation and time from a heading to the items below it.

use super::clause::Clause;
use super::cues::Cue::*;
use super::lexicon::Terms;
use super::mood::Mood;

/// What a heading, or a line that ends in a colon, says of the items below it.
#[derive(Default)]
pub(super) struct Lead {
    mood: Mood,
    negated: bool,
    earlier: bool,
    cites_tool: bool,
}

impl Lead {
    pub(super) fn of(clauses: &[Clause]) -> Lead {
        let Some(clause) = clauses.last() else {
            return Lead::default();
        };
        let cites_tool = clause.cites_tool;
        let looks_ahead = clause.has_any(&[Agenda, Modal, Intent]) || clause.has(Hearsay) && !cites_tool;
        let is_aim = clause[0].text == "to" && clause.len() > 1;
        let negated = clause.has_any(&[Not, Pending]) && !clause.has_any(&[Thing, Verb]);
        Lead {
            mood: if looks_ahead && !negated || is_aim { Mood::Unreal } else { clause.mood },
            negated,
            earlier: clause.earlier || clause.has_word(&["before"]),
            cites_tool,
        }
    }

    pub(super) fn govern_item(&self, clauses: &mut [Clause]) {
        for clause in clauses.iter_mut() {
            clause.earlier |= self.earlier;
            if !clause.has_word(&["✓", "was", "were", "has", "have"]) && !clause.has(Not) {
                clause.mood = clause.mood.max(self.mood);
            }
        }
        if let Some(first) = clauses.first_mut() {
            first.negated |= self.negated && !first.has_any(&[Not, Failure, Opposite, Yes]);
        }
    }

    pub(super) fn govern_quote(&self, clauses: &mut [Clause]) {
        let mood = if self.cites_tool { Mood::Reported } else { Mood::Unreal };
        for clause in clauses {
            clause.mood = clause.mood.max(mood).max(self.mood);
        }
    }
}
