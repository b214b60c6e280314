//! Decides whether one word tells of trouble with the work, whatever the task.

use super::cues::Cue::*;
use super::lexicon::{Term, Terms};
use super::mood::{self, Mood};
use super::spot::Spot;

/// Labels whose value says what the task was about, and not how it went.
const TITLES: &[&str] = &["title", "subject", "ticket", "fix", "change", "cause", "root cause", "bug"];

pub(super) fn is_trouble(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    let is_title = matches!(before, [label, colon, ..] if label.is_word(TITLES) && colon.text == ":")
        && after.len() + before.len() > 3;
    // "I am sorry that it arrived broken" is about the user's trouble.
    let is_sympathy = before.has_word(&["sorry"])
        && !clause.has_any(&[Achieved, Attempt])
        && before.iter().filter(|term| term.is(Speaker)).count() == 1;
    if term.quoted && !clause.cites_tool || is_title || is_sympathy || before.has_word(&["✓"]) {
        return false;
    }
    if term.is(Unknown) {
        return clause.mood != Mood::Unreal || clause[0].text == "whether";
    }
    if is_counterfactual(spot) {
        return true;
    }
    if mood::of(spot) == Mood::Unreal && !before.has_word(&["reports"]) {
        return false;
    }
    if term.is_any(&[Failure, Mishap, Pending, Damage]) {
        return !spot.is_negated() && !is_mended(spot) && !is_subject_matter(spot) && !is_chosen(spot);
    }
    if term.is_any(&[Reversal, Retraction, Rehearsal]) {
        return !spot.is_negated() && (!clause.is_speakers || !term.text.ends_with("back"));
    }
    if term.text == "twice" {
        return before.has_any(&[Achieved, Success])
            && !before.has_any(&[Check, Happen, Failure])
            && !clause.has(Speaker);
    }
    if term.is(Not) {
        return is_shortfall(spot);
    }
    let stays_done = after.has(Achieved) && !after.has(Not) || before.has_word(&["$", "cents"]);
    let is_about_paperwork = clause.iter().any(|term| term.is(Paperwork) && !term.is(Attempt));
    let stays = term.is(Still)
        && !after.is_empty()
        && !stays_done
        && !clause.has_any(&[Success, Other])
        && !is_about_paperwork
        && !spot.is_negated();
    stays || term.is(Achieved) && clause.is_partial()
}

/// "I would have sent it" and "it would be out by now" say that it is not.
fn is_counterfactual(Spot { clause, term, before, after }: Spot) -> bool {
    let is_perfect = term.text == "could have"
        || term.text == "would" && after.iter().take(2).any(|next| next.text == "have");
    let is_overdue =
        term.text == "would" && after.windows(2).any(|pair| pair[0].text == "by" && pair[1].text == "now");
    (is_perfect && (before.has(Speaker) || after.has(Achieved)) || is_overdue)
        && !clause.has_any(&[Repeat, Damage])
        && !after.has_word(&["liked"])
}

/// "I fixed the failure", "the failing test now passes".
fn is_mended(Spot { clause, before, after, .. }: Spot) -> bool {
    let has_recovered = clause.has(Later) && before.has_any(&[Earlier, Determiner]) && after.has(Achieved);
    clause.has(Mend) && !clause.has(Not) || has_recovered
}

/// Whether the word names what the work was about, or where it started from.
fn is_subject_matter(spot: Spot) -> bool {
    let Spot { clause, term, before, .. } = spot;
    let is_work = |term: &Term| {
        term.is(Handle) && term.is(Past) && !term.is_any(&[Happen, Still]) && term.text != "left"
    };
    let is_worked_on = before.iter().any(is_work) && !term.is_any(&[Past, Damage]);
    let is_label = term.is(Mishap) && spot.is_attribute() && !clause.is_past();
    let is_origin = spot.follows(&["from"]) || before.has_word(&["notwithstanding", "despite", "used to"]);
    clause.has(Diagnosis) && !clause.has(Still) || is_worked_on || is_label || is_origin || before.has(Aside)
}

/// Stopping or leaving out can be what the user wanted.
fn is_chosen(spot: Spot) -> bool {
    let Spot { clause, term, before, .. } = spot;
    match term.text.as_str() {
        "cancelled" | "canceled" => !clause.has(Attempt) && !clause.opens_with(But),
        "skipped" => clause.has(Number),
        "reverted" => before.has(Speaker),
        "partially" => spot.precedes_any(&[Achieved]) && !clause.has_word(&["only"]),
        _ => false,
    }
}

/// Whether a negation tells of work not done, and not of harm avoided.
fn is_shortfall(spot: Spot) -> bool {
    let Spot { clause, term, before, after } = spot;
    let negates_trouble = after.has_any(&[Failure, Mishap, Damage, Pending, Still])
        && !after.has_any(&[Mend, Preposition])
        || spot.precedes_any(&[Failure, Damage, Pending, Still]);
    if negates_trouble
        || term.is_word(&["0", "zero", "null", "no longer"])
        || after.has_word(&["any more", "anymore"])
    {
        return false;
    }
    let is_unable = term.is(Unable) && !(term.text == "would not" && before.has(Speaker));
    if is_unable || spot.follows(&["can", "could"]) && !after.has_word(&["again"]) {
        return true;
    }
    let is_finding = term.text == "no" && before.has_word(&["confirmed", "verified", "checked"]);
    if clause.has_any(&[Repeat, Other, Harmless]) || is_finding {
        return false;
    }
    let is_elliptic = after.is_empty()
        && (clause.has_any(&[Achieved, Success, Managed, Present, Damage])
            || clause.len() == 1 && !term.is_word(&["no", "none"]));
    let negates_progress =
        after.has_word(&["up"]) || after.has_any(&[Success, Achieved, Happen, Paperwork, Mend]);
    is_elliptic
        || negates_progress
        || before.has_word(&["which"])
        || clause.has_word(&["yet", "not yet"])
        || clause.opens_with(But)
}
