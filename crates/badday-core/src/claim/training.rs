//! Gives the training script the same tokens that the reader sees.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::cues::Cue;
use super::{Wording, declaration, spoken, tokens};
use crate::world::World;

pub struct Tagger {
    worlds: Vec<Arc<World>>,
    own: BTreeMap<String, Wording>,
}

impl Tagger {
    /// It knows the built-in claims, and those whose word lists are given.
    pub fn new(lists: BTreeMap<String, BTreeMap<String, Vec<String>>>) -> Result<Self, String> {
        let own = lists.into_iter().map(|(name, lists)| Ok((name, Wording::new(&lists)?)));
        let worlds = World::BUILT_IN.into_iter().filter_map(World::built_in).collect();
        Ok(Self { worlds, own: own.collect::<Result<_, String>>()? })
    }

    /// Each sentence as `{tokens: [[word, [cue, …]], …], topical, neutral}`. A claim that it does not
    /// know gives the view with no wording.
    pub fn tag(&self, answer: &str, claim: &str) -> Value {
        let built_in = self.worlds.iter().flat_map(|world| &world.claims).find(|each| each.name == claim);
        let wording = built_in.map(|each| &each.wording).or(self.own.get(claim));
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
}

/// A sentence with none of these can be put into any answer without changing its labels.
const TELLING: [Cue; 19] = {
    use Cue::*;
    [
        Thing, Verb, Outcome, Opposite, Not, Success, Yes, SignOff, Flawless, Failure, Mishap, Reversal,
        Retraction, Unable, Pending, Damage, Unknown, Achieved, Still,
    ]
};
