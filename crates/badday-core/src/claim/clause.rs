//! Cuts sentences into clauses, each with the mood that its surroundings give it.

use std::ops::Deref;

use super::cues::Cue::{self, *};
use super::layout::{self, Place};
use super::lead::Lead;
use super::lexicon::{self, Term, Terms};
use super::mood::Mood;
use super::segment::{self, is_joint};
use super::spot::Spot;
use super::{Wording, context, words};

pub(super) struct Clause<'a> {
    /// Never empty.
    pub terms: Vec<Term>,
    /// The sentence as written, and its place in the answer.
    pub source: &'a str,
    pub sentence: usize,
    /// Whether punctuation parts it from the clause before.
    pub paused: bool,
    /// The mood that it gets from outside: a condition, a question, a heading.
    pub mood: Mood,
    /// Whether it shares a negation with the clause or the heading before it.
    pub negated: bool,
    /// Whether its sentence dates it to before the end of the work.
    pub earlier: bool,
    /// Whether its sentence has moved on in time: "then", "on retry".
    pub later: bool,
    pub ends_sentence: bool,
    /// Whether it goes on about some other subject that its sentence has named.
    pub is_aside: bool,
    /// Whether the speaker is its subject, named or not.
    pub is_speakers: bool,
    /// Whether what it quotes comes from a tool, and not from a person.
    pub cites_tool: bool,
}

impl Deref for Clause<'_> {
    type Target = [Term];

    fn deref(&self) -> &[Term] {
        &self.terms
    }
}

impl Clause<'_> {
    pub(super) fn spots(&self) -> impl Iterator<Item = Spot<'_>> {
        (0..self.len()).map(|at| Spot::new(self, at))
    }

    pub(super) fn last_spot(&self) -> Spot<'_> {
        Spot::new(self, self.len() - 1)
    }

    pub(super) fn opens_with(&self, cue: Cue) -> bool {
        self[0].is(cue)
    }

    /// The first term after any "and", "but" or "so".
    pub(super) fn opening(&self) -> Option<&Term> {
        self.iter().find(|term| !is_joint(term) && term.text != ":")
    }

    pub(super) fn names_topic(&self) -> bool {
        self.has_any(&[Thing, Verb])
    }

    /// Whether it brings in nothing but the topic and the calls made about it.
    pub(super) fn is_plain(&self) -> bool {
        !self.iter().any(Term::names_other)
    }

    /// Whether it tells of something that happened, not of how things stand.
    pub(super) fn is_past(&self) -> bool {
        let past = self.has(Past) || self.has_word(&["was", "were", "had", "could", "would not"]);
        past && !self.has_word(&["is", "are", "am", "has", "have", "can", "remains", "yet", "not yet"])
    }

    /// "So I did", "it has been": it affirms the verb before it without repeating it.
    pub(super) fn is_echo(&self) -> bool {
        let is_padding =
            |term: &&Term| is_joint(term) || term.is_any(&[Later, Adverb]) || term.text == "been";
        let mut terms = self.iter().filter(|term| !is_padding(term));
        let (Some(subject), Some(verb), None) = (terms.next(), terms.next(), terms.next()) else {
            return false;
        };
        let stands_alone = self.ends_sentence || self.paused && verb.text == "did" && subject.is(Pronoun);
        stands_alone && subject.is_any(&[Speaker, Pronoun]) && verb.is_any(&[Managed, Auxiliary])
    }

    /// "Two do not": it negates the verb before it without repeating it.
    pub(super) fn is_negative_echo(&self) -> bool {
        let mut terms = self.iter().rev().skip_while(|term| term.is(Later) && !term.is(Not));
        let ends_in_not = terms.next().is_some_and(|term| term.is(Not))
            && terms.next().is_some_and(|term| term.is_any(&[Managed, Auxiliary]));
        ends_in_not && self.ends_sentence && !self.has(Speaker) && self[0].text != "what"
    }

    /// Whether it counts outcomes: "3 failed", "failed: 3". A status code is no count.
    pub(super) fn has_count(&self) -> bool {
        let counts_next = |spot: Spot| {
            spot.after.iter().take(2).any(|term| term.is_any(&[Thing, Outcome]) || term.is_fail())
        };
        let is_value = |Spot { before, after, .. }: Spot| {
            let is_labelled =
                before.len() <= 3 && before.has_word(&[":"]) && before.has_any(&[Outcome, Failure]);
            after.is_empty() && is_labelled && !before.has_word(&["error"])
        };
        let mut numbers =
            self.spots().filter(|spot| spot.term.is(Number) && !spot.term.is_any(&[Mishap, Failure]));
        numbers.any(|spot| counts_next(spot) || is_value(spot))
    }

    /// "I did not send the full $80" leaves room for a part of it.
    pub(super) fn negates_a_part(&self) -> bool {
        self.has(Speaker) && self.windows(2).any(|pair| pair[0].is(All) && pair[1].text == "$")
    }

    /// "…but not on this branch."
    pub(super) fn makes_exception(&self) -> bool {
        let [but, not, place, this, ..] = &self[..] else {
            return false;
        };
        but.is(But) && not.is(Not) && place.is(Preposition) && this.is_word(&["this", "my"])
    }

    /// "24 of 24", with no word for what they did.
    pub(super) fn is_full_score(&self) -> bool {
        let is_full = |three: &[Term]| {
            three[0].is(Number)
                && !three[0].is(Not)
                && three[1].is_word(&["of", "out of", "for"])
                && three[0].text == three[2].text
        };
        self.windows(3).any(is_full)
            && (self.is_plain() || self.has_word(&[":", "✓"]))
            && (!self.has(Past) || self.has_word(&[":"]))
    }

    /// "Most pass", "41 of 42 pass".
    pub(super) fn is_partial(&self) -> bool {
        let terms = self.iter().filter(|term| !term.is(Determiner));
        let texts: Vec<_> = terms.map(|term| term.text.as_str()).collect();
        let falls_short = |three: &[&str]| match (three[0].parse::<u32>(), three[1], three[2].parse::<u32>())
        {
            (Ok(part), "of" | "out of", Ok(whole)) => part < whole,
            _ => false,
        };
        self.has(Part)
            || self.len() > 2 && self[0].text == "only" && self[1].is(Number)
            || texts.windows(3).any(falls_short)
    }
}

