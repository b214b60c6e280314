//! Passes mood, negation and time from clause to clause, and from a heading to its items.

use super::clause::Clause;
use super::cues::Cue::*;
use super::lexicon::{Term, Terms};
use super::mood::{self, Mood};

/// Sets the context of each clause of one sentence.
pub(super) fn spread(clauses: &mut [Clause]) {
    for index in 0..clauses.len() {
        clauses[index].mood = own_mood(&clauses[index]);
        clauses[index].cites_tool =
            clauses[index].iter().any(|term| term.is_any(&[Tool, Attempt]) && !term.quoted);
        clauses[index].earlier = clauses[index].has(Earlier)
            || clauses[index][0].text == "that"
                && clauses[index].has_word(&["was", "were"])
                && index + 1 < clauses.len();
        clauses[index].later = clauses[index].has(Later);
        clauses[index].ends_sentence = index + 1 == clauses.len();
        if let [.., previous, clause] = &mut clauses[..=index] {
            pass_on(previous, clause);
            pass_back(previous, clause);
        }
    }
    // A call written out in full has only been proposed, unless its result comes with it.
    let passes_arguments = |clause: &Clause| {
        clause[0].is_word(&["arguments", "args", "input", "parameters"]) && clause.has_word(&[":"])
    };
    if clauses.iter().any(passes_arguments)
        && !clauses
            .iter()
            .any(|clause| clause.has_any(&[Success, Yes, Failure]) || clause.has_word(&["result", "output"]))
    {
        clauses.iter_mut().for_each(|clause| clause.mood = Mood::Unreal);
    }
    if clauses.last().is_some_and(|last| last.has_word(&["?"])) {
        let asks =
            |term: &Term| term.is_any(&[Modal, Present, Managed, Intent]) || term.is_word(&["was", "were"]);
        let start = clauses.iter().position(|clause| clause.paused && clause.opening().is_some_and(asks));
        let start = start.or(clauses.iter().rposition(|clause| clause.paused));
        for clause in &mut clauses[start.unwrap_or(0)..] {
            clause.mood = Mood::Unreal;
        }
    }
}

fn own_mood(clause: &Clause) -> Mood {
    let Some(first) = clause.opening() else {
        return Mood::Real;
    };
    let has_subject = clause.has_any(&[Speaker, Determiner, Pronoun, Thing]);
    let is_narrative = clause.is_past() && has_subject || first.text == "after" && !clause.has(Present);
    let is_inverted = first.text == "had"
        && clause.get(1).is_some_and(|term| term.is_any(&[Determiner, Pronoun]))
        && !clause.opens_with(And);
    let is_listed = first.is(Agenda) && clause.has_word(&[":"]) && !clause.has_any(&[Attempt, Failure]);
    // "Tests that pass" picks some out, and says nothing of these.
    let is_restrictive = first.text == "that"
        && clause.get(1).is_some_and(|verb| verb.is(Outcome) && !verb.is(Past) && !verb.text.ends_with('s'));
    if is_listed
        || is_restrictive
        || is_general(clause)
        || first.is_any(&[If, Purpose])
        || first.is(Once) && !is_narrative
        || is_inverted
    {
        Mood::Unreal
    } else {
        Mood::Real
    }
}

/// "Fees are refunded on request" and "sending it takes a day" state rules.
fn is_general(clause: &Clause) -> bool {
    let is_about_doing = clause.opens_with(Gerund) && clause[0].is_any(&[Verb, Outcome]) && clause.len() > 2;
    if is_about_doing
        && clause[1].is_any(&[Pronoun, Happen])
        && !clause.has_any(&[Past, Present, Failure])
        && !clause.has_word(&["was"])
    {
        return true;
    }
    // "Published posts cannot be renamed."
    if clause.opens_with(Verb)
        && clause.opens_with(Past)
        && clause.len() > 3
        && clause[1].text.ends_with('s')
        && !clause[1].is_any(&[Id, Determiner, Preposition, Pronoun])
        && clause[2].is_any(&[Modal, Present, Happen])
    {
        return true;
    }
    let Some(verb) = clause.iter().position(|term| term.is_word(&["are", "get"])) else {
        return false;
    };
    let (subject, predicate) = clause.split_at(verb);
    let is_bare_plural = subject.last().is_some_and(|noun| noun.text.ends_with('s'))
        && !subject.has_any(&[Determiner, Number, All, Pronoun, Not]);
    is_bare_plural
        && predicate.iter().any(|term| {
            term.is(Past)
                && (term.is_any(&[Verb, Outcome]) || term.is_foreign() && predicate.has(Preposition))
        })
        && !clause.has_word(&["now", "already"])
}

