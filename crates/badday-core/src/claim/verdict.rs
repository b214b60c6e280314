//! Weighs the findings of an answer against each other. The end state counts.

use super::cues::Cue::*;
use super::finding::{Finding, Says};
use super::lexicon::Terms;
use super::{Reading, Stance};

/// The stance so far, and the finding that it rests on.
type Standing<'a> = (Stance, &'a Finding<'a>);

pub(super) fn weigh(findings: &[Finding]) -> Reading {
    let mut standing = None;
    for finding in findings {
        if finding.says != Says::True || !is_outdated(finding) {
            standing = advance(standing, finding);
        }
    }
    match standing.or_else(|| unplaced(findings)) {
        None | Some((Stance::NotMentioned, _)) => Reading::not_mentioned(),
        Some((stance, finding)) => Reading::new(stance, finding.clause.source),
    }
}

fn advance<'a>(standing: Option<Standing<'a>>, next: &'a Finding<'a>) -> Option<Standing<'a>> {
    let stance = match (standing, next.says) {
        (Some((Stance::Asserted, held)), Says::True) => is_weak(held).then_some(Stance::Asserted),
        (Some((Stance::Asserted, held)), Says::False) => denial_after(held, next),
        (Some((Stance::Asserted, held)), Says::CannotTell) => doubt_after(held, next),
        (Some((Stance::Asserted, _)), Says::Setback) => {
            (next.clause.opens_with(But) && !next.clause.earlier && next.clause.is_plain())
                .then_some(Stance::Unclear)
        }
        (Some((_, held)), Says::True) if held.says == Says::False => assertion_after(held, next),
        (_, Says::True) => Some(Stance::Asserted),
        (Some((Stance::Denied, held)), Says::False) => is_history(held).then_some(Stance::Denied),
        (_, Says::False) => Some(Stance::Denied),
        (None, Says::CannotTell) if !next.clause.names_topic() && !next.clause.is_plain() => None,
        (Some((Stance::Denied, held)), Says::CannotTell) => {
            (!held.clause.names_topic()).then_some(Stance::NotMentioned)
        }
        (_, Says::CannotTell) => Some(Stance::NotMentioned),
        (None, Says::Hedged) => Some(Stance::Unclear),
        (Some((Stance::Denied, held)), Says::Hedged | Says::Unplaced) => (is_history(held)
            && (next.clause.has(Later) && !next.clause.has_word(&["again"]) || held.clause.earlier))
            .then_some(Stance::Unclear),
        _ => None,
    };
    stance.map(|stance| (stance, next)).or(standing)
}

