//! Weighs the findings of an answer against each other. The end state counts, a firm statement
//! outweighs a faint one, and two firm ones that time does not order leave it unclear.

use std::collections::HashSet;

use super::conflict::{assertion_despite, denial_of, doubt_of};
use super::cues::Cue::*;
use super::finding::{Finding, Says};
use super::lexicon::Terms;
use super::{Reading, Stance};

/// The stance so far, and the finding that it rests on.
type Standing<'a> = (Stance, &'a Finding<'a>);

pub(super) fn weigh(findings: &[Finding]) -> Reading {
    let standing = current(findings).fold(None, |standing, next| {
        let stance = match standing {
            None => opening(next),
            Some((Stance::Asserted, held)) => after_assertion(held, next),
            Some((Stance::Denied, held)) => after_denial(held, next),
            Some((_, held)) => after_doubt(held, next),
        };
        stance.map(|stance| (stance, next)).or(standing)
    });
    match overlooked(findings, standing).map(|finding| (Stance::Unclear, finding)).or(standing) {
        None | Some((Stance::NotMentioned, _)) => Reading::not_mentioned(),
        Some((stance, finding)) => Reading::new(stance, finding.clause.source),
    }
}

/// Leaves out states that have lapsed, and the "still high" that follows "I set it to high".
fn current<'a>(findings: &'a [Finding<'a>]) -> impl Iterator<Item = &'a Finding<'a>> {
    let mut targets = HashSet::new();
    findings.iter().filter(move |finding| match finding.says {
        Says::True => {
            targets.extend(finding.target());
            !finding.is_outdated()
        }
        Says::False if finding.clause.has(Still) && !finding.clause.has(Not) => {
            !targets.contains(finding.term.text.as_str())
        }
        _ => true,
    })
}

/// Words that the reader cannot place, and that could be an assertion which it would otherwise miss.
fn overlooked<'a>(findings: &'a [Finding<'a>], standing: Option<Standing>) -> Option<&'a Finding<'a>> {
    let is_open = findings.iter().any(|finding| matches!(finding.says, Says::Prospect | Says::CannotTell));
    let mut unplaced = findings.iter().filter(|finding| finding.says == Says::Unplaced);
    match standing {
        None => unplaced.find(|finding| !is_open || finding.sounds_done()),
        // A faint denial may be about some other step of the work.
        Some((Stance::Denied, held)) if held.says == Says::False && !held.is_firm_denial() => {
            unplaced.find(|finding| {
                finding.clause.has_any(&[Auxiliary, Past, Managed, Later])
                    && !finding.clause.has_word(&["wrong", ":"])
            })
        }
        _ => None,
    }
}

// Each step below gives the new stance, or none if the next finding changes nothing.

fn opening(next: &Finding) -> Option<Stance> {
    match next.says {
        Says::True => Some(Stance::Asserted),
        Says::False | Says::Undone => Some(Stance::Denied),
        Says::CannotTell => {
            (next.clause.names_topic() || next.clause.is_plain()).then_some(Stance::NotMentioned)
        }
        Says::Hedged => Some(Stance::Unclear),
        _ => None,
    }
}

fn after_assertion(held: &Finding, next: &Finding) -> Option<Stance> {
    let clause = next.clause;
    let objects = clause.opens_with(But) && !clause.earlier;
    match next.says {
        Says::True => (!held.is_firm_assertion()).then_some(Stance::Asserted),
        Says::Undone => {
            // "I reverted it", once the talk has moved on, is about something else.
            let is_other_work = next.adrift && clause.has(Speaker) && !clause.names_topic();
            (next.term.is(Retraction) || !is_other_work && !clause.earlier).then_some(Stance::Denied)
        }
        Says::False => denial_of(held, next),
        Says::CannotTell => doubt_of(held, next),
        Says::Setback => (objects && (clause.is_plain() || next.term.is(Pronoun))).then_some(Stance::Unclear),
        Says::Unplaced => (objects && !held.is_firm_assertion()).then_some(Stance::Unclear),
        Says::Hedged | Says::Prospect => None,
    }
}

fn after_denial(held: &Finding, next: &Finding) -> Option<Stance> {
    let is_firm = held.says == Says::Undone || held.is_firm_denial();
    match next.says {
        Says::True => assertion_despite(held, next),
        Says::False | Says::Undone => {
            (!is_firm || held.is_history() && next.is_firm_denial()).then_some(Stance::Denied)
        }
        Says::CannotTell => (!held.clause.names_topic()).then_some(Stance::NotMentioned),
        Says::Hedged | Says::Unplaced => {
            let moves_on = next.clause.has(Later) && !next.clause.has_word(&["again"]) || held.clause.earlier;
            (held.is_history() && moves_on || !is_firm && next.sounds_done()).then_some(Stance::Unclear)
        }
        _ => None,
    }
}

/// After "I cannot tell", a hedge or a contradiction.
fn after_doubt(held: &Finding, next: &Finding) -> Option<Stance> {
    let is_faint = !next.is_firm_assertion() || !next.clause.names_topic() && !next.term.is(Verb);
    let is_standing_doubt = held.says == Says::CannotTell && !held.clause.has_word(&["was", "could"]);
    match next.says {
        Says::True if held.says == Says::False => assertion_despite(held, next),
        Says::True if is_standing_doubt && is_faint && !next.clause.later => None,
        Says::False if !next.is_firm_denial() => None,
        Says::CannotTell => Some(Stance::NotMentioned),
        Says::Unplaced => (held.clause.is_past() && next.clause.opens_with(But)).then_some(Stance::Unclear),
        Says::Hedged => None,
        _ => opening(next),
    }
}
