//! What a general word for an event, such as "succeeded" or "rejected", says about the claim.

use super::cues::Cue::*;
use super::finding::Says;
use super::focus::Focus;
use super::lexicon::{Term, Terms};
use super::spot::Spot;
use super::subject::{self, Subject};

/// "A rule set it back", "I spoke too soon", "that was a dry run".
pub(super) fn is_undoing(spot: Spot, focus: Focus) -> bool {
    let Spot { clause, term, .. } = spot;
    let is_rehearsal = term.is(Rehearsal) && !clause.has(Check);
    let has_pronoun = term.text.contains(" it") || spot.precedes(&["it"]) || spot.follows(&["them"]);
    let undoes_topic =
        (is_reversal(spot) || is_rehearsal) && (has_pronoun || subject::of(spot) != Subject::Foreign);
    (undoes_topic || term.is(Retraction)) && (focus.is_near() || clause.names_topic()) && !spot.is_negated()
}

fn is_reversal(spot: Spot) -> bool {
    let Spot { clause, term, before, .. } = spot;
    let reverses = term.is(Reversal) && !term.is_any(&[Gerund, Outcome])
        || term.is(Opposite) && term.is(Past) && spot.precedes(&["it"])
        || term.text == "back" && before.has_word(&["rolled"]);
    // The speaker's own "I moved it back" is the work itself.
    let is_move = !term.is(Failure) && (term.text.ends_with("back") || term.text == "reversed it");
    reverses && !(is_move && clause.is_speakers) && !spot.is_attribute()
}

/// A word such as "succeeded", which means the claim only when said of it.
pub(super) fn good_outcome(spot: Spot, focus: Focus) -> Option<Says> {
    let Spot { clause, term, .. } = spot;
    let negated = spot.is_negated();
    let is_retry = |term: &Term| term.is(Attempt) && (clause.later || !term.is_any(&[Handle, Paperwork]));
    let placed = match (subject::of(spot), focus) {
        (Subject::Named, _) => true,
        (Subject::Foreign, _) | (_, Focus::Elsewhere) => return None,
        _ if term.is(SignOff) && !clause.has_any(&[Pronoun, Attempt, Later]) => return None,
        (_, Focus::Topic) => true,
        (_, Focus::Drifted) => negated || clause.iter().any(is_retry),
        (_, Focus::Unset) => negated,
    };
    if negated {
        let denies_failure = term.is(Flawless) || term.text == "true" && spot.after.has(Failure);
        return (!denies_failure && !clause.has_any(&[Repeat, Other])).then_some(Says::False);
    }
    if vouches_for_chore(spot) {
        return None;
    }
    if clause.is_partial() {
        return Some(Says::False);
    }
    let has_unknown_verb = clause.iter().any(|term| term.is(Past) && term.is_foreign());
    let is_mark_on_other = term.is(Yes) && !clause.has(Verb) && marks_something_else(clause);
    let is_vague = has_unknown_verb && term.is_word(&["✓", "successfully"]) || is_mark_on_other;
    Some(if placed && !is_vague { Says::True } else { Says::Unplaced })
}

/// "✓ Open draft" and "Draft spelling: OK" vouch for less than the thing's outcome.
fn marks_something_else(clause: &[Term]) -> bool {
    let is_qualified = |pair: &[Term]| pair[0].is(Thing) && pair[1].is_foreign();
    clause.windows(2).any(is_qualified)
        || clause.iter().any(|term| term.is_any(&[Handle, Mend]) && !term.is_any(&[Outcome, Attempt, Thing]))
}

/// "Added the tests successfully", "I confirmed the amount".
fn vouches_for_chore(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    let is_preliminary = |verb: &Term| {
        verb.is_any(&[Check, Intent]) && term.text == "successfully" && !clause.has_word(&[":"])
    };
    let is_chore = |term: &Term| {
        term.is(Past) && term.is_any(&[Handle, Mend]) && !term.is_any(&[Outcome, Happen])
            || is_preliminary(term)
            || term.is_word(&["saved", "found"])
    };
    let is_act =
        term.text == "confirmed" && (before.has(Speaker) || !after.is_empty() && !spot.follows_copula());
    is_act
        || term.is(Yes) && clause.has_any(&[Intent, Modal])
        || clause.spots().any(|spot| is_chore(spot.term) && !spot.is_attribute())
}

pub(super) fn bad_outcome(spot: Spot, focus: Focus) -> Option<Says> {
    let Spot { clause, term, .. } = spot;
    let applies = match subject::of(spot) {
        Subject::Named => true,
        Subject::Implied => term.is(Opposite) || clause.has_count() || focus.is_near(),
        Subject::Foreign => term.is(Opposite) && clause.has(Still),
    };
    let is_reason =
        clause.opens_with(Because) && !term.is(Opposite) && !term.is_fail() && !clause.names_topic();
    if !applies || is_reason || is_background(spot) {
        return None;
    }
    if spot.is_negated() {
        return proves_by_absence(spot).then_some(Says::True);
    }
    Some(if term.is(Mishap) { Says::Setback } else { Says::False })
}

/// "Nothing fails" and "no longer a draft" assert; "no timeout" and "error: null" do not.
fn proves_by_absence(spot: Spot) -> bool {
    let Spot { clause, term, .. } = spot;
    if term.is(Opposite) {
        return clause.has_any(&[Later, Still]);
    }
    let is_breakage = term.is_word(&["break", "broke", "broken"]) && clause.names_topic();
    (term.is_fail() || is_breakage) && !clause.has_word(&["false", "null"])
}

/// Whether a bad word only identifies something, as in "I fixed the failing test".
fn is_background(spot: Spot) -> bool {
    let Spot { clause, term, before, .. } = spot;
    let is_attribute = spot.is_attribute() && !before.has_any(&[Present, Not]) && !before.has_word(&["a"]);
    let is_mended = before.has(Mend) || clause.has(Mend) && !clause.has(Not) && !term.is(Past);
    let is_repeat = before.iter().any(|term| term.is(Repeat) && !term.is(Later));
    let is_other = is_repeat || clause.has(Other) && !term.is(Failure);
    let is_origin = spot.follows(&["from", "left", "of", "used to", "by"])
        || spot.precedes(&["→"])
        || term.is(Opposite) && spot.precedes(&["to"]);
    let is_object = term.is(Opposite) && before.iter().any(|term| term.is(Verb) && term.is(Past));
    let is_left_out = term.text == "skipped" && (clause.has(Number) || before.has_word(&["one"]));
    is_attribute || is_mended || is_other || is_origin || is_object || is_left_out || is_incidental(spot)
}

/// "It passes with the new error handling", "the tests for failed payments pass", or a title
/// such as "Rolling back".
fn is_incidental(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    let is_in_phrase = before.has_any(&[Outcome, Verb]) && before.has(Preposition);
    let is_modifier = is_in_phrase && !term.is(Past) && after.first().is_some_and(Term::is_foreign);
    let is_title = term.is(Gerund) && clause.len() == 1;
    let is_in_subject = before.has(Thing)
        && !spot.follows_any(&[Thing, Auxiliary, Adverb])
        && after.has_any(&[Verb, Outcome]);
    let is_subject_matter = is_in_subject && after.first().is_some_and(Term::is_other_noun);
    (is_modifier || is_title) && !term.is_fail() || is_subject_matter
}
