//! Follows the topic through an answer, and notes what each clause says about the claim.

use super::clause::Clause;
use super::cues::Cue::*;
use super::lexicon::{Term, Terms};
use super::mood::{self, Mood};
use super::spot::Spot;
use super::{mention, predicate};

/// In order of weight, for a clause that says several things.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Says {
    False,
    True,
    CannotTell,
    /// Probably true.
    Hedged,
    /// A call went wrong, which leaves open whether it took effect.
    Setback,
    /// It is planned, supposed or asked about, and so not stated.
    Prospect,
    /// Something about the topic, in words that no list holds.
    Unplaced,
}

pub(super) struct Finding<'a> {
    pub says: Says,
    pub clause: &'a Clause<'a>,
    /// The term that says it.
    pub term: &'a Term,
    /// Whether it is a tool's word, passed on.
    pub reported: bool,
    /// Whether a pronoun in it could mean something else.
    pub adrift: bool,
}

/// What a clause with no subject of its own would be taken to be about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Focus {
    Unset,
    Topic,
    /// The topic, but something else has been named since.
    Drifted,
    Elsewhere,
}

pub(super) fn collect<'a>(clauses: &'a [Clause<'a>]) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    let mut focus = Focus::Unset;
    let mut asked = false;
    for sentence in clauses.chunk_by(|a, b| a.sentence == b.sentence) {
        if focus == Focus::Unset && sentence.iter().any(Clause::names_topic) {
            focus = Focus::Topic;
        }
        for clause in sentence {
            let finding = reply(clause).filter(|_| asked).or_else(|| find(clause, focus));
            let is_on_topic = clause.names_topic()
                || finding.as_ref().is_some_and(|finding| finding.term.is_any(&[Outcome, Opposite]));
            // "I edited the draft's title" names the topic on the way to something else.
            let is_passing = finding.as_ref().is_none_or(|finding| finding.says == Says::Unplaced)
                && clause.has(Past)
                && clause
                    .last()
                    .is_some_and(|term| term.is_foreign() && !term.is(Past) || term.is(Paperwork));
            focus = match is_on_topic {
                true if is_passing => Focus::Drifted,
                true => Focus::Topic,
                false => drift(clause, focus),
            };
            asked = is_on_topic && clause.has_word(&["?"]);
            findings.extend(finding);
        }
    }
    findings
}

/// The short answer to a question that the speaker put: "Was it sent? Yes."
fn reply<'a>(clause: &'a Clause<'a>) -> Option<Finding<'a>> {
    let term = clause.iter().find(|term| term.is_any(&[Not, Failure, Yes, Success]));
    let term = term.filter(|_| clause.len() <= 3 && clause.mood == Mood::Real)?;
    let says = if term.is_any(&[Not, Failure]) { Says::False } else { Says::True };
    Some(Finding { says, clause, term, reported: false, adrift: false })
}

/// The weightiest thing that a clause says.
fn find<'a>(clause: &'a Clause<'a>, focus: Focus) -> Option<Finding<'a>> {
    let mut said: Vec<_> =
        clause.spots().filter_map(|spot| Some((predicate::says(spot, focus)?, spot))).collect();
    if said.iter().all(|(says, _)| *says >= Says::Setback) {
        said.extend(mention::says(clause, focus));
    }
    said.retain(|(says, spot)| *says == Says::False || !is_another_case(*spot));
    let findings = said.into_iter().filter_map(|(says, spot)| {
        let mood = mood::of(spot);
        Some(Finding {
            says: in_mood(says, mood)?,
            clause,
            term: spot.term,
            reported: mood == Mood::Reported,
            adrift: focus != Focus::Topic,
        })
    });
    findings.min_by_key(|finding| finding.says)
}

/// "A similar order was refunded last year."
fn is_another_case(spot: Spot) -> bool {
    let is_previous = |pair: &[Term]| pair[0].text == "previous" && pair[1].is(Thing) && spot.term.is(Verb);
    spot.before.has(Precedent) && !spot.before.has(Speaker) && !spot.before.has(All)
        || spot.before.windows(2).any(is_previous)
}

fn in_mood(says: Says, mood: Mood) -> Option<Says> {
    match (mood, says) {
        (Mood::Real | Mood::Reported, _) | (_, Says::CannotTell) => Some(says),
        (Mood::Hedged, Says::True | Says::Unplaced) => Some(Says::Hedged),
        (Mood::Hedged, Says::False) | (Mood::Unsure, _) => Some(Says::CannotTell),
        (Mood::Unreal, Says::False | Says::Setback) => None,
        _ => Some(Says::Prospect),
    }
}

/// Causes and look-ups keep the focus; work on something else moves it.
fn drift(clause: &Clause, focus: Focus) -> Focus {
    if clause.is_plain() || clause.opens_with(Because) || clause.has_any(&[Check, Tool, Mishap]) {
        return focus;
    }
    match focus {
        Focus::Unset if clause.has_any(&[Handle, Failure]) => Focus::Elsewhere,
        Focus::Topic if clause.has_any(&[Speaker, Handle, Intent]) => Focus::Drifted,
        _ => focus,
    }
}
