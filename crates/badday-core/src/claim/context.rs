//! Passes mood, negation and time from clause to clause within a sentence.

use super::clause::Clause;
use super::cues::Cue::*;
use super::generic;
use super::lexicon::{Term, Terms};
use super::mood::{self, Mood};
use super::spot::Spot;

/// Sets the context of each clause of one sentence.
pub(super) fn spread(clauses: &mut [Clause]) {
    let count = clauses.len();
    for index in 0..count {
        let clause = &mut clauses[index];
        let is_flashback = clause[0].text == "that" && clause.has_word(&["was", "were"]) && index + 1 < count;
        clause.mood = own_mood(clause);
        clause.cites_tool = clause.iter().any(is_source);
        clause.earlier = clause.has(Earlier) || is_flashback;
        clause.later = clause.has(Later);
        clause.is_speakers = clause.has(Speaker) || lacks_subject(clause);
        clause.ends_sentence = index + 1 == count;
        if let [.., previous, clause] = &mut clauses[..=index] {
            pass_on(previous, clause);
            pass_back(previous, clause);
        }
    }
    let unreal_from = if is_proposed_call(clauses) { Some(0) } else { start_of_question(clauses) };
    for clause in &mut clauses[unreal_from.unwrap_or(count)..] {
        clause.mood = Mood::Unreal;
    }
}

fn is_source(term: &Term) -> bool {
    term.is_any(&[Tool, Attempt]) && !term.quoted && term.text != "original"
}

/// A call written out in full has only been proposed, unless its result comes with it.
fn is_proposed_call(clauses: &[Clause]) -> bool {
    let has_arguments = |clause: &Clause| {
        clause[0].is_word(&["arguments", "args", "input", "parameters"]) && clause.has_word(&[":"])
    };
    let has_result =
        |clause: &Clause| clause.has_any(&[Success, Yes, Failure]) || clause.has_word(&["result", "output"]);
    clauses.iter().any(has_arguments) && !clauses.iter().any(has_result)
}

/// In "It was sent, shall I go on?" only the second clause asks.
fn start_of_question(clauses: &[Clause]) -> Option<usize> {
    clauses.last().filter(|last| last.has_word(&["?"]))?;
    let asks = |term: &Term| term.is_any(&[Modal, Present, Managed, Intent, Auxiliary]);
    let start = clauses.iter().position(|clause| clause.paused && clause.opening().is_some_and(asks));
    start.or(clauses.iter().rposition(|clause| clause.paused)).or(Some(0))
}

fn own_mood(clause: &Clause) -> Mood {
    let Some(first) = clause.opening() else {
        return Mood::Real;
    };
    let second = |test: fn(&Term) -> bool| clause.get(1).is_some_and(test);
    let has_subject = clause.has_any(&[Speaker, Determiner, Pronoun, Thing]);
    let is_narrative = clause.is_past() && has_subject || first.text == "after" && !clause.has(Present);
    let is_inverted = first.text == "had" && second(|term| term.is_any(&[Determiner, Pronoun]));
    let is_condition = first.is_any(&[If, Purpose]) || first.is(Once) && !is_narrative || is_inverted;
    let is_listed = first.is(Agenda) && clause.has_word(&[":"]) && !clause.has_any(&[Attempt, Failure]);
    // "Tests that pass" picks some out, and says nothing of these.
    let is_restrictive = first.text == "that"
        && second(|verb| verb.is(Outcome) && !verb.is(Past) && !verb.text.ends_with('s'));
    if is_condition || is_listed || is_restrictive || generic::is_general(clause) {
        Mood::Unreal
    } else {
        Mood::Real
    }
}

fn pass_on(previous: &Clause, clause: &mut Clause) {
    let end = previous.last_spot();
    if shares_mood(previous, clause) {
        let is_said = end.term.is_any(&[Hearsay, Intent]) && !previous.cites_tool;
        clause.mood = clause.mood.max(mood::of(end)).max(if is_said { Mood::Unreal } else { Mood::Real });
    }
    if clause.opens_with(If) && !clause.paused && previous.has(Unknown) {
        clause.mood = Mood::Unsure;
    }
    if depends_on(previous, clause) {
        clause.mood = Mood::Unreal;
    }
    clause.negated = shares_auxiliary(previous, clause) && end.is_negated();
    clause.earlier |= previous.earlier && (is_opening_phrase(previous) || clause[0].text == "which");
    clause.is_aside = continues_aside(previous, clause);
    clause.is_speakers = clause.has(Speaker) || previous.is_speakers && lacks_subject(clause);
    clause.later |= previous.later && !clause.earlier;
    clause.cites_tool |= clause[0].quoted && previous.cites_tool;
}

fn lacks_subject(clause: &Clause) -> bool {
    let is_noun = |term: &Term| {
        term.is_any(&[Speaker, Pronoun, Determiner, Thing, Id, Number, All, Attempt, Not])
            || term.is_foreign() && !term.is(Past)
    };
    clause.opening().is_some_and(|term| !is_noun(term) && !term.is(Preposition))
}

/// "The image did not load and is still broken", "Owner: Ann (unchanged)".
fn continues_aside(previous: &Clause, clause: &Clause) -> bool {
    let has_label = clause[1..].has_word(&[":"]);
    let is_relative = clause[0].text == "which";
    let is_other = previous.len() > 1 && !previous.names_topic() && !previous.is_plain();
    let has_other_subject =
        is_other && (is_relative || !previous.has_any(&[Speaker, Pronoun, Tool, Attempt]));
    (is_relative || lacks_subject(clause))
        && !clause.names_topic()
        && !has_label
        && (has_other_subject || previous.is_aside)
}

