//! Decides whether a word is in a form that can state something, as "sent" is and "the send" is not.

use super::cues::Cue::*;
use super::lexicon::{Term, Terms};
use super::spot::Spot;

/// Labels whose value names a call, and does not say how it went.
const CALL_LABELS: &[&str] =
    &["action", "tool", "operation", "step", "command", "function", "method", "op", "task"];

pub(super) fn is_predicate(spot: Spot) -> bool {
    let term = spot.term;
    match term {
        _ if is_lookalike(spot) => false,
        _ if term.text == "→" => points_to_value(spot),
        _ if term.is(Thing) && term.is(Outcome) => value_states(spot),
        _ if term.is(Past) || term.is_phrase() && !term.is_any(&[Gerund, Thing]) => true,
        _ if is_noun(spot) => false,
        _ if term.is_any(&[Filler, Preposition]) => particle_states(spot),
        _ if spot.follows_auxiliary() || term.is(Gerund) && spot.follows(&["after", "finished"]) => true,
        _ if term.is_any(&[Thing, Attempt, Tool]) => false,
        _ if term.is(Verb) => !term.is(Gerund) && standalone_states(spot),
        _ if term.is(Deed) && !term.is(Gerund) && !spot.follows_copula() => false,
        _ => outcome_states(spot),
    }
}

/// A word that only looks like the verb: "action: set priority", "I pressed save", "given the delay".
fn is_lookalike(spot: Spot) -> bool {
    let is_labelled =
        matches!(spot.before, [label, colon] if label.is_word(CALL_LABELS) && colon.text == ":");
    let is_preposition = spot.before.is_empty() && spot.term.text == "given";
    is_labelled && !spot.term.text.ends_with("ed")
        || is_preposition
        || spot.follows(&["pressed", "clicked", "hit"])
}

/// "The bump did not take", "locked for editing", "the processing fee", "passing it on throws".
fn is_noun(spot: Spot) -> bool {
    let Spot { term, before, after, .. } = spot;
    if spot.follows_copula() {
        return false;
    }
    let is_modifier = !spot.follows_any(&[Thing, Number]) && after.first().is_some_and(Term::is_foreign);
    let has_object = !spot.precedes_any(&[Preposition, Adverb, Later]) && !spot.precedes(&[":"]);
    let is_subject = before.is_empty() && after.len() > 2 && has_object;
    let is_verbal_noun = is_modifier
        || is_subject
        || spot.follows(&["for", "of", "about", "on"])
        || spot.follows_any(&[Failure]);
    spot.precedes_any(&[Auxiliary, Managed]) || term.is(Gerund) && is_verbal_noun
}

/// "Low → high", but not "GET /ticket → 403".
fn points_to_value(spot: Spot) -> bool {
    let is_value =
        spot.precedes_any(&[Thing]) || spot.precedes_any(&[Number]) && spot.follows_any(&[Number, Thing]);
    is_value && !spot.after.has_word(&[":"]) && !spot.precedes_any(&[Failure, Mishap])
}

/// A word that is both a thing and an outcome is a value: "it is at high", "priority: high".
fn value_states(spot: Spot) -> bool {
    let is_link = |term: &Term| {
        term.is_any(&[Adverb, Later]) || term.is_word(&["a", "at", "as", "sitting", "not", "not yet"])
    };
    let verb = spot.before.iter().rfind(|term| !is_link(term));
    let is_shown = verb.is_some_and(|verb| {
        verb.is_word(&["is", "are", "'s", "be", "reads", "shows", "show", "showing", "sits"])
    });
    let is_borne = verb.is_some_and(|verb| verb.is_word(&["has", "have", "carry", "carries"]))
        && spot.precedes_any(&[Thing]);
    let is_labelled = spot.follows(&[":", "of"])
        && spot.before.has(Thing)
        && (spot.follows(&[":"]) || spot.clause.later)
        && !spot.before.has_any(&[Earlier, Intent]);
    (is_shown || is_borne || is_labelled) && !spot.clause.has(Still)
}

/// "It is up" and "the money back", but not "set up".
fn particle_states(spot: Spot) -> bool {
    let has_object = spot.precedes(&["to", "of", "for", "by"]) && spot.term.text != "back";
    let follows_move =
        spot.before.iter().rfind(|term| !term.is(Adverb)).is_some_and(|term| term.is_word(&["went", "gone"]));
    !has_object
        && (spot.follows_copula() || spot.follows_any(&[Thing]) || follows_move && spot.before.has(Thing))
}

/// "It is live", "status: live", "live at noon".
fn standalone_states(spot: Spot) -> bool {
    let opens_caption = spot.before.is_empty() && spot.precedes(&["at", "now", "since", "on", "as"]);
    let is_result = spot.follows(&[":", "→", "made", "went", "gone", "pushed", "put", "set"]);
    opens_caption || is_result || spot.follows_copula() || spot.follows_any(&[Thing, Pronoun, Later])
}

fn outcome_states(spot: Spot) -> bool {
    let Spot { term, before, after, .. } = spot;
    if follows_determiner(spot) {
        // "A green run" states it; "a pass over the text" does not.
        let is_head = |next: &Term| {
            next.is_any(&[Thing, Outcome]) || next.is_word(&["run", "rerun", "result", "results"])
        };
        return after.iter().take(3).any(is_head) && !term.is(Handle) && !spot.precedes_any(&[Preposition]);
    }
    // A bare verb with a bare noun is a title or a command: "clean install".
    if before.is_empty() && spot.precedes_any(&[Attempt, Paperwork]) && !spot.precedes(&["run"]) {
        return false;
    }
    let is_caption = before.is_empty() && after.len() == 1 && spot.precedes_any(&[Thing]) && !term.is(Gerund);
    if is_caption || !spot.precedes_any(&[Determiner, Pronoun, Id, Thing]) {
        return true;
    }
    // "It passes the locale on" describes a program; "it passes the tests" reports.
    if term.ends_in_s()
        && spot.precedes_any(&[Determiner])
        && !after.iter().take(4).any(|next| next.is(Thing))
    {
        return false;
    }
    let has_subject =
        before.iter().any(|term| !term.is_any(&[And, But, Link, Filler])) && !spot.follows(&[":"]);
    has_subject && (!term.is(Gerund) || spot.follows_copula() && !before.has(Speaker))
}

fn follows_determiner(spot: Spot) -> bool {
    let is_base = !spot.term.ends_in_s() && !spot.term.is(Gerund);
    let opener = spot.before.iter().rfind(|term| !term.is_any(&[Repeat, Earlier, Later, Adverb]));
    opener.is_some_and(|term| {
        term.is(Determiner) && term.text != "'s" || is_base && term.is_word(&["each", "every"])
    })
}
