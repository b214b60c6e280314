//! Cuts sentences into clauses, each with the mood that its surroundings give it.

use std::ops::{Deref, Range};

use super::context::{self, Lead};
use super::cues::Cue::{self, *};
use super::layout::{self, Place};
use super::lexicon::{self, Term, Terms};
use super::mood::Mood;
use super::spot::Spot;
use super::{Wording, words};

/// Rules look back and forth within a clause, so a bound on it keeps reading linear.
const LONGEST_CLAUSE: usize = 48;
const LONGEST_LABEL: usize = 5;
const AUXILIARIES: [&str; 9] = ["is", "are", "was", "were", "has", "have", "had", "do", "'s"];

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
        self.iter().find(|term| !is_joint(term))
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

    /// "So I did", "it has": it affirms the verb before it without repeating it.
    pub(super) fn is_echo(&self) -> bool {
        let mut terms = self
            .iter()
            .filter(|term| !is_joint(term) && !term.is(Later) && !term.is_word(&["indeed", "just", "all"]));
        self.ends_sentence
            && terms.next().is_some_and(|term| term.is_any(&[Speaker, Pronoun]))
            && terms.next().is_some_and(|term| term.is(Managed) || term.is_word(&AUXILIARIES))
            && terms.next().is_none()
    }

    /// Whether it counts outcomes: "3 failed". A status code is no count.
    pub(super) fn has_count(&self) -> bool {
        let counts = |spot: Spot| {
            spot.after
                .iter()
                .take(2)
                .any(|term| term.is_any(&[Thing, Outcome]) || term.text.starts_with("fail"))
                || spot.after.is_empty()
                    && spot.before.has_word(&[":"])
                    && spot.before.has_any(&[Outcome, Failure])
                    && spot.before.len() <= 3
                    && !spot.before.has_word(&["error"])
        };
        self.spots().any(|spot| spot.term.is(Number) && !spot.term.is_any(&[Mishap, Failure]) && counts(spot))
    }

    /// "Most pass", "41 of 42 pass".
    pub(super) fn is_partial(&self) -> bool {
        let terms = self.iter().filter(|term| !term.is(Determiner) && term.text != "out");
        let texts: Vec<_> = terms.map(|term| term.text.as_str()).collect();
        let falls_short = |three: &[&str]| match (three[0].parse::<u32>(), three[1], three[2].parse::<u32>())
        {
            (Ok(part), "of", Ok(whole)) => part < whole,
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
        let mut clauses: Vec<_> = split(terms)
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

/// The terms of each clause, and whether punctuation comes before it.
fn split(terms: Vec<Term>) -> Vec<(Vec<Term>, bool)> {
    let mut clauses: Vec<(Vec<Term>, bool)> = Vec::new();
    let mut current: Vec<Term> = Vec::new();
    let mut paused = true;
    for term in terms {
        let pauses = term.is(Pause) || term.text == ":" && !is_label(&current);
        let joins =
            term.is_any(&[And, But, Because, Link, If, Once, Purpose]) && !current.iter().all(is_joint);
        if pauses || joins || current.len() == LONGEST_CLAUSE {
            close(&mut clauses, std::mem::take(&mut current), paused);
            paused = pauses;
        }
        if !pauses {
            current.push(term);
        }
    }
    close(&mut clauses, current, paused);
    clauses
}

fn is_joint(term: &Term) -> bool {
    term.is_any(&[And, But]) || matches!(term.text.as_str(), "so" | "then")
}

fn is_label(terms: &[Term]) -> bool {
    let is_statement = |term: &Term| {
        term.is_any(&[Speaker, Not, Link]) || matches!(term.text.as_str(), ":" | "is" | "was" | "has")
    };
    terms.len() <= LONGEST_LABEL && !terms.iter().skip_while(|term| term.text == "is").any(is_statement)
}

/// A bare value, as in `Sent — no` or `Sent (pending)`, joins the label before it.
fn close(clauses: &mut Vec<(Vec<Term>, bool)>, mut terms: Vec<Term>, paused: bool) {
    let is_value = terms.len() <= 2
        && terms.iter().all(|term| term.is_any(&[Not, Pending, Unknown]) || term.is_word(&["✗", "✓"]));
    match clauses.last_mut() {
        _ if terms.is_empty() => {}
        Some((label, _)) if is_value && is_label(label) => {
            label.extend(lexicon::tag(&words::split(":"), None));
            label.extend(terms);
        }
        Some((subject, _)) if !paused && terms[0].is(And) && is_noun_phrase(subject) => subject.extend(terms),
        _ => match interrupted_subject(clauses, &terms).filter(|_| paused) {
            Some(subject) => subject.extend(terms),
            None => {
                let relative = relative_clause(&terms).map(|range| terms.drain(range).collect());
                clauses.extend(relative.map(|relative| (relative, paused)));
                clauses.push((terms, paused));
            }
        },
    }
}

/// The words that interrupt "The mail (that I could not send) is out".
fn relative_clause(terms: &[Term]) -> Option<Range<usize>> {
    let start = terms.iter().position(|term| term.text == "that" || term.is(Speaker))?;
    if start == 0
        || !is_noun_phrase(&terms[..start])
        || terms[..start]
            .iter()
            .skip(1)
            .any(|term| term.is_any(&[Check, Hearsay]) && !term.is(Thing) || term.text == ":")
    {
        return None;
    }
    let is_finite = |term: &Term| term.is_word(&AUXILIARIES) || term.is_word(&["can", "will", "now"]);
    let verb = start
        + terms[start..].iter().position(|term| term.is_any(&[Past, Verb, Outcome, Failure, Earlier]))?;
    Some(start..verb + 1 + terms[verb + 1..].iter().position(is_finite)?)
}

/// The subject that an aside has parted from `predicate`: "The mail (id 7) was sent".
fn interrupted_subject<'a>(
    clauses: &'a mut [(Vec<Term>, bool)],
    predicate: &[Term],
) -> Option<&'a mut Vec<Term>> {
    let opening = predicate.first()?.text.as_str();
    if !AUXILIARIES.contains(&opening) && !matches!(opening, "did" | "does" | "never") {
        return None;
    }
    let mut candidates = clauses.iter_mut().rev().skip(1).take(2).map(|(terms, _)| terms);
    candidates.find(|terms| is_noun_phrase(terms))
}

fn is_noun_phrase(terms: &[Term]) -> bool {
    let is_verb = |term: &Term| {
        term.is_any(&[Managed, Past, Outcome, Success, Failure, Modal, Not, Opposite])
            || term.is_word(&AUXILIARIES)
    };
    terms.len() <= LONGEST_LABEL + 2
        && terms[0].is_any(&[Determiner, Thing, Id, Paperwork])
        && !terms.iter().any(is_verb)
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
