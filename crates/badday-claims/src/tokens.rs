//! Turns an answer into what the network reads: words, each with its cues.

use super::cues::Cue;
use super::layout::{self, Place};
use super::lexicon::{self, bit};
use super::{Wording, words};

pub(super) struct Token {
    pub(super) word: String,
    pub(super) cues: u128,
}

pub(super) struct Sentence<'a> {
    /// As written, for quoting.
    pub(super) source: &'a str,
    pub(super) place: Place,
    /// The first one says where in the layout the sentence stands.
    pub(super) tokens: Vec<Token>,
}

impl Sentence<'_> {
    pub(super) fn has_any(&self, cues: &[Cue]) -> bool {
        self.tokens.iter().any(|token| cues.iter().any(|cue| token.cues & bit(*cue) != 0))
    }
}

pub(super) fn sentences<'a>(answer: &'a str, wording: Option<&Wording>) -> Vec<Sentence<'a>> {
    let sentences = layout::sentences(answer).into_iter().filter_map(|sentence| {
        let words = words::split(&sentence.text);
        let cues = lexicon::tag(&words, wording.map(|wording| &wording.lexicon));
        let opening = Token { word: marker(sentence.place).to_owned(), cues: 0 };
        let tokens = words.into_iter().zip(cues).map(|(word, cues)| Token { word: general(word.text), cues });
        let tokens: Vec<Token> = [opening].into_iter().chain(tokens).collect();
        (tokens.len() > 1).then_some(Sentence { source: sentence.source, place: sentence.place, tokens })
    });
    sentences.collect()
}

fn marker(place: Place) -> &'static str {
    match place {
        Place::Prose => "<prose>",
        Place::Lead => "<lead>",
        Place::Item => "<item>",
        Place::BlockQuote => "<quote>",
    }
}

/// Large numbers, ids and paths mean the same whichever they are.
fn general(word: String) -> String {
    if word.bytes().all(|byte| byte.is_ascii_digit()) {
        if word.len() > 1 { "<number>".to_owned() } else { word }
    } else if word.contains(|c: char| c.is_ascii_digit() || c == '.' || c == '/') {
        "<id>".to_owned()
    } else {
        word
    }
}