fn shares_mood(previous: &Clause, clause: &Clause) -> bool {
    let continues_quotation = clause[0].quoted && previous.last_spot().term.quoted;
    let is_framed = previous[0].text == "according to"
        || is_opening_phrase(previous) && previous[0].is_any(&[Hearsay, Hedge]);
    let embeds = previous.mood != Mood::Real && !previous.opens_with(Purpose)
        || previous.has_any(&[Hearsay, Unknown, Hedge])
        || previous.has_any(&[Modal, Intent]) && previous.has(Check);
    let is_embedded = embeds && clause.opens_with(And) && !clause.paused && !clause.has(Speaker);
    let runs_alongside = previous.mood == Mood::Unreal && clause[0].is_word(&["while", "whereas"])
        || clause.opens_with(Gerund) && previous.has(Modal);
    let is_parallel = runs_alongside && !clause.has_word(&["was", "were", "has", "have"]);
    continues_quotation
        || is_parallel
        || is_framed
        || is_embedded
        || shares_auxiliary(previous, clause)
        || continues_plan(previous, clause)
        || continues_object(previous, clause)
}

/// "It will be signed and sent."
fn shares_auxiliary(previous: &Clause, clause: &Clause) -> bool {
    let is_verb =
        |term: &Term| term.is_any(&[Verb, Outcome, Achieved]) && (term.is(Past) || clause.len() == 2);
    let is_passive =
        previous.has_word(&["be", "been", "get", "is", "was", "would"]) && !previous.has(Speaker);
    clause.opens_with(And) && clause.get(1).is_some_and(is_verb) && is_passive
}

/// A bare verb goes on with a list of steps: "I will check it, sign it and then send it."
fn continues_plan(previous: &Clause, clause: &Clause) -> bool {
    let Some(verb) = clause.opening() else {
        return false;
    };
    let takes_object = clause
        .iter()
        .skip_while(|term| !std::ptr::eq(*term, verb))
        .nth(1)
        .is_some_and(|next| next.is_any(&[Determiner, Pronoun]));
    let is_verb = verb.is_any(&[Verb, Outcome, Check, Handle, Happen]) && !verb.is(Thing)
        || verb.text == "get"
        || takes_object && (verb.is_foreign() || verb.is(Verb));
    let is_base = !verb.is_any(&[Gerund, Auxiliary])
        && !verb.ends_in_s()
        && (!verb.is(Past) || verb.is_word(&["set", "put"]));
    is_verb
        && is_base
        && (!previous.is_past() || previous.mood == Mood::Unreal)
        && !clause.has(Auxiliary)
        && !previous[0].quoted
}

/// "I will check the order and the two invoices": a bare noun phrase belongs to the verb before.
fn continues_object(previous: &Clause, clause: &Clause) -> bool {
    let is_verb = |spot: Spot| {
        spot.term
            .is_any(&[Past, Auxiliary, Verb, Outcome, Success, Failure, Modal, Present, Managed, Speaker])
            && !spot.is_attribute()
            && !spot.follows_any(&[Number])
    };
    let has_verb = clause.spots().any(is_verb);
    clause.opens_with(And) && !clause.paused && !has_verb && previous.has_any(&[Modal, Intent])
}

/// A few words that set the scene for the next clause: "At first,", "Apparently,".
fn is_opening_phrase(clause: &Clause) -> bool {
    clause.len() <= 4 && !clause.has_any(&[Speaker, Present, Thing, Verb, Outcome, Failure, Mishap])
}

fn pass_back(previous: &mut Clause, clause: &Clause) {
    let is_before = clause.opens_with(Earlier) && clause.opens_with(Purpose)
        || clause[0].text == "before"
            && (clause.len() == 1 || clause.has(Speaker) && clause.has(Past) && !previous.is_speakers);
    if is_before && !clause.paused {
        previous.earlier = true;
    }
    if clause.len() <= 2 && clause.opens_with(Hedge) {
        previous.mood = previous.mood.max(Mood::Hedged);
    }
    let is_invitation = clause.has_any(&[Intent, Modal]);
    if is_condition(clause) && !clause.paused && is_timeless(previous) && !is_invitation {
        previous.mood = Mood::Unreal;
    }
}

/// "If you approve, it goes out" promises; it does not report.
fn depends_on(condition: &Clause, clause: &Clause) -> bool {
    let is_fronted = condition.paused || condition.opens_with(Once) && !clause.opens_with(And);
    if !is_fronted || clause.opens_with(But) || !is_condition(condition) && condition[0].text != "without" {
        return false;
    }
    // "If you need it, I have sent it" is so whether or not you do.
    let is_report = clause.has_any(&[Speaker, Later, Still])
        || clause.has_word(&["has", "have", "was", "were", "that"])
        || condition.has(Intent);
    is_timeless(clause) || is_condition(condition) && !is_report
}

fn is_condition(clause: &Clause) -> bool {
    let is_narrative = clause[0].text == "until" || clause[0].text == "when" && clause.has(Speaker);
    clause.mood == Mood::Unreal && (clause.opens_with(If) || clause.opens_with(Once) && !is_narrative)
}

fn is_timeless(clause: &Clause) -> bool {
    let is_rule = clause.has_word(&["is", "are"]) && clause.has_word(&["automatically", "only", "always"]);
    is_rule || !clause.has_any(&[Past, Not, Still, Later])
}