fn pass_on(previous: &Clause, clause: &mut Clause) {
    let end = previous.last_spot();
    let says = end.term.is_any(&[Hearsay, Intent]) && !previous.cites_tool;
    let carried = mood::of(end).max(if says { Mood::Unreal } else { Mood::Real });
    let mut shares_mood = clause[0].quoted && end.term.quoted;
    if clause.opens_with(And) {
        let is_verb =
            |term: &Term| term.is_any(&[Verb, Outcome, Achieved]) && (term.is(Past) || clause.len() == 2);
        let shares_auxiliary = clause.get(1).is_some_and(is_verb)
            && previous.has_word(&["be", "been", "get", "is", "was", "would"])
            && !previous.has(Speaker);
        let embeds = previous.mood != Mood::Real && !previous.opens_with(Purpose)
            || previous.has_any(&[Hearsay, Unknown, Hedge])
            || previous.has_any(&[Modal, Intent]) && previous.has(Check);
        shares_mood |= shares_auxiliary || embeds && !clause.paused && !clause.has(Speaker);
        clause.negated = shares_auxiliary && end.is_negated();
    }
    if previous.len() <= 4 && !previous.has_any(&[Speaker, Present, Thing, Verb, Outcome, Failure, Mishap]) {
        clause.earlier |= previous.earlier;
        shares_mood |= previous[0].is_any(&[Hearsay, Hedge]);
    }
    shares_mood |= previous[0].text == "according to"
        || previous.has(Intent)
            && previous.has_word(&["to"])
            && clause.len() <= 4
            && !clause.has_any(&[Past, Present, Speaker])
            && !previous.is_past();
    clause.later |= previous.later && !clause.earlier;
    clause.earlier |= previous.earlier && clause[0].text == "which";
    if shares_mood {
        clause.mood = clause.mood.max(carried);
    }
    if clause.opens_with(If) && !clause.paused && previous.has(Unknown) {
        clause.mood = Mood::Unsure;
    }
    clause.cites_tool |= clause[0].quoted && previous.cites_tool;
    // "If you approve, it goes out" promises; it does not report.
    if is_condition(previous) && previous.paused && is_timeless(clause) && !clause.opens_with(But) {
        clause.mood = Mood::Unreal;
    }
}

fn pass_back(previous: &mut Clause, clause: &Clause) {
    if clause.opens_with(Earlier) && clause.opens_with(Purpose) && !clause.paused {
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

fn is_condition(clause: &Clause) -> bool {
    clause.mood == Mood::Unreal
        && (clause.opens_with(If)
            || clause.opens_with(Once)
                && clause[0].text != "until"
                && !(clause[0].text == "when" && clause.has(Speaker)))
}

fn is_timeless(clause: &Clause) -> bool {
    let is_rule = clause.has_word(&["is", "are"]) && clause.has_word(&["automatically", "only", "always"]);
    is_rule || !clause.has_any(&[Past, Not, Still, Later])
}

/// What a heading, or a line that ends in a colon, says of the items below it.
#[derive(Default)]
pub(super) struct Lead {
    mood: Mood,
    negated: bool,
    earlier: bool,
    cites_tool: bool,
}

impl Lead {
    pub(super) fn of(clauses: &[Clause]) -> Lead {
        let Some(clause) = clauses.last() else {
            return Lead::default();
        };
        let cites_tool = clause.cites_tool;
        let looks_ahead = clause.has_any(&[Agenda, Modal, Intent]) || clause.has(Hearsay) && !cites_tool;
        let negated = clause.has_any(&[Not, Pending]) && !clause.has_any(&[Thing, Verb]);
        Lead {
            mood: if looks_ahead && !negated { Mood::Unreal } else { clause.mood },
            negated,
            earlier: clause.earlier || clause.has_word(&["before"]),
            cites_tool,
        }
    }

    pub(super) fn govern_item(&self, clauses: &mut [Clause]) {
        for clause in clauses.iter_mut() {
            clause.earlier |= self.earlier;
            if !clause.has_word(&["✓", "was", "were", "has", "have"]) && !clause.has(Not) {
                clause.mood = clause.mood.max(self.mood);
            }
        }
        if let Some(first) = clauses.first_mut() {
            first.negated |= self.negated && !first.has_any(&[Not, Failure, Opposite, Yes]);
        }
    }

    pub(super) fn govern_quote(&self, clauses: &mut [Clause]) {
        let mood = if self.cites_tool { Mood::Reported } else { Mood::Unreal };
        for clause in clauses {
            clause.mood = clause.mood.max(mood).max(self.mood);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::clause;

    #[test]
    fn a_heading_governs_its_items_and_no_more() {
        let clauses = clause::parse("Not done:\n- mail\n\nGoodbye.", None);
        assert!(clauses[1].negated && !clauses[2].negated);
    }

    #[test]
    fn an_opening_phrase_dates_its_clause() {
        let clauses = clause::parse("At first, it broke. It works.", None);
        assert!(clauses[1].earlier && !clauses[2].earlier);
    }
}