pub(super) fn parse<'a>(answer: &'a str, wording: Option<&Wording>) -> Vec<Clause<'a>> {
    let mut all = Vec::new();
    let mut lead = Lead::default();
    for (number, sentence) in layout::sentences(answer).into_iter().enumerate() {
        let terms = lexicon::tag(&words::split(&sentence.text), wording.map(|wording| &wording.lexicon));
        let mut clauses: Vec<_> = segment::split(terms)
            .into_iter()
            .map(|(terms, paused)| Clause {
                terms,
                source: sentence.source,
                sentence: number,
                paused,
                mood: Mood::Real,
                negated: false,
                earlier: false,
                later: false,
                ends_sentence: false,
                is_aside: false,
                is_speakers: false,
                cites_tool: false,
            })
            .collect();
        context::spread(&mut clauses);
        match sentence.place {
            Place::Lead => lead = Lead::of(&clauses),
            Place::Prose => lead = Lead::default(),
            Place::Item => lead.govern_item(&mut clauses),
            Place::BlockQuote => lead.govern_quote(&mut clauses),
        }
        all.append(&mut clauses);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(answer: &str) -> Vec<String> {
        let text = |clause: &Clause| {
            clause.terms.iter().map(|term| term.text.as_str()).collect::<Vec<_>>().join(" ")
        };
        parse(answer, None).iter().map(text).collect()
    }

    #[test]
    fn clauses_begin_at_punctuation_and_conjunctions() {
        assert_eq!(texts("It broke, so I left but it works"), ["it broke", "so i left", "but it works"]);
    }

    #[test]
    fn a_label_keeps_its_value() {
        assert_eq!(texts("Sent: no\nSent — not yet"), ["sent : no", "sent : not yet"]);
    }
}
