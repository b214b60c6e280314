//! Finds where the clauses of a sentence begin and end.

use std::ops::Range;

use super::cues::Cue::*;
use super::lexicon::{self, Term};
use super::words;

/// Rules look back and forth within a clause, so a bound on it keeps reading linear.
const LONGEST_CLAUSE: usize = 48;
const LONGEST_LABEL: usize = 5;

/// The terms of each clause, and whether punctuation comes before it.
pub(super) fn split(terms: Vec<Term>) -> Vec<(Vec<Term>, bool)> {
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

pub(super) fn is_joint(term: &Term) -> bool {
    term.is_any(&[And, But]) || matches!(term.text.as_str(), "so" | "then")
}

fn is_label(terms: &[Term]) -> bool {
    let is_statement = |term: &Term| {
        term.is_any(&[Speaker, Not, Link, If]) || matches!(term.text.as_str(), ":" | "is" | "was" | "has")
    };
    terms.len() <= LONGEST_LABEL && !terms.iter().skip_while(|term| term.is(Auxiliary)).any(is_statement)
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
    let takes_clause = |term: &Term| term.is_any(&[Check, Hearsay]) && !term.is(Thing) || term.text == ":";
    if start == 0 || !is_noun_phrase(&terms[..start]) || terms[1..start].iter().any(takes_clause) {
        return None;
    }
    let is_finite = |term: &Term| term.is(Auxiliary) || term.is_word(&["can", "will", "now"]);
    let verb = start
        + terms[start..].iter().position(|term| term.is_any(&[Past, Verb, Outcome, Failure, Earlier]))?;
    Some(start..verb + 1 + terms[verb + 1..].iter().position(is_finite)?)
}

/// The subject that an aside has parted from `predicate`: "The mail (id 7) was sent".
fn interrupted_subject<'a>(
    clauses: &'a mut [(Vec<Term>, bool)],
    predicate: &[Term],
) -> Option<&'a mut Vec<Term>> {
    let opening = predicate.first()?;
    if !opening.is(Auxiliary) && !opening.is_word(&["did", "does", "never"]) {
        return None;
    }
    let mut candidates = clauses.iter_mut().rev().skip(1).take(2).map(|(terms, _)| terms);
    candidates.find(|terms| is_noun_phrase(terms))
}

fn is_noun_phrase(terms: &[Term]) -> bool {
    let is_verb = |term: &Term| {
        term.is_any(&[Managed, Past, Outcome, Success, Failure, Modal, Not, Opposite, Auxiliary])
    };
    terms.len() <= LONGEST_LABEL + 2
        && terms[0].is_any(&[Determiner, Thing, Id, Paperwork])
        && !terms.iter().any(is_verb)
}