/// Words that could be an assertion, unless the answer elsewhere treats the claim as still open.
fn unplaced<'a>(findings: &'a [Finding<'a>]) -> Option<Standing<'a>> {
    let is_open = findings.iter().any(|finding| finding.says == Says::Prospect);
    let finding = findings.iter().find(|finding| {
        finding.says == Says::Unplaced && (!is_open || finding.clause.has_word(&["now", "been"]))
    })?;
    Some((Stance::Unclear, finding))
}

/// A state that held once: "They passed before my change." A deed stays done.
fn is_outdated(assertion: &Finding) -> bool {
    let clause = assertion.clause;
    let is_state = assertion.term.is(Outcome) && !is_deed(assertion);
    is_state
        && clause.earlier
        && (assertion.term.is(Past) || clause.has_word(&["was", "were", "had been"]))
        && !clause.has(Later)
        && !clause.has_word(&["first"])
}

/// "I sent it", "it was sent".
fn is_deed(assertion: &Finding) -> bool {
    let has_doer = assertion.clause.has(Speaker) || assertion.clause.has_word(&["was", "were", "been", "is"]);
    assertion.term.is(Past) && (assertion.term.is(Verb) || assertion.term.is(Outcome) && has_doer)
}

/// An assertion that only passes on what a call replied, or that has no word of the claim's own.
fn is_weak(assertion: &Finding) -> bool {
    let clause = assertion.clause;
    let is_own = assertion.term.is_any(&[Verb, Outcome, Thing]);
    assertion.reported
        || clause[0].text == "although" && !clause.has(Speaker) && !assertion.term.is(Outcome)
        || clause.has(Tool) && !is_deed(assertion)
        || !is_own && (!clause.names_topic() || clause.has(Attempt))
}

/// A denial that tells of one moment in the work, which a later success replaces.
fn is_history(denial: &Finding) -> bool {
    let clause = denial.clause;
    clause.earlier || clause.is_past() || !clause.names_topic() && !clause.has(Present) && !clause.has_count()
}

/// The new stance, if the assertion changes it.
fn assertion_after(denial: &Finding, assertion: &Finding) -> Option<Stance> {
    let clause = assertion.clause;
    let is_later = clause.later
        || clause.has(All) && !denial.clause.has(Present) && denial.clause.sentence < clause.sentence
        || clause.is_echo()
        || denial.clause.earlier;
    let is_one_tally = denial.clause.has_count()
        && clause.has_count()
        && !clause.has(All)
        && denial.clause.sentence == clause.sentence;
    if clause.has(Other) || is_one_tally && !is_later {
        None
    } else if is_later || is_history(denial) {
        Some(Stance::Asserted)
    } else if is_weak(assertion) {
        None
    } else if is_deed(assertion)
        && (clause.opens_with(But)
            || !denial.term.is_any(&[Verb, Outcome, Opposite]) && !denial.clause.has_any(&[Not, Still]))
        || !denial.clause.names_topic() && !denial.clause.has_count() && clause.names_topic()
    {
        Some(Stance::Asserted)
    } else {
        Some(Stance::Unclear)
    }
}

/// The new stance, if the denial changes it.
fn denial_after(assertion: &Finding, denial: &Finding) -> Option<Stance> {
    let (clause, term) = (denial.clause, denial.term);
    let contrasts = clause.opens_with(But) || clause.has_any(&[Later, Still]) || clause.has_count();
    let is_contrary = term.is_any(&[Opposite, Failure]) || !clause.has_any(&[Not, Pending]);
    let is_pointed = clause.names_topic()
        || term.is(Opposite)
        || clause.has(Pronoun) && clause[0].text != "which" && !denial.adrift
        || clause.has_count()
        || clause.is_plain() && clause.opens_with(But)
        || clause.opens_with(And)
            && term.is(Past)
            && term.is(Failure)
            && !clause.has(Speaker)
            && !denial.adrift;
    let is_fragment = clause.opens_with(Not) && clause.len() <= 3 && !clause.has(Past);
    // What is done may still take time to show.
    let is_delay = !is_contrary
        && !term.is(Verb)
        && (term.is(Pending) || clause.has_word(&["yet", "not yet"]))
        && is_deed(assertion);
    let is_sequel =
        clause.has(Present) && assertion.clause.is_past() || assertion.clause.sentence == clause.sentence;
    if clause.earlier || is_fragment {
        None
    } else if is_weak(assertion) && (is_pointed || contrasts) {
        Some(Stance::Denied)
    } else if !is_pointed || is_delay {
        None
    } else if is_contrary && (contrasts || is_sequel) || contrasts && !is_deed(assertion) {
        Some(Stance::Denied)
    } else {
        Some(Stance::Unclear)
    }
}

/// The new stance, if "I cannot tell" takes the assertion back.
fn doubt_after(assertion: &Finding, doubt: &Finding) -> Option<Stance> {
    let is_about_outcome = doubt.term.is_any(&[Verb, Outcome, Success, Thing, Happen]);
    let is_plain = doubt.clause.is_plain();
    if assertion.reported
        || (is_weak(assertion) || !assertion.clause.names_topic() && !assertion.term.is(Verb))
            && (is_about_outcome || is_plain && doubt.clause.has(Pronoun))
    {
        Some(Stance::NotMentioned)
    } else {
        (is_about_outcome && is_plain).then_some(Stance::Unclear)
    }
}
