//! One term seen in its clause: its part of speech, its subject and its negation.

use super::clause::Clause;
use super::cues::Cue::*;
use super::lexicon::{Term, Terms};

const COPULAS: &[&str] = &["is", "are", "'s", "was", "were", "be", "been", "its", "not", "not yet"];

#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    pub clause: &'a Clause<'a>,
    pub term: &'a Term,
    pub before: &'a [Term],
    pub after: &'a [Term],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// One of the claim's things.
    Named,
    /// A pronoun, an id, a call or nothing at all.
    Implied,
    Foreign,
}

impl<'a> Spot<'a> {
    pub(super) fn new(clause: &'a Clause<'a>, at: usize) -> Spot<'a> {
        Spot { clause, term: &clause.terms[at], before: &clause.terms[..at], after: &clause.terms[at + 1..] }
    }

    /// The terms that bear on this one. "I can confirm that" starts afresh.
    pub(super) fn scope(&self) -> &'a [Term] {
        let start = self.before.iter().rposition(|term| term.is(Affirm));
        &self.before[start.map_or(0, |start| start + 1)..]
    }

    /// The term before this one, adverbs aside.
    fn previous(&self) -> Option<&'a Term> {
        let is_adverb = |term: &Term| {
            term.is(Later)
                || term.text.ends_with("ly")
                || term.is_any(&[Filler, Still, All, Success])
                    && !term.is_word(COPULAS)
                    && !term.is_word(&[":", "→", "you"])
                    && !term.is(Past)
        };
        self.before.iter().rfind(|term| !is_adverb(term))
    }

    pub(super) fn follows_copula(&self) -> bool {
        self.previous().is_some_and(|term| term.is_word(COPULAS))
    }

    fn follows_auxiliary(&self) -> bool {
        self.previous().is_some_and(|term| {
            term.is_any(&[Managed, Modal, Speaker, Unable]) || term.is_word(&["not", "to"])
        })
    }

    pub(super) fn is_negated(&self) -> bool {
        let scope = self.scope();
        let start = scope.iter().rposition(|term| term.text == ":").unwrap_or(0);
        let negates = |(index, term): (usize, &Term)| match term.text.as_str() {
            // A count or a value negates only what it stands by.
            "0" | "zero" | "false" | "null" => scope[index + 1..]
                .iter()
                .all(|term| term.is_any(&[Thing, Number, Preposition, Filler, Determiner])),
            _ => term.is(Not) && term.quoted == self.term.quoted,
        };
        self.clause.negated || scope.iter().enumerate().skip(start).any(negates) || self.is_taken_back()
    }

    /// "Sent: no", "failed: 0", "sent nothing", "failures fell to 0".
    fn is_taken_back(&self) -> bool {
        let value = self.after.iter().position(|term| term.text == ":").map(|colon| &self.after[colon + 1..]);
        let opening =
            value.and_then(|value| value.iter().find(|term| !term.is_any(&[Modal, Filler, Speaker])));
        let is_own_value = !self.term.is_any(&[Failure, Opposite, Mishap, Pending, Damage])
            || value.is_some_and(|value| value.len() == 1);
        let falls_to_none = self.term.is(Failure)
            && self
                .after
                .windows(2)
                .any(|pair| pair[0].is_word(&["to", "→"]) && pair[1].is_word(&["0", "zero"]));
        falls_to_none
            || is_own_value && opening.is_some_and(|term| term.is(Not))
            || self.after.first().is_some_and(|term| term.is_word(&["nothing", "no", "none"]))
    }

    /// Whether it describes the noun after it: "the failing test", "of published pages".
    pub(super) fn is_attribute(&self) -> bool {
        let opens_phrase =
            |term: &Term| term.is_any(&[Determiner, Preposition]) && !term.is_word(&["as", "to", "'s"]);
        let previous =
            self.before.iter().rfind(|term| !term.is_any(&[Earlier, Number]) && !term.text.ends_with("ly"));
        previous.is_some_and(opens_phrase)
            && self
                .after
                .first()
                .is_some_and(|next| next.is_any(&[Thing, Attempt, Paperwork]) || next.is_foreign())
    }

    /// Whether it is in a form that can state something, as "sent" is and "the send" is not.
    pub(super) fn is_predicate(&self) -> bool {
        let term = self.term;
        if term.is(Past) || term.text.contains(' ') && !term.is_any(&[Gerund, Thing]) {
            return true;
        }
        if term.is_any(&[Filler, Preposition]) {
            // A particle: "it is up", "the money back", but not "set up".
            let has_object = self.after.first().is_some_and(|next| next.is_word(&["to", "of", "for", "by"]))
                && term.text != "back";
            return !has_object
                && (self.follows_copula() || self.before.last().is_some_and(|term| term.is(Thing)));
        }
        if term.is(Gerund) && self.is_attribute() && self.after.first().is_some_and(Term::is_foreign) {
            return false;
        }
        if self.follows_auxiliary() {
            return true;
        }
        if term.is(Gerund) && self.before.last().is_some_and(|term| term.is_word(&["after", "finished"])) {
            return true;
        }
        if term.is_any(&[Thing, Attempt]) {
            return false;
        }
        if term.is(Verb) {
            return !term.is(Gerund)
                && (self.follows_copula()
                    || self.before.last().is_some_and(|term| {
                        term.is_any(&[Thing, Pronoun, Later])
                            || term.text == ":"
                                && !self.before.has_word(&["action", "tool", "operation", "step"])
                            || term.is_word(&["→", "made", "went", "gone", "pushed", "put", "set"])
                    }))
                || !term.is(Gerund)
                    && self.before.is_empty()
                    && self.after.first().is_some_and(|next| next.is_word(&["at", "now", "since"]));
        }
        let head = self.before.iter().rfind(|term| !term.is_any(&[Repeat, Earlier, Later]));
        if head.is_some_and(|term| term.is(Determiner) && term.text != "'s") {
            return self.after.iter().take(3).any(|next| {
                next.is_any(&[Thing, Outcome]) || next.is_word(&["run", "rerun", "result", "results"])
            }) && !term.is(Handle)
                && !self.after.first().is_some_and(|next| next.is(Preposition));
        }
        let takes_object =
            self.after.first().is_some_and(|next| next.is_any(&[Determiner, Pronoun, Id, Thing]));
        let has_subject = self.before.iter().any(|term| !term.is_any(&[And, But, Link, Filler]))
            && self.before.last().is_some_and(|term| term.text != ":");
        !takes_object
            || has_subject && (!term.is(Gerund) || self.follows_copula() && !self.before.has(Speaker))
    }

    pub(super) fn subject(&self) -> Subject {
        let is_outcome = self.term.is(Outcome);
        let is_foreign = |term: &Term| !term.quoted && !term.is(Past) && term.names_other();
        // "Sent the refund request" sends no refund, but "the refund request failed" is about it.
        let names = |terms: &[Term], is_object: bool| {
            let is_head = |at: usize| {
                !terms.get(at + 1).is_some_and(|next| {
                    next.is(Paperwork)
                        && !next.is(Thing)
                        && (!next.is(Attempt) || is_outcome && (is_object || self.follows_copula()))
                })
            };
            let reach = terms.iter().position(|term| is_object && term.is(Aside)).unwrap_or(terms.len());
            (0..reach).any(|at| terms[at].is_any(&[Thing, Verb]) && is_head(at))
        };
        let object = self.after.iter().find(|term| !term.is_any(&[Determiner, Filler, Thing]));
        if is_outcome && self.term.is(Past) && object.is_some_and(|term| term.is(Paperwork) && !term.is(Id)) {
            return Subject::Foreign;
        }
        if self.term.is(Verb) || names(self.before, false) || names(self.after, true) {
            return Subject::Named;
        }
        let start = self
            .before
            .iter()
            .rposition(|term| term.is_any(&[Check, Hearsay, Affirm]))
            .map_or(0, |at| at + 1);
        let mut subject = &self.before[start..];
        if self.term.is_any(&[Failure, Mishap]) {
            // In "it ended with a disk error", the disk is no subject.
            subject = subject.split(|term| term.is(Past) && !term.is(Handle)).next().unwrap_or(subject);
        }
        // Whatever the user's thing is called, it is the one that the task was about.
        let is_the_users =
            is_outcome && subject.has_word(&["your"]) && !self.term.is(Past) && self.follows_copula();
        let has_object = !self.term.is_any(&[Failure, Mishap, Pending, Yes])
            && (self.term.is(Past) || !self.before.is_empty())
            && object.is_some_and(is_foreign)
            && !self.follows_copula();
        if !is_the_users && subject.iter().any(is_foreign) || has_object {
            Subject::Foreign
        } else {
            Subject::Implied
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::clause;

    #[test]
    fn negation_stops_at_the_clause_and_the_quotation() {
        for (answer, negated) in [
            ("It was never sent.", true),
            ("Sent: no", true),
            ("It was not signed or sent.", true),
            ("It was not signed, but it was sent.", false),
            ("Not only was it sent", false),
            ("\"Not a drill\" was sent.", false),
        ] {
            let clauses = clause::parse(answer, None);
            let mut spots = clauses.iter().flat_map(|clause| clause.spots());
            let sent = spots.find(|spot| spot.term.text == "sent").unwrap();
            assert_eq!(sent.is_negated(), negated, "{answer}");
        }
    }
}
