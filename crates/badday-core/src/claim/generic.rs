//! Tells statements of how things go in general from reports of this case.

use super::clause::Clause;
use super::cues::Cue::*;
use super::lexicon::{Term, Terms};

pub(super) fn is_general(clause: &Clause) -> bool {
    let is_report =
        clause.has_word(&["was", "were", "has", "have", "now"]) || clause.has(Speaker) && clause.has(Past);
    let terms = main_part(clause);
    clause.has(Habit) && !is_report
        || [is_about_doing, is_about_a_kind, is_about_a_class, is_about_any_one, is_custom]
            .iter()
            .any(|test| test(terms))
}

/// Without the opening conjunction, and without a "that has…" whose tense is its own. Never empty.
fn main_part(terms: &[Term]) -> &[Term] {
    let start = terms.iter().position(|term| !term.is_any(&[And, But, Link, Because])).unwrap_or(0);
    let is_relative = |pair: &[Term]| pair[0].text == "that" && pair[1].is_any(&[Auxiliary, Past]);
    let relative = terms[start + 1..].windows(2).position(is_relative);
    &terms[start..relative.map_or(terms.len(), |at| start + 1 + at)]
}

/// "Sending it takes a day."
fn is_about_doing(terms: &[Term]) -> bool {
    let [verb, next, _, ..] = terms else {
        return false;
    };
    let is_report = terms.has_any(&[Past, Present, Failure]) || terms.has_word(&["was"]);
    verb.is(Gerund) && verb.is_any(&[Verb, Outcome]) && next.is_any(&[Pronoun, Happen]) && !is_report
}

/// "Published posts cannot be renamed", "posts published late get few readers".
fn is_about_a_kind(terms: &[Term]) -> bool {
    let [first, second, rest @ ..] = terms else {
        return false;
    };
    let is_plural = |term: &Term| term.ends_in_s() && !term.is_any(&[Id, Determiner, Preposition, Pronoun]);
    let is_participle = |term: &Term| term.is(Past) && term.is_any(&[Verb, Outcome]);
    let is_verb = |term: &Term| term.is_any(&[Modal, Present, Happen]) && !term.is_any(&[Past, Later]);
    let is_fronted =
        is_participle(first) && first.is(Verb) && is_plural(second) && rest.len() > 1 && is_verb(&rest[0]);
    let takes_object =
        |pair: &[Term]| !pair[0].is_any(&[Preposition, Past, Filler]) && pair[1].is(Determiner);
    let has_main_verb =
        rest.iter().any(|term| is_verb(term) && !term.is(Thing)) || rest.windows(2).any(takes_object);
    is_fronted
        || (is_plural(first) || first.is_word(&["anything", "whatever"]))
            && is_participle(second)
            && has_main_verb
            && !rest.has_word(&[":"])
}

/// "Urgent tickets page the lead."
fn is_about_a_class(terms: &[Term]) -> bool {
    let modifiers = terms.iter().take_while(|term| term.is(Thing)).count();
    let [noun, verb, _, ..] = &terms[modifiers..] else {
        return false;
    };
    let is_report =
        verb.is_any(&[Past, Outcome, Success, Failure, Later]) || verb.is_word(&["were", "have", ":"]);
    modifiers > 0
        && noun.is_other_noun()
        && noun.ends_in_s()
        && !is_report
        && !verb.is_any(&[Preposition, Adverb])
}

/// "A refund returns the money", but not "a refund is on its way".
fn is_about_any_one(terms: &[Term]) -> bool {
    let is_particular = terms.has_any(&[Id, Number, Past, Later]) || terms.has_word(&["your", "was", "has"]);
    let is_state = |pair: &[Term]| pair[0].text == "is" && pair[1].is_any(&[Verb, Outcome, Success, Pending]);
    let is_present = |term: &Term| {
        term.text == "is" || term.ends_in_s() && !term.is_any(&[Check, Thing]) && term.text != "exists"
    };
    terms[0].is_word(&["a", "an", "any"])
        && terms.iter().skip(2).any(is_present)
        && !is_particular
        && !terms.windows(2).any(is_state)
}

/// "Fees are refunded on request", "priority is set by the lead".
fn is_custom(terms: &[Term]) -> bool {
    let Some(verb) = terms.iter().position(|term| term.is_word(&["are", "get", "is", "gets"])) else {
        return false;
    };
    let (subject, predicate) = terms.split_at(verb);
    if subject.has_any(&[Determiner, Number, Id, All, Pronoun, Not]) || terms.has_word(&["now", "already"]) {
        return false;
    }
    let is_kind = subject
        .last()
        .is_some_and(|noun| noun.ends_in_s() || noun.is(Thing) && predicate.has_word(&["by", "only"]));
    let is_passive = |term: &Term| {
        term.is(Past) && (term.is_any(&[Verb, Outcome]) || term.is_foreign() && predicate.has(Preposition))
    };
    is_kind && predicate.iter().any(is_passive)
}
