//! One term seen in its clause: what stands beside it, and whether it is negated.

use super::clause::Clause;
use super::cues::Cue::{self, *};
use super::lexicon::{Term, Terms};

const COPULAS: &[&str] = &["is", "are", "'s", "was", "were", "be", "been", "its", "not", "not yet"];

#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    pub clause: &'a Clause<'a>,
    pub term: &'a Term,
    pub before: &'a [Term],
    pub after: &'a [Term],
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

    pub(super) fn follows(&self, words: &[&str]) -> bool {
        self.before.last().is_some_and(|term| term.is_word(words))
    }

    pub(super) fn follows_any(&self, cues: &[Cue]) -> bool {
        self.before.last().is_some_and(|term| term.is_any(cues))
    }

    pub(super) fn precedes(&self, words: &[&str]) -> bool {
        self.after.first().is_some_and(|term| term.is_word(words))
    }

    pub(super) fn precedes_any(&self, cues: &[Cue]) -> bool {
        self.after.first().is_some_and(|term| term.is_any(cues))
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

    pub(super) fn is_infinitive(&self) -> bool {
        self.previous().is_some_and(|term| term.text == "to") && !self.term.is_any(&[Past, Gerund])
    }

    pub(super) fn follows_auxiliary(&self) -> bool {
        self.previous().is_some_and(|term| {
            term.is_any(&[Managed, Modal, Speaker, Unable]) || term.is_word(&["not", "to"])
        })
    }

    pub(super) fn is_negated(&self) -> bool {
        let scope = self.scope();
        let start = scope.iter().rposition(|term| term.is_word(&[":", "→"])).unwrap_or(0);
        let negates = |(index, term): (usize, &Term)| match term.text.as_str() {
            // A count or a value negates only what it stands by.
            "0" | "zero" | "false" | "null" => scope[index + 1..]
                .iter()
                .all(|term| term.is_any(&[Thing, Holder, Number, Preposition, Filler, Determiner])),
            _ => term.is(Not) && term.quoted == self.term.quoted,
        };
        self.clause.negated || scope.iter().enumerate().skip(start).any(negates) || self.is_taken_back()
    }

    /// "Sent: no", "failed: 0", "sent nothing".
    fn is_taken_back(&self) -> bool {
        let colon = self.after.iter().position(|term| term.text == ":");
        let value = colon.map_or(&[][..], |colon| &self.after[colon + 1..]);
        let opening = value.iter().find(|term| !term.is_any(&[Modal, Filler, Speaker]));
        // In "failed: no access", the value gives the cause.
        let is_cause = self.term.is_any(&[Failure, Opposite, Mishap, Pending, Damage]) && value.len() > 1;
        opening.is_some_and(|term| term.is(Not)) && !is_cause
            || self.precedes(&["nothing", "no", "none"])
            || self.comes_to_nil()
    }

    /// "Failures fell to 0", "the amount sent is 0".
    fn comes_to_nil(&self) -> bool {
        let is_nil = |term: &Term| term.is_word(&["0", "zero", "nothing", "false", "null", "empty"]);
        let falls = self.after.windows(2).any(|pair| pair[0].is_word(&["to", "→"]) && is_nil(&pair[1]));
        let is_in_subject =
            self.after.has_word(&["is", "was", "remains"]) && !self.before.has_any(&[Auxiliary, Speaker]);
        self.term.is(Failure) && falls || is_in_subject && self.after.last().is_some_and(is_nil)
    }

    /// Whether it describes the noun after it: "the failing test", "of published pages".
    pub(super) fn is_attribute(&self) -> bool {
        let opens_phrase =
            |term: &Term| term.is_any(&[Determiner, Preposition]) && !term.is_word(&["as", "to", "'s"]);
        let previous = self.before.iter().rfind(|term| {
            !term.is_any(&[Earlier, Number, Other, Adverb]) && !term.is_word(&["last", "new", "one"])
        });
        previous.is_some_and(opens_phrase)
            && self
                .after
                .first()
                .is_some_and(|next| next.is_any(&[Thing, Holder, Attempt, Paperwork]) || next.is_foreign())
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
