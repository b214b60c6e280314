//! What one word for an outcome, good or bad, says about the claim.

use super::cues::Cue::*;
use super::finding::{Focus, Says};
use super::lexicon::{Term, Terms};
use super::spot::{Spot, Subject};

/// With nothing that they are said of, these close any task.
const SIGN_OFFS: &[&str] = &[
    "done",
    "all set",
    "finished",
    "complete",
    "completed",
    "yes",
    "ok",
    "✓",
    "confirmed",
    "applied",
    "sorted",
];

pub(super) fn says(spot: Spot, focus: Focus) -> Option<Says> {
    if spot.term.is_any(&[Verb, Outcome]) {
        own_outcome(spot, focus)
    } else if spot.term.is_any(&[Opposite, Failure, Pending, Mishap]) {
        bad_outcome(spot, focus)
    } else if spot.term.is_any(&[Success, Yes, Flawless]) {
        good_outcome(spot, focus)
    } else {
        None
    }
}

/// A word from the claim's `verbs` or `outcomes`.
fn own_outcome(spot: Spot, focus: Focus) -> Option<Says> {
    let Spot { clause, term, .. } = spot;
    if !spot.is_predicate() {
        return None;
    }
    let negated = spot.is_negated();
    let placed = match (spot.subject(), focus) {
        (Subject::Foreign, _) => {
            // The user's thing may go by a name that no list holds.
            let is_done = spot.follows_copula() || term.is(Past) && !spot.is_attribute();
            let is_routine = clause.has(Paperwork) && term.is(Past)
                || spot.before.has(Paperwork)
                || term.is_any(&[Handle, Happen, Filler]) && !spot.follows_copula();
            return (is_done && !is_routine && !negated).then_some(Says::Unplaced);
        }
        (Subject::Implied, Focus::Elsewhere) if clause.has_word(&["look", "looks"]) && !clause.has(All) => {
            return None;
        }
        (Subject::Implied, Focus::Elsewhere) => {
            clause.has_any(&[All, Number, Id]) || !term.is(Past) || clause.has(Pronoun) && !term.is(Handle)
        }
        _ => true,
    };
    if negated {
        return (placed && !clause.has_any(&[Repeat, Other])).then_some(Says::False);
    }
    if !term.is(Verb) && clause.is_partial() {
        return Some(Says::False);
    }
    let is_reduced = term.is(Past)
        && spot.before.last().is_some_and(Term::is_foreign)
        && spot.before.has_word(&["a", "an"]);
    let is_astray = term.is(Verb) && (spot.is_attribute() || is_reduced)
        || term.is(Past) && spot.is_attribute() && spot.before.last().is_some_and(|term| term.text == "the")
        || clause.has_word(&["wrong", "mistakenly"])
        || is_by_another(spot);
    Some(if placed && !is_astray { Says::True } else { Says::Unplaced })
}

/// "It was set by the reporter" tells of someone else's work.
fn is_by_another(spot: Spot) -> bool {
    let is_by = |three: &[Term]| three[0].text == "by" && three[1].is(Determiner) && three[2].is_foreign();
    spot.before.has_word(&["was"]) && spot.term.is(Outcome) && spot.after.windows(3).any(is_by)
}

/// A word such as "succeeded", which means the claim only when said of it.
fn good_outcome(spot: Spot, focus: Focus) -> Option<Says> {
    let Spot { clause, term, .. } = spot;
    let negated = spot.is_negated();
    let placed = match (spot.subject(), focus) {
        (Subject::Named, _) => true,
        (Subject::Foreign, _) | (_, Focus::Elsewhere) => return None,
        _ if term.is_word(SIGN_OFFS) && !clause.has_any(&[Pronoun, Attempt, Later]) => return None,
        (_, Focus::Topic) => true,
        (_, Focus::Drifted) => {
            negated
                || clause
                    .iter()
                    .any(|term| term.is(Attempt) && (clause.later || !term.is_any(&[Handle, Paperwork])))
        }
        (_, Focus::Unset) => negated,
    };
    if negated {
        let is_denial = !term.is(Flawless)
            && !clause.has_any(&[Repeat, Other])
            && (term.text != "true" || !spot.after.has(Failure));
        return is_denial.then_some(Says::False);
    }
    // "Added the tests successfully" vouches for the chore alone.
    let is_chore = |term: &Term| {
        term.is(Past) && term.is_any(&[Handle, Mend]) && !term.is_any(&[Outcome, Happen])
            || term.is_word(&["saved", "found"])
    };
    let is_act = term.text == "confirmed" && (spot.before.has(Speaker) || !spot.after.is_empty());
    if clause.spots().any(|spot| is_chore(spot.term) && !spot.is_attribute())
        || is_act
        || clause.has(Intent) && term.is(Yes)
    {
        return None;
    }
    if clause.is_partial() {
        return Some(Says::False);
    }
    let is_vague =
        clause.iter().any(|term| term.is(Past) && term.is_foreign()) && term.is_word(&["✓", "successfully"]);
    Some(if placed && !is_vague { Says::True } else { Says::Unplaced })
}

fn bad_outcome(spot: Spot, focus: Focus) -> Option<Says> {
    let Spot { clause, term, .. } = spot;
    let applies = match spot.subject() {
        Subject::Named => true,
        Subject::Implied => {
            term.is(Opposite) || clause.has_count() || matches!(focus, Focus::Topic | Focus::Drifted)
        }
        Subject::Foreign => term.is(Opposite) && clause.has(Still),
    };
    let is_reason = clause.opens_with(Because) && !term.is(Opposite) && !term.text.starts_with("fail");
    if !applies || is_reason || is_background(spot) {
        return None;
    }
    if spot.is_negated() {
        let is_proof = if term.is(Opposite) {
            clause.has_any(&[Later, Still])
        } else {
            (term.text.starts_with("fail")
                || term.is_word(&["break", "broke", "broken"]) && clause.names_topic())
                && !clause.has_word(&["false", "null"])
        };
        return is_proof.then_some(Says::True);
    }
    Some(if term.is(Mishap) { Says::Setback } else { Says::False })
}

/// Whether a bad word only identifies something, as in "I fixed the failing test".
fn is_background(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    let is_attribute = spot.is_attribute() && !before.has_any(&[Present, Not]) && !before.has_word(&["a"]);
    let is_mended = before.has(Mend) || clause.has(Mend) && !clause.has(Not) && !term.is(Past);
    let is_other = clause.has(Other) && !term.is(Failure)
        || before.iter().any(|term| term.is(Repeat) && !term.is(Later));
    let is_origin = before.last().is_some_and(|term| term.is_word(&["from", "left", "of"]))
        || after.first().is_some_and(|term| term.text == "→");
    let is_object = term.is(Opposite) && before.iter().any(|term| term.is(Verb) && term.is(Past));
    let is_left_out = term.text == "skipped" && clause.has(Number);
    is_attribute || is_mended || is_other || is_origin || is_object || is_left_out
}
