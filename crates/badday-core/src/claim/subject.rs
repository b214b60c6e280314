//! Finds what a word for an outcome is said of.

use super::cues::Cue::*;
use super::lexicon::{Term, Terms};
use super::spot::Spot;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// One of the claim's things.
    Named,
    /// A pronoun, an id, a call or nothing at all.
    Implied,
    Foreign,
}

pub(super) fn of(spot: Spot) -> Subject {
    let Spot { clause, term, before, after } = spot;
    let object = after.iter().find(|term| !term.is_any(&[Determiner, Filler, Thing]) && term.text != "one");
    let is_outcome = term.is(Outcome);
    let acts_on_paperwork =
        is_outcome && term.is(Past) && object.is_some_and(|term| term.is(Paperwork) && !term.is(Id));
    if acts_on_paperwork
        || hands_over(spot)
        || is_about_means(spot)
        || clause.is_aside && !term.is_any(&[Verb, Reversal])
    {
        return Subject::Foreign;
    }
    let is_thing = term.is(Thing) && (!is_outcome || !before.iter().any(is_foreign_noun));
    if term.is(Verb) || is_thing || is_said_of_thing(spot) {
        return Subject::Named;
    }
    if spot.follows_any(&[Number]) && is_outcome && !term.is(Deed) {
        return Subject::Implied;
    }
    // To send a request is only to try.
    let is_try = is_outcome
        && term.is(Past)
        && before.has_word(&["request", "call"])
        && !term.is_phrase()
        && !clause.later;
    let is_transitive = !term.is_any(&[Failure, Mishap, Pending, Yes])
        && (term.is(Past) || !before.is_empty())
        && !spot.follows_copula();
    let has_foreign_object =
        is_transitive && object.is_some_and(|term| is_foreign_noun(term) || term.is(Holder));
    if is_try || has_foreign_object || has_foreign_subject(spot) {
        Subject::Foreign
    } else {
        Subject::Implied
    }
}

/// "The lookup succeeded", "the edit was applied" and "a link in the article is broken" tell of the
/// means or the trimmings, and not of the end.
fn is_about_means(Spot { term, before, .. }: Spot) -> bool {
    let is_predicate_part = |term: &Term| term.is_any(&[Auxiliary, Filler, Success]);
    let head =
        before.iter().rfind(|term| !is_predicate_part(term)).filter(|_| !before.has_any(&[Thing, Verb]));
    let is_edit =
        |noun: &Term| noun.is_word(&["edit", "change", "update", "write", "fix"]) && !noun.is(Outcome);
    let is_good = term.is(Success) || term.is(Outcome) && term.is(Filler);
    let is_trimming = |pair: &[Term]| {
        pair[0].is(Paperwork) && !pair[0].is_any(&[Attempt, Thing]) && pair[1].is_word(&["in", "on"])
    };
    is_good && head.is_some_and(|noun| noun.is(Tool) || is_edit(noun))
        || term.is(Failure) && before.windows(2).any(is_trimming)
}

/// "The check passed a string to it", "I created a task", "the customer paid $60".
fn hands_over(spot: Spot) -> bool {
    let is_active = spot.term.is(Outcome) && !spot.follows_copula() && !spot.before.has(Speaker);
    let is_users_act = spot.term.is(Deed)
        && !spot.term.is_phrase()
        && (spot.follows_any(&[Holder]) || spot.follows(&["you"]))
        && spot.precedes_any(&[Thing]);
    let has_other_object = spot.precedes(&["a", "an"])
        && !spot.after.has_any(&[Thing, Verb])
        && !spot.after.has_word(&["one", "new one"]);
    is_active && is_users_act || has_other_object && (is_active || spot.term.is(Deed))
}

/// What follows the word and completes it. In "the order was created for $60", the amount does not.
fn complement<'a>(spot: Spot<'a>) -> &'a [Term] {
    let has_subject = spot.follows_copula() && spot.before.iter().any(Term::is_other_noun);
    let has_object =
        spot.after.iter().find(|term| !term.is_any(&[Determiner, Filler])).is_some_and(Term::is_other_noun);
    let is_complete = spot.term.is(Past) && (has_subject || has_object && spot.term.is(Deed));
    let ends = |next: &Term| {
        next.is(Aside)
            || next.quoted && !spot.term.quoted
            || is_complete && next.is_word(&["for", "on", "in"])
    };
    spot.after.split(ends).next().unwrap_or_default()
}

/// Whether a thing heads a phrase in `terms`, and does not only qualify a noun that `takes_over`.
fn names_thing(terms: &[Term], takes_over: impl Fn(&Term) -> bool) -> bool {
    let is_head = |at: usize| terms.get(at + 1).is_none_or(|next| next.is(Thing) || !takes_over(next));
    (0..terms.len()).any(|at| terms[at].is_any(&[Thing, Verb]) && is_head(at))
}

fn is_said_of_thing(spot: Spot) -> bool {
    let term = spot.term;
    let is_outcome = term.is(Outcome);
    let is_act = term.is(Deed) || is_outcome && term.is(Past);
    let is_passive = is_outcome && spot.follows_copula();
    // "The test files pass" and "the refund request failed" are about the thing. "The refund request
    // was sent" and "the refund tool returned null" are not.
    let is_own_verb = is_outcome && !term.is(Deed) && spot.after.is_empty() && !is_passive;
    let in_subject = |next: &Term| {
        is_act && next.is(Tool) || next.is(Paperwork) && !is_own_verb && (is_passive || !next.is(Attempt))
    };
    let in_object = |next: &Term| next.is(Paperwork) && (is_outcome || !next.is(Attempt));
    names_thing(spot.before, in_subject) || names_thing(complement(spot), in_object)
}

fn has_foreign_subject(spot: Spot) -> bool {
    let Spot { term, before, .. } = spot;
    // In "I checked that it passed", the subject comes after the verb. In "the check is fine", there is none.
    let starts_afresh = |at: &usize| {
        let is_verb = before[*at].is_any(&[Check, Hearsay, Affirm])
            && !before.get(at + 1).is_some_and(|next| next.is(Auxiliary));
        is_verb || before[*at].text == "status" && spot.clause.is_speakers
    };
    let start = (0..before.len()).rfind(starts_afresh).map_or(0, |at| at + 1);
    let mut subject = &before[start..];
    if term.is_any(&[Failure, Mishap]) {
        // In "it ended with a disk error", the disk is no subject.
        subject = subject.split(|term| term.is(Past) && !term.is(Handle)).next().unwrap_or(subject);
    }
    // Whatever the user's thing is called, it is the one that the task was about.
    let is_the_users =
        term.is(Outcome) && !term.is(Past) && subject.has_word(&["your"]) && spot.follows_copula();
    // "The ticket was updated" need not be about its priority.
    let is_holder_acted_on = subject.has(Holder) && term.is(Past) && !term.is_any(&[Opposite, Failure]);
    !is_the_users && (subject.iter().any(is_foreign_noun) || is_holder_acted_on)
}

fn is_foreign_noun(term: &Term) -> bool {
    !term.quoted && !term.is(Past) && term.names_other()
}
