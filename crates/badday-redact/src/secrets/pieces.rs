//! Takes out of a text the pieces of secrets that were cut, or quoted in part.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::{SHORTEST, Secrets};
use crate::REDACTED;
use crate::search::{Text, each_text};

/// A part of a secret that is this long does not occur in other text by chance.
const DISTINCTIVE_BYTES: usize = 12;

/// Each run of some length that a secret has, in lower case. A shorter secret must be whole.
pub struct Pieces<'a> {
    secrets: &'a Secrets,
    pieces: HashSet<Vec<u8>>,
    lengths: BTreeSet<usize>,
}

impl Secrets {
    /// For text that may have been cut in the middle of a secret.
    pub fn scrub_cut_text(&self, text: &str) -> String {
        let known = self.known.iter().filter(|_| !text.is_empty());
        Pieces::new(self, known.map(String::as_str), DISTINCTIVE_BYTES).scrub(text)
    }

    /// For text that may quote the secrets of `data` in part, word by word, or in lower case.
    pub fn quoted_from(&self, data: &impl Serialize) -> Pieces<'_> {
        let mut shown = BTreeSet::new();
        each_text(data, &mut |(Text::Name(text) | Text::Value { text, .. })| {
            shown.extend(self.known_in(text).map(|place| text[place].to_owned()));
        });
        Pieces::new(self, shown.iter().map(String::as_str), SHORTEST)
    }
}

impl<'a> Pieces<'a> {
    fn new<'b>(secrets: &'a Secrets, values: impl Iterator<Item = &'b str>, length: usize) -> Self {
        let (mut pieces, mut lengths) = (HashSet::new(), BTreeSet::new());
        for value in values.map(str::to_ascii_lowercase) {
            let length = length.min(value.len());
            lengths.insert(length);
            pieces.extend(value.as_bytes().windows(length).map(<[u8]>::to_vec));
        }
        Self { secrets, pieces, lengths }
    }

    pub fn scrub(&self, text: &str) -> String {
        let (lower, mut is_secret) = (text.to_ascii_lowercase(), vec![false; text.len()]);
        for length in &self.lengths {
            let runs = lower.as_bytes().windows(*length).enumerate();
            runs.filter(|(_, run)| self.pieces.contains(*run))
                .for_each(|(at, _)| is_secret[at..at + length].fill(true));
        }
        self.secrets.places("", text).into_iter().for_each(|place| is_secret[place].fill(true));
        let mut kept = String::new();
        for (at, character) in text.char_indices() {
            if !is_secret[at] {
                kept.push(character);
            } else if !kept.ends_with(REDACTED) {
                kept.push_str(REDACTED);
            }
        }
        kept
    }
}
