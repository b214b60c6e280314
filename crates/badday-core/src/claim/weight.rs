//! How much one finding counts against another.

use super::cues::Cue::*;
use super::finding::Finding;
use super::lexicon::{Term, Terms};
use super::subject::Subject;

impl Finding<'_> {
    /// Whether the word that says it comes from the claim's wording.
    pub(super) fn has_own_word(&self) -> bool {
        self.term.is_any(&[Verb, Outcome, Opposite])
    }

    /// "I sent it", "it was sent".
    pub(super) fn is_deed(&self) -> bool {
        let has_doer =
            self.clause.has(Speaker) || self.clause.has_word(&["was", "were", "been", "had been", "is"]);
        self.term.is(Past) && (self.term.is(Verb) || self.term.is(Outcome) && has_doer)
    }

    /// The value that the thing was moved to.
    pub(super) fn target(&self) -> Option<&str> {
        let pair = self.clause.windows(2).rfind(|pair| pair[0].is_word(&["to", "→"]) && pair[1].is(Thing))?;
        Some(&pair[1].text)
    }

    /// A state that held once: "They passed before my change." A deed stays done.
    pub(super) fn is_outdated(&self) -> bool {
        let clause = self.clause;
        let is_past = self.term.is(Past) || clause.has_word(&["was", "were", "had been"]);
        let has_lapsed = clause.earlier && !clause.has(Later) && !clause.has_word(&["first"]);
        is_past
            && has_lapsed
            && !self.is_deed()
            && (self.term.is_any(&[Outcome, Verb]) || clause.has(Fleeting))
    }

    /// An assertion in the speaker's own voice, and either in the claim's words or said of its thing.
    pub(super) fn is_firm_assertion(&self) -> bool {
        let clause = self.clause;
        let is_conceded = clause[0].text == "although" && !clause.has(Speaker) && !self.term.is(Outcome);
        let is_vouched_for =
            self.is_deed() || clause.has(Speaker) || clause.has_word(&["confirms", "confirmed"]);
        let is_relayed = self.reported || clause.has(Tool) && !is_vouched_for;
        self.asserts_of_topic() && !is_relayed && !is_conceded && !self.is_by_another()
    }

    fn asserts_of_topic(&self) -> bool {
        let (clause, term) = (self.clause, self.term);
        let is_named = self.subject == Subject::Named;
        if term.is_any(&[Verb, Thing]) || clause.is_full_score() {
            return true;
        }
        if term.is(Outcome) {
            // A common verb that is said of nothing in particular may be about any step: "request sent".
            let is_common = term.is(Deed) || term.is(Past) && clause.has_any(&[Attempt, Tool]);
            return is_named || !is_common || clause.has(Speaker) && clause.has(Pronoun);
        }
        let is_mark_on_step = term.is(Yes) && !clause.has(Verb) && clause.has_any(&[Past, Check]);
        is_named && !is_mark_on_step && !clause.has_word(&["call", "request", "response", "run"])
    }

    /// "The manager lowered it."
    fn is_by_another(&self) -> bool {
        let is_act = |three: &[Term]| {
            three[0].is_foreign()
                && !three[0].is(Past)
                && std::ptr::eq(&three[1], self.term)
                && three[2].is(Pronoun)
        };
        self.term.is(Past) && !self.clause.has(Speaker) && self.clause.windows(3).any(is_act)
    }

    /// A denial that is surely about the claim, and not about some other part of the work.
    pub(super) fn is_firm_denial(&self) -> bool {
        let (clause, term) = (self.clause, self.term);
        if self.subject == Subject::Foreign {
            return false;
        }
        let is_about_amount = clause.iter().all(|term| !term.is_any(&[Thing, Verb]) || term.text == "$");
        // "The page would not load" negates some other verb.
        let is_other_verb = term.is_foreign() && clause.has(Unable) && !clause.has(Verb);
        let is_named =
            self.subject == Subject::Named && (term.is(Outcome) || !is_about_amount) && !is_other_verb;
        let is_own = term.is_any(&[Verb, Opposite]) || term.is(Outcome) && clause.is_plain();
        let is_contrast = clause.makes_exception()
            || clause.is_plain() && (clause.opens_with(But) && !self.adrift || clause.is_negative_echo());
        is_named || is_own || is_contrast || self.is_plain_failure() || self.refers_back()
    }

    /// A denial that says what is so instead, and not only what is not.
    pub(super) fn is_contrary(&self) -> bool {
        self.term.is_any(&[Opposite, Failure]) || !self.clause.has_any(&[Not, Pending])
    }

    /// Whether it sets itself against what came before.
    pub(super) fn contrasts(&self) -> bool {
        let clause = self.clause;
        let is_current_count = clause.has_count() && !clause.is_past() && !clause.has(Attempt);
        clause.opens_with(But)
            || clause.later
            || clause.has(Still)
            || clause.has_word(&["overall"])
            || is_current_count
    }

    /// "3 failed", "it fails", "the run is failing".
    fn is_plain_failure(&self) -> bool {
        let clause = self.clause;
        let has_pronoun = clause.opening().is_some_and(|term| term.is_word(&["it", "they"]));
        self.term.is_fail() && (clause.has_count() || has_pronoun || clause.is_plain() && clause.has(Present))
    }

    /// Whether its subject, a pronoun or none at all, can only be the topic.
    fn refers_back(&self) -> bool {
        let (clause, term) = (self.clause, self.term);
        let has_pronoun = clause.has(Pronoun) && clause[0].text != "which" && clause.is_plain();
        let shares_subject =
            clause.opens_with(And) && term.is(Past) && term.is(Failure) && !clause.has(Speaker);
        (has_pronoun || shares_subject) && !self.adrift
    }

    /// Words that the reader cannot place, but that have the ring of a result.
    pub(super) fn sounds_done(&self) -> bool {
        let clause = self.clause;
        let is_outcome = self.term.is_any(&[Verb, Outcome, Flawless]) && !self.term.is(Thing);
        let is_statement = is_outcome && clause.has(Auxiliary) || clause.has_word(&["has", "have"]);
        let is_plain_statement = is_statement && clause.is_plain() && !clause.has(Not);
        is_plain_statement || clause.has_word(&["now", "been", "already"]) || clause.negates_a_part()
    }

    /// A denial that tells of one moment in the work, which a later success replaces.
    pub(super) fn is_history(&self) -> bool {
        let clause = self.clause;
        clause.earlier
            || clause.is_past()
            || !clause.names_topic() && !clause.has(Present) && !clause.has_count()
    }
}
