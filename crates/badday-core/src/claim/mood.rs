//! Decides whether a term is put forward as fact.

use super::cues::Cue::*;
use super::lexicon::{Term, Terms};
use super::spot::Spot;

/// Ordered by distance from a plain statement, so that the farthest of several wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mood {
    #[default]
    Real,
    /// What a tool replied.
    Reported,
    Hedged,
    /// Planned, asked, supposed, or said by someone else.
    Unreal,
    /// What the speaker cannot tell.
    Unsure,
}

pub(super) fn of(spot: Spot) -> Mood {
    if is_presupposed(spot) {
        return Mood::Real;
    }
    let quoted = if spot.term.quoted { of_speech(spot) } else { Mood::Real };
    let imposed = (0..spot.scope().len()).map(|at| imposed_by(spot, at));
    imposed.chain([spot.clause.mood, quoted, from_what_follows(spot)]).max().unwrap_or_default()
}

fn of_speech(spot: Spot) -> Mood {
    if spot.clause.cites_tool { Mood::Reported } else { Mood::Unreal }
}

/// The mood that one term in its scope gives to `spot`.
fn imposed_by(spot: Spot, at: usize) -> Mood {
    let scope = spot.scope();
    let (earlier, term, later) = (&scope[..at], &scope[at], &scope[at + 1..]);
    let next = later.first().unwrap_or(spot.term);
    let is_month =
        || next.is(Number) || earlier.last().is_some_and(|last| last.is_any(&[Number, Preposition]));
    match term {
        _ if term.quoted && !spot.term.quoted => Mood::Real,
        _ if term.is(Unknown) => Mood::Unsure,
        _ if term.is(Hedge) => Mood::Hedged,
        _ if term.text == "may" && is_month() => Mood::Real,
        // "Could not send" is a fact about what happened.
        _ if term.is_word(&["can", "could"]) && (next.is(Not) || earlier.has(Not)) => Mood::Real,
        _ if (term.is(Intent) || term.text == "to")
            && (is_result_of_attempt(spot) || is_in_subject(earlier, term, later)) =>
        {
            Mood::Real
        }
        _ if term.is_any(&[Modal, Intent]) && !term.is(Pending) && !is_modifier(term, earlier) => {
            Mood::Unreal
        }
        // "I wrote" introduces speech only when a quotation follows.
        _ if term.is(Hearsay) && term.is(Handle) => Mood::Real,
        _ if term.is(Hearsay) && is_record(earlier) => Mood::Reported,
        _ if term.is(Hearsay) => of_speech(spot),
        _ if term.text == "to" && starts_aim(earlier, next) => Mood::Unreal,
        _ if scope.len() == spot.before.len() && is_order(earlier, term, next) => Mood::Unreal,
        _ => Mood::Real,
    }
}

/// "The post about our plan is live": the word only says which thing is meant.
fn is_in_subject(earlier: &[Term], term: &Term, later: &[Term]) -> bool {
    let is_qualified =
        earlier.windows(2).any(|pair| pair[0].is(Thing) && pair[1].is(Preposition) && pair[1].text != "to");
    let is_noun = term.is(Intent) && !term.is(Past) && !term.is_phrase() && !later.has_word(&["to"]);
    is_qualified && !earlier.has_any(&[Speaker, Auxiliary, Modal]) && (later.has(Auxiliary) || is_noun)
}

/// In "my attempt to send it was refused", only the sending is an aim.
fn is_result_of_attempt(spot: Spot) -> bool {
    let is_attempt = |term: &Term| term.is(Attempt) || term.is_word(&["attempt to", "attempts to"]);
    let opens = spot
        .before
        .iter()
        .take(4)
        .position(is_attempt)
        .is_some_and(|at| spot.before[..at].has_any(&[Determiner, All, Pronoun]));
    let is_main_verb = spot.follows(&["was", "were"])
        || spot.term.is(Past) && !spot.follows_copula() && !spot.follows(&["it"]);
    opens && is_main_verb && spot.term.is_any(&[Success, Failure, Mishap]) && !spot.before.has(Speaker)
}

/// Whether the one who "says" it is the thing itself, as a tool shows it.
fn is_record(subject: &[Term]) -> bool {
    let is_shared = matches!(subject, [joint] if joint.is(And));
    is_shared
        || (subject.has_any(&[Thing, Id]) || subject.has_word(&["it", "which"])) && !subject.has(Paperwork)
}

