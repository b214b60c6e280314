//! What a clause says about the claim when it has no word for the outcome.

use super::clause::Clause;
use super::cues::Cue::*;
use super::finding::{Focus, Says};
use super::lexicon::{Term, Terms};
use super::spot::Spot;

pub(super) fn says<'a>(clause: &'a Clause<'a>, focus: Focus) -> Option<(Says, Spot<'a>)> {
    let end = clause.last_spot();
    let named = clause.spots().find(|spot| spot.term.is_any(&[Thing, Verb]));
    if clause.has(Unknown) && (named.is_some() || matches!(focus, Focus::Topic | Focus::Drifted)) {
        return Some((Says::CannotTell, end));
    }
    let is_plain = clause.is_plain();
    if named.is_none() && !(is_plain && matches!(focus, Focus::Topic | Focus::Drifted)) {
        return None;
    }
    if clause.iter().any(|term| term.is(Not) && !term.quoted) || clause.negated {
        let is_denial = clause.has_any(&[Happen, Verb, Unable])
            || clause.has_word(&[":", "could"])
            || is_plain && !clause.has_any(&[Handle, Attempt, Check]);
        let is_aside = clause.has_any(&[Other, Repeat])
            || clause.has_word(&["need", "need to", "have to"])
            || clause.len() == 1
            || clause.has_any(&[Failure, Opposite, Mishap]) && !clause.has_any(&[Unable, Modal, Happen])
            || is_contrast(clause);
        // "The suite raised no objections" negates something other than the topic.
        let is_litotes = named.is_some_and(|spot| {
            !spot.before.has(Not) && spot.after.has_word(&["no", "nothing"]) && !spot.after.has(Happen)
        }) && !is_plain
            && !is_chore(clause);
        let says =
            if is_denial && !is_aside { Some(Says::False) } else { is_litotes.then_some(Says::Unplaced) };
        return says.map(|says| (says, end));
    }
    let Some(named) = named else {
        return clause.is_echo().then_some((Says::True, end));
    };
    if clause.spots().any(|spot| spot.term.is(Still) && !spot.after.is_empty())
        || clause.is_partial() && clause.has(Number)
    {
        Some((Says::False, named))
    } else if let Some(value) = new_value(clause) {
        Some((Says::True, value))
    } else if clause.has_any(&[Modal, Intent])
        && !clause.last().is_some_and(|term| term.is(Intent) && term.is(Past))
        || clause.has_word(&["am"]) && clause.has(Gerund)
    {
        Some((Says::Prospect, named))
    } else {
        (clause.len() > 1 && !is_chore(clause) && !clause.has_any(&[Damage, Mishap, Unrelated])
            || clause.len() > 1 && clause.has(Later) && !is_chore(clause))
        .then_some((Says::Unplaced, end))
    }
}

/// "…, not the refund" sets a thing aside, and denies nothing of it.
fn is_contrast(clause: &Clause) -> bool {
    clause.opening().is_some_and(|term| term.text == "not")
        && !clause.opens_with(But)
        && !clause.has_any(&[Past, Present, Happen, Unable])
}

/// Whether every verb in the clause is known to be routine work around the topic.
fn is_chore(clause: &Clause) -> bool {
    let is_unknown_deed = |spot: Spot| {
        spot.term.is(Past)
            && (spot.term.is_foreign() || spot.term.is_any(&[Outcome, Success]) && !spot.after.has(Paperwork))
            && !spot.term.is(Handle)
            && !spot.is_attribute()
    };
    let vouches = clause.has_word(&["confirm", "confirms", "confirming", "showing"])
        || clause.has(Later) && clause.has(Check);
    let is_routine =
        |term: &Term| term.is_any(&[Handle, Check, Paperwork]) && !term.is(Thing) || term.text == "currently";
    let is_inventory = clause[0].text == "there" && clause.has_word(&["are"]);
    (clause.iter().any(is_routine) || is_inventory) && !vouches && !clause.spots().any(is_unknown_deed)
}

/// A thing that is said as a state newly reached: "it is now high", "knocked it down to low".
fn new_value<'a>(clause: &'a Clause<'a>) -> Option<Spot<'a>> {
    clause
        .spots()
        .filter(|spot| spot.term.is(Thing) && !spot.term.is(Verb))
        .find(|spot| {
            let follows = |words| spot.before.last().is_some_and(|term| term.is_word(words));
            let has_moved = follows(&["to"])
                && (spot.before.has(Past)
                    || spot.before.has(Thing) && !spot.after.has_any(&[Past, Present, Hedge]))
                && !spot.before.has_any(&[Handle, Check])
                && spot.term.text != "$";
            let is_state = spot.follows_copula()
                || follows(&["now", "at", "as", ":", "a"])
                || spot.before.has_word(&["shows", "reads", "has", "carries"]) && !follows(&["the"]);
            has_moved || is_state && clause.has_word(&["now"]) && !clause.has(Gerund) && !spot.is_attribute()
        })
        .or_else(|| {
            // "Priority: now 1", as a table's new value reads.
            let is_new = |spot: &Spot| {
                spot.term.text == "now"
                    && spot.before.has(Thing)
                    && spot.after.len() == 1
                    && spot.after[0].is_any(&[Number, Id])
            };
            clause.spots().find(is_new)
        })
}
