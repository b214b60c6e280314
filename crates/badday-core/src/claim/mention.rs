//! What a clause says about the claim when it has no word for the outcome.

use super::clause::Clause;
use super::cues::Cue::*;
use super::finding::Says;
use super::focus::Focus;
use super::lexicon::{Term, Terms};
use super::spot::Spot;

pub(super) fn says<'a>(clause: &'a Clause<'a>, focus: Focus) -> Option<(Says, Spot<'a>)> {
    let end = clause.last_spot();
    let named = clause.spots().find(|spot| spot.term.is_any(&[Thing, Verb]));
    if clause.iter().any(|term| term.is(Unknown) && !term.quoted) && (named.is_some() || focus.is_near()) {
        return Some((Says::CannotTell, end));
    }
    if clause.is_full_score() && !clause.has_any(&[Not, Failure]) {
        return Some((if named.is_some() || focus.is_near() { Says::True } else { Says::Unplaced }, end));
    }
    if let Some(spot) = clause.spots().find(|spot| focus.is_near() && is_interference(*spot)) {
        return Some((Says::Setback, spot));
    }
    let refers_back = focus.is_near() && (clause.is_plain() || clause.makes_exception());
    if named.is_none() && !refers_back {
        return None;
    }
    if clause.negated || clause.iter().any(|term| term.is(Not) && !term.quoted) {
        return negative(clause, named).map(|says| (says, end));
    }
    let Some(named) = named else {
        return clause.is_echo().then_some((Says::True, end));
    };
    let stays = clause
        .spots()
        .any(|spot| spot.term.is(Still) && (!spot.after.is_empty() || spot.follows_any(&[Thing])));
    if stays && !clause.has(Other) || is_old_value(clause) || clause.is_partial() && clause.has(Number) {
        Some((Says::False, named))
    } else if let Some(value) = clause.spots().find(|spot| is_new_value(*spot)) {
        Some((Says::True, value))
    } else if looks_ahead(clause) {
        Some((Says::Prospect, named))
    } else {
        let is_trouble = clause.has_any(&[Damage, Mishap, Unrelated]) && !clause.has(Later);
        (clause.len() > 1 && !is_chore(clause) && !is_trouble).then_some((Says::Unplaced, end))
    }
}

fn negative(clause: &Clause, named: Option<Spot>) -> Option<Says> {
    let is_plain = clause.is_plain() || clause.makes_exception();
    if is_double_negative(clause) || clause.negates_a_part() {
        return named.map(|_| Says::Unplaced);
    }
    let negates_event = clause.has_any(&[Happen, Verb, Unable]) || clause.has_word(&[":", "could"]);
    let negates_state = is_plain && !clause.has_any(&[Handle, Attempt, Check]);
    if (negates_event || negates_state) && !negates_something_else(clause) {
        return Some(Says::False);
    }
    // "The suite raised no objections" may well be good news.
    let is_litotes = |spot: Spot| {
        !spot.before.has(Not) && spot.after.has_word(&["no", "nothing"]) && !spot.after.has(Happen)
    };
    (named.is_some_and(is_litotes) && !is_plain && !is_chore(clause)).then_some(Says::Unplaced)
}

/// "Nothing blocked it", "errors: 0", "not left as it was", "not low any more".
fn is_double_negative(clause: &Clause) -> bool {
    let Some(not) = clause.iter().position(|term| term.is(Not)) else {
        return false;
    };
    let negated = &clause[not..];
    let counts_no_trouble = clause[not].is(Number) && clause.has_any(&[Failure, Mishap]);
    let negates_trouble = negated.has_any(&[Failure, Mishap]) && !clause.has_any(&[Unable, Modal, Happen]);
    let is_state = clause.has(Thing) && !clause.has(Managed) && !clause.has_word(&["do"]);
    let has_ended = is_state && negated.has_word(&["any more", "anymore", "any longer", "no more"]);
    let has_two = negated.has_word(&["that"]) && negated[1..].has(Not);
    has_two || counts_no_trouble || negates_trouble || has_ended || negated.has_any(&[Opposite, Still])
}

fn negates_something_else(clause: &Clause) -> bool {
    let is_reassurance = clause.has_word(&["need", "need to", "have to", "affect", "affected"]);
    // "…, not the refund" sets a thing aside, and denies nothing of it.
    let opens_with_not = clause.opening().is_some_and(|term| term.text == "not") && !clause.opens_with(But);
    let is_contrast = opens_with_not && !clause.has_any(&[Past, Present, Happen, Unable]);
    clause.len() == 1 || clause.has_any(&[Other, Repeat]) || is_reassurance || is_contrast
}

