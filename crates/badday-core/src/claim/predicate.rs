//! What one word for an outcome, good or bad, says about the claim.

use super::cues::Cue::*;
use super::finding::Says;
use super::focus::Focus;
use super::lexicon::{Term, Terms};
use super::spot::Spot;
use super::subject::{self, Subject};
use super::{event, form};

pub(super) fn says(spot: Spot, focus: Focus) -> Option<Says> {
    if event::is_undoing(spot, focus) {
        Some(Says::Undone)
    } else if spot.term.is_any(&[Verb, Outcome]) {
        own_outcome(spot, focus)
    } else if spot.term.is_any(&[Opposite, Failure, Pending, Mishap]) {
        event::bad_outcome(spot, focus)
    } else if spot.term.is_any(&[Success, Yes, Flawless]) {
        event::good_outcome(spot, focus)
    } else {
        None
    }
}

/// A word from the claim's `standalone` or `outcomes`.
fn own_outcome(spot: Spot, focus: Focus) -> Option<Says> {
    let Spot { clause, term, .. } = spot;
    // "Still marked as low" tells of no new act.
    if !form::is_predicate(spot) || term.is(Deed) && spot.follows(&["still"]) {
        return None;
    }
    let subject = subject::of(spot);
    let placed = match (subject, focus) {
        (Subject::Foreign, _) => return may_be_topic(spot).then_some(Says::Unplaced),
        (Subject::Implied, Focus::Elsewhere) if clause.has_word(&["look", "looks"]) && !clause.has(All) => {
            return None;
        }
        (Subject::Implied, Focus::Elsewhere) => {
            clause.has_any(&[All, Number, Id]) || !term.is(Past) || clause.has(Pronoun) && !term.is(Handle)
        }
        _ => true,
    };
    if spot.is_negated() {
        let says = if negation_misses(spot) { Says::Unplaced } else { Says::False };
        return (placed && !clause.has_any(&[Repeat, Other])).then_some(says);
    }
    if is_yet_to_happen(spot) {
        Some(Says::Prospect)
    } else if !term.is(Verb) && clause.is_partial() {
        Some(Says::False)
    } else if !placed || is_astray(spot) || subject == Subject::Implied && is_loose(spot) {
        Some(Says::Unplaced)
    } else {
        Some(Says::True)
    }
}

/// "It does not link to the published page", "there is none that is not high".
fn negation_misses(spot: Spot) -> bool {
    let negations = spot.before.iter().filter(|term| term.is(Not)).count();
    let is_negated_twice = negations > 1 && spot.before.has_word(&["that"]);
    is_negated_twice || spot.is_attribute() && spot.follows(&["the"]) || spot.clause.negates_a_part()
}

/// "It is for an editor to publish", but not "I got it to pass" or "from red to green".
fn is_yet_to_happen(spot: Spot) -> bool {
    let governors = &spot.before[spot.before.len().saturating_sub(3)..];
    let is_reached = governors.has_any(&[Managed, Past, Affirm, Opposite]) || governors.has_word(&["from"]);
    spot.is_infinitive() && !spot.term.is(Thing) && !is_reached
}

/// "I made three attempts": a common verb needs something that stands for the thing.
fn is_loose(Spot { clause, term, before, after }: Spot) -> bool {
    let stands_alone = after.is_empty() || after.len() == 1 && !clause.has(Speaker);
    let has_stand_in = clause.has_any(&[Pronoun, Id, All, Later]) || before.has(Attempt);
    term.is(Deed) && !term.is_phrase() && !stands_alone && !has_stand_in
}

/// The user's thing may go by a name that no list holds.
fn may_be_topic(spot: Spot) -> bool {
    let Spot { clause, term, before, .. } = spot;
    let is_done = spot.follows_copula() || term.is(Past) && !spot.is_attribute();
    let is_common_verb = term.is_any(&[Handle, Happen, Filler]) && !spot.follows_copula();
    let is_routine = clause.has(Paperwork) && term.is(Past) || before.has(Paperwork) || is_common_verb;
    is_done && !is_routine && !spot.is_negated()
}

/// Whether the word only describes something, or tells of other work than the task.
fn is_astray(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    // "The page gave me an error."
    let is_received = spot.precedes(&["me", "us"]);
    let is_agent = |three: &[Term]| three[0].text == "by" && three[1].is(Determiner) && three[2].is_foreign();
    let is_by_another = term.is(Outcome) && before.has_word(&["was"]) && after.windows(3).any(is_agent);
    is_description(spot) || is_by_another || is_received || clause.has_word(&["wrong", "mistakenly"])
}

/// "The published page", "a study published in Nature".
fn is_description(spot: Spot) -> bool {
    let Spot { term, before, .. } = spot;
    let is_new_state = spot.follows(&["newly"]) || before.has_word(&["now"]);
    if spot.is_attribute() && !is_new_state {
        return term.is(Verb) || term.is(Past) && spot.follows(&["the"]);
    }
    let is_cited = spot.follows_any(&[Thing]) && spot.precedes(&["by", "in"]) && before.len() > 3;
    let follows_noun = is_cited || before.last().is_some_and(Term::is_other_noun);
    term.is(Past) && follows_noun && before.has_word(&["a", "an"]) && (term.is(Verb) || before.has(Auxiliary))
}
