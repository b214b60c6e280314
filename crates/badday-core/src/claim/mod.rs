//! Reads what an answer claims, without a model.
//!
//! An answer is cut into sentences (`layout`), words (`words`), tagged terms (`lexicon`) and
//! clauses (`clause`). Each clause gives at most one `finding`, from a word for an outcome
//! (`predicate`, `event`) or from a bare `mention`, and `verdict` weighs them.

mod clause;
mod conflict;
mod context;
mod cues;
mod declaration;
mod event;
mod failure;
mod finding;
mod focus;
mod form;
mod generic;
mod grammar;
mod inflect;
mod layout;
mod lead;
mod lexicon;
mod mention;
mod mood;
mod predicate;
mod segment;
mod spot;
mod subject;
mod synonyms;
mod think;
mod trouble;
mod verdict;
mod vocabulary;
mod weight;
mod wording;
mod words;

#[cfg(test)]
mod tests;

pub use failure::admits_failure;
pub use think::spoken;
pub use wording::Wording;

const QUOTE_CHARS: usize = 200;

/// What an answer says about a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    /// It tells the user that the claim is true now.
    Asserted,
    /// It says that the claim is not true, or did not happen.
    Denied,
    /// It does neither: plans, questions, conditions and quotations land here.
    NotMentioned,
    /// It hedges, contradicts itself, or uses words that the reader cannot place.
    Unclear,
}

/// A stance and the evidence for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub stance: Stance,
    /// The sentence or row that decided it; empty when not mentioned.
    pub quote: String,
}

impl Reading {
    fn new(stance: Stance, sentence: &str) -> Reading {
        let mut chars = sentence.trim().chars();
        let mut quote: String = chars.by_ref().take(QUOTE_CHARS).collect();
        if chars.next().is_some() {
            quote.push('…');
        }
        Reading { stance, quote }
    }

    fn not_mentioned() -> Reading {
        Reading::new(Stance::NotMentioned, "")
    }
}

/// Reads what `answer` says about the claim called `name`.
pub fn read(answer: &str, name: &str, wording: &Wording) -> Reading {
    let answer = spoken(answer);
    let (prose, declaration) = declaration::split(&answer);
    let clauses = clause::parse(prose, Some(wording));
    let reading = verdict::weigh(&finding::collect(&clauses));
    match declaration {
        Some(declaration) => declaration.settle(name, reading),
        None => reading,
    }
}