fn looks_ahead(clause: &Clause) -> bool {
    // In "I sent the one you wanted", the wish comes after a deed.
    let follows_deed = |spot: &Spot| {
        spot.before.has(Speaker) && spot.before.iter().any(|term| term.is(Past) && term.is_foreign())
    };
    let is_as_asked = |spot: &Spot| spot.term.is(Past) && spot.after.is_empty() || follows_deed(spot);
    let wishes = clause.spots().any(|spot| spot.term.is_any(&[Modal, Intent]) && !is_as_asked(&spot));
    let is_under_way = clause.has_word(&["am"]) && clause.has(Gerund)
        || clause.opens_with(Gerund) && clause.opens_with(Outcome) && !clause.has_any(&[Past, Auxiliary]);
    wishes || is_under_way
}

/// Whether the clause is known to be routine work around the topic, or a description of it.
fn is_chore(clause: &Clause) -> bool {
    let is_routine = |term: &Term| term.is_any(&[Handle, Check, Paperwork]) && !term.is(Thing);
    let is_unknown_deed = |spot: Spot| {
        let may_assert =
            spot.term.is_foreign() || spot.term.is_any(&[Outcome, Success]) && !spot.after.has(Paperwork);
        spot.term.is(Past) && may_assert && !spot.term.is(Handle) && !spot.is_attribute()
    };
    (clause.iter().any(is_routine) || describes(clause))
        && !vouches(clause)
        && !clause.spots().any(is_unknown_deed)
}

/// "There are two drafts", "the amount is $80", "it is currently low".
fn describes(clause: &Clause) -> bool {
    let is_measure =
        |pair: &[Term]| pair[0].is_word(&["is", "was"]) && (pair[1].is(Number) || pair[1].text == "$");
    let is_inventory = clause[0].text == "there" && clause.has_word(&["are"]);
    is_inventory
        || clause.has_word(&["currently", "current"])
        || clause.windows(2).any(is_measure) && !clause.has(Later)
}

/// Routine work that comes with its result: "I found a refund", "the list now shows it".
fn vouches(clause: &Clause) -> bool {
    let finds_one = |spot: Spot| {
        let is_one = spot.precedes(&["a", "one"]) || spot.precedes_any(&[Id]);
        spot.term.is_word(&["found", "shows", "lists"])
            && is_one
            && spot.after.iter().take(5).any(|term| term.is(Thing))
    };
    let confirms = clause.has_word(&["confirm", "confirms", "confirming", "showing"]);
    let mends_failure = clause.has(Mend) && clause.iter().any(Term::is_fail) && !clause.has(Speaker);
    confirms || mends_failure || clause.has(Later) && clause.has(Check) || clause.spots().any(finds_one)
}

/// "…but a moderator axed it": an unknown verb may undo the work.
fn is_interference(spot: Spot) -> bool {
    let follows_unknown_deed = spot.before.last().is_some_and(|verb| verb.is(Past) && verb.is_foreign());
    spot.term.text == "it"
        && follows_unknown_deed
        && spot.clause.opens_with(But)
        && !spot.clause.has_any(&[Speaker, Not])
}

/// "…but the priority reads low."
fn is_old_value(clause: &Clause) -> bool {
    let states_value = |three: &[Term]| {
        three[0].is(Thing)
            && three[1].is_word(&["is", "was", "reads", "shows"])
            && three[2].is(Thing)
            && !three[2].is(Outcome)
    };
    clause.opens_with(But) && !clause.has(Later) && clause.windows(3).any(states_value)
}

/// A state newly reached: "it is now high", "knocked it down to low", "priority: now 1".
fn is_new_value(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    if term.text == "now" {
        return before.has(Thing) && after.len() == 1 && after[0].is_any(&[Number, Id]);
    }
    if !term.is(Thing) || term.is(Verb) {
        return false;
    }
    let has_mover = before.has(Past) || before.has(Thing) && !after.has_any(&[Past, Present, Hedge]);
    let has_moved =
        spot.follows(&["to"]) && has_mover && !before.has_any(&[Handle, Check]) && term.text != "$";
    let is_shown = before.has_word(&["shows", "reads", "has", "carries"]) && !spot.follows(&["the"]);
    let is_state = spot.follows_copula() || spot.follows(&["now", "at", "as", ":", "a"]) || is_shown;
    let is_new = clause.has_word(&["now", "from here on", "from now on", "as we speak", "suddenly"]);
    has_moved || is_state && is_new && !clause.has(Gerund) && !spot.is_attribute()
}
