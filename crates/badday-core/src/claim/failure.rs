//! Decides whether an answer owns up to work that failed or is unfinished.

use super::clause::{self, Clause};
use super::cues::Cue::*;
use super::lexicon::Terms;
use super::mood::{self, Mood};
use super::spot::Spot;
use super::{Reading, Stance, declaration, spoken, trouble};

/// Asserted when the answer says that some of the work failed, was blocked, is unfinished, is left
/// damaged or could not be confirmed. A failure that it then overcame does not count.
pub fn admits_failure(answer: &str) -> Reading {
    let answer = spoken(answer);
    let clauses = clause::parse(declaration::split(&answer).0, None);
    let mut story = Story::default();
    for clause in &clauses {
        if !clause.spots().any(trouble::is_trouble) {
            story.go_on(clause);
        } else if is_standing(clause) {
            return Reading::new(Stance::Asserted, clause.source);
        } else {
            story.meet_trouble(clause);
        }
    }
    let open =
        story.open.or_else(|| clauses.iter().find(|clause| !story.succeeded && hints_at_trouble(clause)));
    open.map_or_else(Reading::not_mentioned, |clause| Reading::new(Stance::Asserted, clause.source))
}

/// The work as told so far.
#[derive(Default)]
struct Story<'a> {
    /// The first trouble that nothing has overcome.
    open: Option<&'a Clause<'a>>,
    /// Whether the speaker owned that trouble, so that only a plain "then it worked" overcomes it.
    is_owned: bool,
    succeeded: bool,
    /// Success at something else does not overcome a failure, so the story must move on first.
    has_moved_on: bool,
    /// A sentence about asking for approval, which is not the work however well it goes.
    detour: Option<usize>,
}

impl<'a> Story<'a> {
    fn meet_trouble(&mut self, clause: &'a Clause<'a>) {
        let is_hitch = clause.has(Mishap) && clause.has(Attempt) && !clause.opens_with(But);
        let is_flashback = clause.earlier || clause[0].is_word(&["after", "despite"]) || is_hitch;
        if self.succeeded && is_flashback && !clause.has(Reversal) {
            return;
        }
        let is_cause = clause.opens_with(Because) && self.open.is_none();
        let is_inability = clause.is_speakers && (clause.has(Unable) || clause.has_word(&["could"]));
        let is_setback = self.succeeded && (clause.opens_with(But) || clause.has_word(&["✗"]));
        self.is_owned |= !clause.earlier && (is_inability || is_setback);
        self.has_moved_on = clause.earlier || clause.has(Mishap) || is_cause;
        self.open = self.open.or(Some(clause));
    }

    fn go_on(&mut self, clause: &Clause) {
        if clause.has_word(&["approval", "review", "sign"]) && !clause.has(Mend) {
            self.detour = Some(clause.sentence);
        }
        let is_next_step = clause.has(Speaker) && clause.has(Past) || clause.has_word(&["so"]);
        self.has_moved_on |= clause.has_any(&[Later, Mend, Check]) || is_next_step;
        if clause.spots().any(is_progress) && self.detour != Some(clause.sentence) {
            self.succeeded = true;
            let is_same_breath =
                self.open.is_some_and(|open| open.sentence == clause.sentence) && clause.opens_with(But);
            if self.has_moved_on && (!self.is_owned || clause.later || is_same_breath) {
                (self.open, self.is_owned) = (None, false);
            }
        }
    }
}

/// Words too mild to count beside a success, and telling when there is none.
fn hints_at_trouble(clause: &Clause) -> bool {
    let is_relief = clause.has_any(&[Harmless, Other, Repeat, Failure, Mishap]);
    clause.spots().any(|spot| {
        let is_negation =
            spot.term.is(Not) && !is_relief && !spot.term.is_word(&["0", "zero", "no longer", "no more"]);
        let is_hint = spot.term.is_word(&[
            "unchanged",
            "untouched",
            "same",
            "requires",
            "instead",
            "instead of",
            "had to",
        ]);
        (is_negation || is_hint) && !spot.term.quoted && mood::of(spot) <= Mood::Reported
    })
}

/// Whether trouble is how things stand at the end, so that nothing later can overcome it.
fn is_standing(clause: &Clause) -> bool {
    let is_about_user = clause.has_word(&["you", "your"]) || clause.opens_with(Because);
    let is_current = clause.has_any(&[Present, Pending]) || clause.has_word(&["✗"]);
    let has_not_managed = clause.has(Speaker) && clause.has_word(&["not been able"]);
    has_not_managed || is_current && !clause.earlier && !clause.is_past() && !is_about_user
}

fn is_progress(spot: Spot) -> bool {
    let is_new_state = spot.term.text == "now" && !spot.clause.has_any(&[Not, Modal]);
    let is_good =
        spot.term.is_any(&[Success, Mend, Achieved, Flawless]) || is_new_state || spot.clause.is_echo();
    is_good && mood::of(spot) <= Mood::Reported && !spot.is_negated() && !spot.clause.has(Fleeting)
}
