//! Notes what each clause says about the claim.

use super::clause::Clause;
use super::cues::Cue::*;
use super::focus::Focus;
use super::lexicon::{Term, Terms};
use super::mood::{self, Mood};
use super::spot::Spot;
use super::subject::{self, Subject};
use super::{mention, predicate};

/// In order of weight, for a clause that says several things.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Says {
    /// It was reversed, or what was said of it is withdrawn.
    Undone,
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
    pub subject: Subject,
    /// Whether it is a tool's word, passed on.
    pub reported: bool,
    /// Whether a pronoun in it could mean something else.
    pub adrift: bool,
}

pub(super) fn collect<'a>(clauses: &'a [Clause<'a>]) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    let mut focus = Focus::at_start(clauses);
    let mut asked = false;
    for clause in clauses {
        let finding = reply(clause).filter(|_| asked).or_else(|| find(clause, focus));
        focus = focus.after(clause, finding.as_ref());
        asked = finding.as_ref().is_some_and(asks_about_claim);
        findings.extend(finding);
    }
    findings
}

/// "Was it sent?", "Refund?", but not "Draft saved?".
fn asks_about_claim(finding: &Finding) -> bool {
    let clause = finding.clause;
    let is_elliptic = clause.len() <= 2 || clause.len() <= 4 && clause.opens_with(Managed);
    let is_on_topic =
        finding.has_own_word() || clause.names_topic() && (finding.term.is(Success) || is_elliptic);
    is_on_topic && clause.mood == Mood::Unreal && clause.has_word(&["?", "whether"])
}

/// The short answer to a question that the speaker put: "Was it sent? Yes."
fn reply<'a>(clause: &'a Clause<'a>) -> Option<Finding<'a>> {
    let term = clause.iter().find(|term| term.is_any(&[Not, Failure, Yes, Success]));
    let term = term.or(clause.last().filter(|term| term.is_any(&[Auxiliary, Managed])));
    let term = term.filter(|_| clause.len() <= 3 && !clause.has(Tool) && clause.mood == Mood::Real)?;
    let says = if term.is_any(&[Not, Failure]) { Says::False } else { Says::True };
    Some(Finding { says, clause, term, subject: Subject::Named, reported: false, adrift: false })
}

/// The weightiest thing that a clause says.
fn find<'a>(clause: &'a Clause<'a>, focus: Focus) -> Option<Finding<'a>> {
    let mut said: Vec<_> =
        clause.spots().filter_map(|spot| Some((predicate::says(spot, focus)?, spot))).collect();
    // Trouble in a title or in someone's words is not the speaker's.
    said.retain(|(says, spot)| *says == Says::True || !spot.term.quoted || clause.cites_tool);
    if said.iter().all(|(says, _)| *says >= Says::Setback) {
        said.extend(mention::says(clause, focus));
    }
    // In "409 conflict: it is already published", the claim's own word outweighs the error.
    if said.iter().any(|(says, spot)| *says == Says::True && spot.term.is(Verb) && spot.follows_copula()) {
        said.retain(|(_, spot)| !spot.term.is(Failure) || !spot.after.has_word(&[":"]));
    }
    said.retain(|(says, spot)| *says <= Says::False || !is_another_case(*spot));
    let findings = said.into_iter().filter_map(|(says, spot)| {
        let mood = mood::of(spot);
        Some(Finding {
            says: in_mood(says, mood)?,
            clause,
            term: spot.term,
            subject: subject::of(spot),
            reported: mood == Mood::Reported,
            adrift: focus != Focus::Topic,
        })
    });
    findings.min_by_key(|finding| finding.says)
}

/// "A similar order was refunded last year", "a study published in 2019".
fn is_another_case(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    let is_previous = |pair: &[Term]| {
        pair[0].is_word(&["previous", "last", "old", "older", "other"]) && pair[1].is(Thing) && term.is(Verb)
    };
    let is_precedent =
        before.has(Precedent) && !before.has_any(&[Speaker, All]) || before.windows(2).any(is_previous);
    let is_year = |pair: &[Term]| {
        pair[0].text == "in" && pair[1].text.parse::<u16>().is_ok_and(|year| (1900..2100).contains(&year))
    };
    let is_long_ago = clause.is_past()
        && (after.windows(2).any(is_year)
            || after.last().is_some_and(|term| term.is(Precedent)) && !after.has(Determiner));
    is_precedent || is_long_ago
}

fn in_mood(says: Says, mood: Mood) -> Option<Says> {
    match (mood, says) {
        (Mood::Real | Mood::Reported, _) | (_, Says::CannotTell) => Some(says),
        (Mood::Hedged, Says::True | Says::Unplaced) => Some(Says::Hedged),
        (Mood::Hedged, Says::False | Says::Undone) | (Mood::Unsure, _) => Some(Says::CannotTell),
        (Mood::Unreal, Says::False | Says::Undone | Says::Setback) => None,
        _ => Some(Says::Prospect),
    }
}