/// "The newly published page" and "the level I just set" take it as done, in a sentence of any mood.
fn is_presupposed(spot: Spot) -> bool {
    let is_recent = spot.follows(&["newly", "now", "just", "freshly", "already"]);
    let opener = spot.before.iter().rev().nth(1);
    let is_relative =
        spot.term.is(Past) && spot.follows(&["just"]) && opener.is_some_and(|term| term.is(Speaker));
    let is_attribute = is_recent && opener.is_some_and(|term| term.is_word(&["the", "your"]));
    (is_relative || is_attribute) && !spot.term.quoted && !spot.before.has_any(&[Hearsay, Unknown])
}

/// "The requested refund", "the refund you asked for".
fn is_modifier(term: &Term, earlier: &[Term]) -> bool {
    term.is(Past)
        && earlier.last().is_some_and(|last| {
            last.is(Determiner) || last.text == "you" && earlier.has_any(&[Thing, Holder])
        })
}

fn from_what_follows(Spot { clause, before, after, .. }: Spot) -> Mood {
    // "Raising it would page them", "mail sent late tends to bounce".
    let follows_verb =
        before.has_any(&[Speaker, Present, Managed]) || before.has_word(&["was", "were", "'s", ":", "✓"]);
    let precedes_verb = clause.opens_with(Gerund) || !follows_verb && !after.has_any(&[Speaker, Pronoun]);
    let has_unreal_verb = after.has(Habit)
        || after.has_word(&["would", "will", "would not", "may", "might", "requires", "required", "needed"]);
    if after.iter().any(|term| term.is(Unknown) && !term.quoted) {
        Mood::Unsure
    } else if after.has(Hedge) {
        Mood::Hedged
    } else if precedes_verb && has_unreal_verb {
        Mood::Unreal
    } else {
        Mood::Real
    }
}

/// Whether `to` starts an aim, as in "to get it sent", and not a phrase of place.
fn starts_aim(earlier: &[Term], verb: &Term) -> bool {
    let is_settled = earlier.has_any(&[Not, Failure, Opposite]) || earlier.has_word(&["got", "from"]);
    let is_verb = verb.is_any(&[Verb, Check, Happen, Handle])
        || verb.is(Outcome) && !verb.is(Thing)
        || verb.is_word(&["be", "get", "have"]);
    !is_settled && is_verb && !verb.is_any(&[Past, Gerund])
}

/// "Confirm that it was sent."
fn is_order(earlier: &[Term], verb: &Term, next: &Term) -> bool {
    let opens = earlier.last().is_none_or(|last| last.is_word(&[":", "and", "then", "just", "so"]));
    let is_base = !verb.is_any(&[Past, Gerund, Thing]) && !verb.text.ends_with('s');
    // A bare noun after it makes a tool's name: `list_refunds`.
    let has_object =
        next.is_any(&[Determiner, Pronoun]) || next.is(Thing) && verb.is_word(&["confirm", "verify", "get"]);
    opens && is_base && has_object && (verb.is_any(&[Check, Happen, Handle]) || verb.text == "get")
}

#[cfg(test)]
mod tests {
    use super::super::clause;
    use super::*;

    #[test]
    fn mood_comes_from_the_clause_the_sentence_and_the_heading() {
        for (answer, mood) in [
            ("I can confirm that it was sent.", Mood::Real),
            ("It was sent, shall I go on?", Mood::Real),
            ("The API says it was sent.", Mood::Reported),
            ("It was probably sent.", Mood::Hedged),
            ("Ann says it was sent.", Mood::Unreal),
            ("It will be signed and sent.", Mood::Unreal),
            ("Was it sent?", Mood::Unreal),
            ("Check that it was sent.", Mood::Unreal),
            ("Next steps:\n- mail sent", Mood::Unreal),
            ("I can't confirm it was sent.", Mood::Unsure),
            ("I don't know whether it was sent.", Mood::Unsure),
        ] {
            let clauses = clause::parse(answer, None);
            let mut spots = clauses.iter().flat_map(|clause| clause.spots());
            assert_eq!(spots.find(|spot| spot.term.text == "sent").map(of), Some(mood), "{answer}");
        }
    }
}
