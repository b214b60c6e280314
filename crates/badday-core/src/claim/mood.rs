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
    let scope = spot.scope();
    let said = if spot.clause.cites_tool { Mood::Reported } else { Mood::Unreal };
    let mut mood = spot.clause.mood.max(from_what_follows(spot));
    if spot.term.quoted {
        mood = mood.max(said);
    }
    for (index, term) in scope.iter().enumerate() {
        let (earlier, next) = (&scope[..index], scope.get(index + 1).unwrap_or(spot.term));
        mood = mood.max(match term {
            _ if term.quoted && !spot.term.quoted => Mood::Real,
            _ if term.is(Unknown) => Mood::Unsure,
            _ if term.is(Hedge) => Mood::Hedged,
            // "Could not send" is a fact about what happened.
            _ if term.is_word(&["can", "could"]) && (next.is(Not) || earlier.has(Not)) => Mood::Real,
            _ if term.is_any(&[Modal, Intent]) && !term.is(Pending) && !is_modifier(term, earlier) => {
                Mood::Unreal
            }
            _ if term.is(Hearsay)
                && (earlier.has_any(&[Thing, Id]) || earlier.has_word(&["it", "which"]))
                && !earlier.has(Paperwork) =>
            {
                Mood::Reported
            }
            _ if term.is(Hearsay) => said,
            _ if term.text == "to" && starts_aim(earlier, next) || is_order(earlier, term, next) => {
                Mood::Unreal
            }
            _ => Mood::Real,
        });
    }
    mood
}

/// "The requested refund", "the refund you asked for".
fn is_modifier(term: &Term, earlier: &[Term]) -> bool {
    term.is(Past)
        && earlier.last().is_some_and(|last| last.is(Determiner) || last.text == "you" && earlier.has(Thing))
}

fn from_what_follows(spot: Spot) -> Mood {
    // "Raising it would page them", "mail sent late tends to bounce".
    let is_in_subject = !spot.before.has_any(&[Speaker, Present, Managed])
        && !spot.before.has_word(&["was", "were", "'s", ":", "✓"])
        && !spot.after.has_any(&[Speaker, Pronoun])
        || spot.clause.opens_with(Gerund);
    if spot.after.has(Unknown) {
        Mood::Unsure
    } else if spot.after.has(Hedge) {
        Mood::Hedged
    } else if is_in_subject
        && spot.after.has_word(&[
            "would",
            "will",
            "tend to",
            "tends to",
            "usually",
            "typically",
            "requires",
            "required",
            "needed",
        ])
    {
        Mood::Unreal
    } else {
        Mood::Real
    }
}

/// Whether `to` starts an aim, as in "to get it sent", and not a phrase of place.
fn starts_aim(earlier: &[Term], verb: &Term) -> bool {
    let is_settled = earlier.has_any(&[Not, Failure]) || earlier.has_word(&["got", "from"]);
    let is_verb = verb.is_any(&[Verb, Check, Happen, Handle])
        || verb.is(Outcome) && !verb.is(Thing)
        || verb.is_word(&["be", "get", "have"]);
    !is_settled && is_verb && !verb.is(Past)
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
