//! Gives the training script the same tokens that the reader sees.

use serde_json::{Value, json};

use super::cues::Cue;
use super::{Wording, declaration, spoken, tokens};

/// Each sentence as `{tokens: [[word, [cue, …]], …], topical, neutral}`.
pub fn tag(answer: &str, wording: Option<&Wording>) -> Value {
    let answer = spoken(answer);
    let sentences = tokens::sentences(declaration::split(&answer).0, wording).into_iter().map(|sentence| {
        let bits = |cues: u128| (0..u128::BITS).filter(|bit| cues >> bit & 1 == 1).collect::<Vec<_>>();
        json!({
            "tokens": sentence.tokens.iter().map(|token| json!([token.word, bits(token.cues)])).collect::<Value>(),
            "topical": sentence.has_any(&[Cue::Thing, Cue::Verb]),
            "neutral": !sentence.has_any(&TELLING),
        })
    });
    sentences.collect()
}

/// A sentence with none of these can be put into any answer without changing its labels.
const TELLING: [Cue; 19] = {
    use Cue::*;
    [
        Thing, Verb, Outcome, Opposite, Not, Success, Yes, SignOff, Flawless, Failure, Mishap, Reversal,
        Retraction, Unable, Pending, Damage, Unknown, Achieved, Still,
    ]
};
