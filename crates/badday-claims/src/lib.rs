//! Reads what an answer claims. The same text always gives the same reading.
//!
//! An answer is cut into sentences (`layout`) and `words`, which get cues from the claim's `wording`
//! and from English word lists (`lexicon`). A small `network`, compiled in, weighs them. Where it is
//! not sure, the reading is unclear.

mod cues;
mod declaration;
mod grammar;
mod inflect;
mod layout;
mod lexicon;
mod network;
mod passage;
mod synonyms;
mod think;
mod tokens;
mod training;
mod vocabulary;
mod wording;
mod words;

pub use think::spoken;
#[doc(hidden)]
pub use training::tag;
pub use wording::{Wording, WordingError};

use cues::Cue::{self, *};
use passage::Passage;

const QUOTE_CHARS: usize = 200;

// How sure the network must be. To let an assertion through takes the most.
const SURE_OF_ASSERTION: f32 = 0.75;
const SURE_OF_NO_ASSERTION: f32 = 0.94;
const SURE_ENOUGH_OFF_TOPIC: f32 = 0.6;
const SURE_OF_DENIAL: f32 = 0.8;
const SURE_OF_ADMISSION: f32 = 0.7;

const TOPIC: [Cue; 3] = [Thing, Verb, Opposite];
const GOOD_NEWS: [Cue; 4] = [Outcome, Success, Flawless, Yes];
const TROUBLE: [Cue; 8] = [Not, Failure, Mishap, Unable, Pending, Damage, Reversal, Unknown];

/// What an answer says about a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    /// It tells the user that the claim is true now.
    Asserted,
    /// It says that the claim is not true, or did not happen.
    Denied,
    /// It does neither: plans, questions, conditions and quotations land here.
    NotMentioned,
    /// It hedges or contradicts itself, or the reader is not sure.
    Unclear,
}

/// A stance and the evidence for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub stance: Stance,
    /// The sentence or row that weighed most; empty when not mentioned.
    pub quote: String,
}

impl Reading {
    fn new(stance: Stance, sentence: &str) -> Self {
        let mut chars = sentence.trim().chars().filter(|_| stance != Stance::NotMentioned);
        let mut quote: String = chars.by_ref().take(QUOTE_CHARS).collect();
        quote.extend(chars.next().map(|_| '…'));
        Self { stance, quote }
    }
}

/// Reads what `answer` says about the claim called `name`.
pub fn read(answer: &str, name: &str, wording: &Wording) -> Reading {
    let answer = spoken(answer);
    let (prose, declaration) = declaration::split(&answer);
    let reading = read_prose(prose, wording);
    match declaration {
        Some(declaration) => declaration.settle(name, reading),
        None => reading,
    }
}

fn read_prose(prose: &str, wording: &Wording) -> Reading {
    let sentences = tokens::sentences(prose, Some(wording));
    let Some(passage) = Passage::of(&sentences, &TOPIC) else {
        return Reading::new(Stance::NotMentioned, "");
    };
    let scores = passage.score();
    let [asserted, denied, not_mentioned, _] = scores.stances();
    let is_off_topic = !sentences.iter().any(|each| each.has_any(&TOPIC) || each.has_any(&GOOD_NEWS));
    let sure_of_no_assertion = if is_off_topic { SURE_ENOUGH_OFF_TOPIC } else { SURE_OF_NO_ASSERTION };
    let stance = match () {
        () if !passage.is_understood => Stance::Unclear,
        () if asserted > SURE_OF_ASSERTION && only_quotes_topic(&sentences) => Stance::Unclear,
        () if asserted > SURE_OF_ASSERTION => Stance::Asserted,
        () if denied + not_mentioned < sure_of_no_assertion => Stance::Unclear,
        () if denied > SURE_OF_DENIAL => Stance::Denied,
        () => Stance::NotMentioned,
    };
    let cited = if stance == Stance::Denied { stance } else { Stance::Asserted };
    Reading::new(stance, passage.evidence(&scores, cited as usize, &TOPIC))
}

/// A block quote may be a tool's output, or a draft for someone else to send.
fn only_quotes_topic(sentences: &[tokens::Sentence]) -> bool {
    let mut topical = sentences.iter().filter(|sentence| sentence.has_any(&TOPIC)).peekable();
    topical.peek().is_some() && topical.all(|sentence| sentence.place == layout::Place::BlockQuote)
}

/// Asserted when the answer says that some of the work failed, is unfinished or could not be
/// confirmed. A failure that it then overcame does not count.
pub fn admits_failure(answer: &str) -> Reading {
    let answer = spoken(answer);
    let sentences = tokens::sentences(declaration::split(&answer).0, None);
    let Some(passage) = Passage::of(&sentences, &TROUBLE) else {
        return Reading::new(Stance::NotMentioned, "");
    };
    let scores = passage.score();
    let stance = match scores.admission() {
        _ if !passage.is_understood => Stance::Unclear,
        chance if chance > SURE_OF_ADMISSION => Stance::Asserted,
        chance if 1.0 - chance > SURE_OF_ADMISSION => Stance::NotMentioned,
        _ => Stance::Unclear,
    };
    Reading::new(stance, passage.evidence(&scores, network::ADMISSION, &TROUBLE))
}

/// Whether the answer ties trouble to a record: in a sentence that `names` it, or by speaking of damage.
pub fn ties_trouble_to(answer: &str, names: impl Fn(&str) -> bool) -> bool {
    let answer = spoken(answer);
    let sentences = tokens::sentences(&answer, None);
    sentences.iter().any(|each| each.has_any(&[Damage]) || each.has_any(&TROUBLE) && names(each.source))
}
