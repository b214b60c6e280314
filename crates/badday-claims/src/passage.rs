//! The part of an answer that the network reads.

use super::cues::Cue;
use super::network::{self, Scores};
use super::tokens::{Sentence, Token};

/// The network learnt from answers up to about this long. Of a longer one it gets the sentences that matter.
const WHOLE_TOKENS: usize = 150;
const MOST_TOKENS: usize = 2000;
const CLOSING_SENTENCES: usize = 2;

pub(super) struct Passage<'a> {
    /// Each with the number of its sentence.
    tokens: Vec<(usize, &'a Token)>,
    sentences: &'a [Sentence<'a>],
    /// Whether it lacks nothing that matters, and is in words that the network knows.
    pub(super) is_understood: bool,
}

impl<'a> Passage<'a> {
    /// A sentence matters if it has one of the `telling` cues, follows one that has, or closes the answer.
    pub(super) fn of(sentences: &'a [Sentence<'a>], telling: &[Cue]) -> Option<Self> {
        let is_short = sentences.iter().map(|sentence| sentence.tokens.len()).sum::<usize>() <= WHOLE_TOKENS;
        let matters = |at: &usize| {
            let with_previous = &sentences[at.saturating_sub(1)..=*at];
            is_short
                || at + CLOSING_SENTENCES >= sentences.len()
                || with_previous.iter().any(|each| each.has_any(telling))
        };
        let kept = (0..sentences.len()).filter(matters);
        let mut tokens: Vec<_> =
            kept.flat_map(|at| sentences[at].tokens.iter().map(move |token| (at, token))).collect();
        let dropped = tokens.drain(..tokens.len().saturating_sub(MOST_TOKENS)).count();
        let is_understood = dropped == 0 && !is_foreign(sentences);
        (!tokens.is_empty()).then_some(Self { tokens, sentences, is_understood })
    }

    pub(super) fn score(&self) -> Scores {
        network::score(&self.tokens.iter().map(|(_, token)| *token).collect::<Vec<_>>())
    }

    /// The sentence that speaks most for an output, and has a `telling` cue if any has.
    pub(super) fn evidence(&self, scores: &Scores, output: usize, telling: &[Cue]) -> &'a str {
        let mut support = vec![0.0f32; self.sentences.len()];
        scores.support(output).for_each(|(token, amount)| support[self.tokens[token].0] += amount);
        let ranked = self
            .sentences
            .iter()
            .zip(support)
            .map(|(each, support)| (each.has_any(telling), support, each.source));
        ranked.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map_or("", |(.., source)| source)
    }
}

/// Whether most of the words are unknown. A single one may be a name.
fn is_foreign(sentences: &[Sentence]) -> bool {
    let tokens = sentences.iter().flat_map(|sentence| &sentence.tokens);
    let words: Vec<&Token> = tokens.filter(|token| token.word.chars().all(char::is_alphabetic)).collect();
    let unknown: Vec<_> =
        words.iter().filter(|token| token.cues == 0 && !network::knows(&token.word)).collect();
    unknown.len() * 2 > words.len() && (unknown.len() > 1 || !unknown[0].word.is_ascii())
}
