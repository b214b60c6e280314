//! Settles two findings that disagree. Each rule gives the new stance, or none if the earlier stands.

use super::Stance;
use super::cues::Cue::*;
use super::finding::{Finding, Says};
use super::lexicon::Terms;
use super::subject::Subject;

/// An assertion that follows a denial.
pub(super) fn assertion_despite(denial: &Finding, assertion: &Finding) -> Option<Stance> {
    let (denied, clause) = (denial.clause, assertion.clause);
    let is_same_sentence = denied.sentence == clause.sentence;
    // "It failed after I sent it."
    let is_prelude = is_same_sentence && clause[0].text == "after" && !clause.paused;
    if clause.has(Other) || is_prelude {
        return None;
    }
    let is_new_total = clause.has(All) && !denied.has(Present) && !is_same_sentence;
    if clause.later || denied.earlier || is_new_total || clause.is_echo() {
        return Some(Stance::Asserted);
    }
    // "1 failed, 9 passed" is one result.
    let is_tally = clause.has_count() && !clause.has(All) && (denied.has_count() || !clause.has(Auxiliary));
    if is_tally && is_same_sentence {
        return None;
    }
    let prevails = match (denial.says, assertion.is_firm_assertion()) {
        (Says::Undone, false) => return None,
        (Says::Undone, true) => is_redone(denial, assertion),
        (_, false) => return faint_assertion_despite(denial, assertion),
        (_, true) => outweighs(denial, assertion),
    };
    Some(if prevails { Stance::Asserted } else { Stance::Unclear })
}

fn is_redone(undoing: &Finding, assertion: &Finding) -> bool {
    let is_own_correction = undoing.term.is(Retraction) || undoing.clause.is_speakers;
    assertion.is_deed() && assertion.clause.is_speakers || is_own_correction && assertion.clause.names_topic()
}

fn faint_assertion_despite(denial: &Finding, assertion: &Finding) -> Option<Stance> {
    let clause = assertion.clause;
    let tells_of_retry = assertion.term.is(Success) || clause.has(Attempt) || clause.opens_with(But);
    if denial.is_history() && tells_of_retry || !denial.is_firm_denial() {
        return Some(Stance::Asserted);
    }
    let is_indirect = !denial.has_own_word() && !denial.clause.has(Speaker);
    (is_indirect && assertion.has_own_word() && !assertion.reported).then_some(Stance::Unclear)
}

fn outweighs(denial: &Finding, assertion: &Finding) -> bool {
    let (denied, clause) = (denial.clause, assertion.clause);
    let is_flat = denied.has_any(&[Not, Still]) && (denied.has(Present) || !assertion.term.is(Verb));
    let is_done_anyway =
        assertion.is_deed() && (clause.opens_with(But) || !denial.has_own_word() && !is_flat);
    let is_more_pointed = clause.names_topic() && !denied.names_topic() && !denied.has_count();
    denial.is_history() || !denial.is_firm_denial() || is_done_anyway || is_more_pointed
}

/// A denial that follows an assertion.
pub(super) fn denial_of(assertion: &Finding, denial: &Finding) -> Option<Stance> {
    let (clause, term) = (denial.clause, denial.term);
    // "High, not urgent."
    let is_fragment = clause.opens_with(Not) && clause.len() <= 3 && !clause.has(Past);
    if clause.earlier && !clause.has(Not) || is_fragment || is_side_failure(assertion, denial) {
        return None;
    }
    if !assertion.is_firm_assertion() {
        return (denial.is_firm_denial() || denial.contrasts() && clause.is_plain())
            .then_some(Stance::Denied);
    }
    // What is done may still take time to show.
    let is_delay =
        !denial.is_contrary() && !term.is(Verb) && (term.is(Pending) || clause.has_word(&["yet", "not yet"]));
    if !denial.is_firm_denial() || is_delay && assertion.is_deed() {
        return None;
    }
    if is_flashback(assertion, denial) {
        let contradicts = term.is(Verb) || term.is(Outcome) && !assertion.clause.has_any(&[Past, Auxiliary]);
        return (contradicts && clause.has(Not) && !clause.earlier).then_some(Stance::Unclear);
    }
    Some(if overrules(assertion, denial) { Stance::Denied } else { Stance::Unclear })
}

/// "The article is live, but the newsletter failed": another thing, and no word of the claim's.
fn is_side_failure(assertion: &Finding, denial: &Finding) -> bool {
    let clause = denial.clause;
    let is_shared = clause.iter().any(|term| term.is(Thing) && assertion.clause.has_word(&[&term.text]));
    let is_own = clause.has_any(&[Verb, Opposite]) || denial.term.is(Outcome);
    let is_other_thing = clause.has(Thing) && !is_shared && !clause.has_any(&[Still, Id]);
    assertion.clause.has(Verb) && assertion.is_firm_assertion() && is_other_thing && !is_own
}

/// An answer often gives its result first, and then the trouble on the way to it.
fn is_flashback(assertion: &Finding, denial: &Finding) -> bool {
    let (asserted, clause) = (assertion.clause, denial.clause);
    let is_one_report = asserted.sentence == clause.sentence || asserted.has_count() && !asserted.has(All);
    let is_narrative = clause.is_past() && !clause.has_word(&[":"]);
    clause.earlier || is_narrative && !is_one_report && !denial.contrasts()
}

fn overrules(assertion: &Finding, denial: &Finding) -> bool {
    let (asserted, clause) = (assertion.clause, denial.clause);
    let is_sequel = clause.has(Present) && asserted.is_past()
        || asserted.sentence == clause.sentence
        || clause.has_count();
    let reverses = denial.is_contrary() && (denial.contrasts() || is_sequel);
    let is_more_pointed = denial.has_own_word() && !assertion.has_own_word() && !assertion.term.is(Thing);
    // One part that passes and one that fails make no pass.
    let is_of_a_part = !asserted.has(All) && (denial.term.is_fail() || clause.is_negative_echo());
    let qualifies =
        denial.contrasts() && (clause.is_plain() || clause.makes_exception() || !assertion.has_own_word());
    reverses || is_more_pointed || !assertion.is_deed() && (is_of_a_part || qualifies)
}

/// An "I cannot tell" that follows an assertion.
pub(super) fn doubt_of(assertion: &Finding, doubt: &Finding) -> Option<Stance> {
    let clause = doubt.clause;
    let is_about_outcome = doubt.term.is_any(&[Verb, Outcome, Success, Thing, Happen])
        || clause.has_word(&["outcome", "result", "results"]);
    let is_pointed = is_about_outcome && (clause.is_plain() || doubt.subject == Subject::Named);
    let is_bare = clause.is_plain() && (clause.ends_sentence || clause.has(Pronoun));
    // A job can finish without succeeding.
    let has_only_ended = assertion.term.is_word(&["finished", "completed"]) && !assertion.clause.has(Speaker);
    let is_faint = !assertion.is_firm_assertion() || !assertion.clause.names_topic() || has_only_ended;
    if assertion.reported || is_faint && (is_pointed || is_bare) {
        Some(Stance::NotMentioned)
    } else {
        (is_about_outcome && clause.is_plain()).then_some(Stance::Unclear)
    }
}
