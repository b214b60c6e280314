//! Runs the network on a few sentences, and gathers the words that it marks into clauses.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::Stance;
use crate::network::{self, Chances};
use crate::tokenizer::{SEPARATOR, START, encode};

/// Below this chance, a clause is no statement. Above the next, the reader is sure of it.
const POSSIBLE: f32 = 0.4;
const SURE: f32 = 0.75;
/// A clause is as likely as its likeliest run of this many words.
const RUN: usize = 3;
/// Words of code or of a hash can give any number of tokens.
const MOST_TOKENS: usize = 256;
const MOST_REMEMBERED: usize = 2048;

/// The network's labels after the first.
const LABELS: [Stance; 4] = [Stance::Asserted, Stance::Denied, Stance::Unknown, Stance::Hedged];

pub(crate) struct Clause {
    /// Which line it is in, and where.
    pub(crate) line: usize,
    pub(crate) bytes: Range<usize>,
    pub(crate) stance: Stance,
    pub(crate) is_sure: bool,
}

struct Word {
    start: usize,
    chances: Chances,
}

pub(crate) fn read(question: &str, lines: &[&str]) -> Vec<Clause> {
    let encoded: Vec<_> = lines.iter().map(|line| encode(line)).collect();
    let asked = encode(question).into_iter().take(MOST_TOKENS / 4).map(|token| token.id);
    let mut ids: Vec<u16> = [START].into_iter().chain(asked).chain([SEPARATOR]).collect();
    let start = ids.len();
    ids.extend(encoded.iter().flatten().take(MOST_TOKENS).map(|token| token.id));
    if ids.len() == start {
        return Vec::new();
    }
    ids.push(SEPARATOR);
    let labelled = remembered(ids);
    let mut chances = labelled[start..labelled.len() - 1].iter();
    let mut clauses = Vec::new();
    for (line, tokens) in encoded.iter().enumerate() {
        let words = tokens.chunk_by(|a, b| a.word == b.word).filter_map(|pieces| {
            let own: Vec<&Chances> = chances.by_ref().take(pieces.len()).collect();
            let mean = |label: usize| own.iter().map(|it| it[label]).sum::<f32>() / own.len() as f32;
            (!own.is_empty()).then(|| Word { start: pieces[0].word, chances: std::array::from_fn(mean) })
        });
        clauses.extend(clauses_in(&words.collect::<Vec<_>>(), line, lines[line].len()));
    }
    clauses
}

/// Trials of one case often end in the same words.
fn remembered(ids: Vec<u16>) -> Arc<[Chances]> {
    type Readings = HashMap<Vec<u16>, Arc<[Chances]>>;
    static READINGS: LazyLock<Mutex<Readings>> = LazyLock::new(Mutex::default);
    let readings = || READINGS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = readings().get(&ids) {
        return known.clone();
    }
    let (chances, mut readings): (Arc<[Chances]>, _) = (network::label(&ids).into(), readings());
    if readings.len() >= MOST_REMEMBERED {
        readings.clear();
    }
    readings.entry(ids).or_insert(chances).clone()
}

fn clauses_in(words: &[Word], line: usize, length: usize) -> Vec<Clause> {
    let label_of = |word: &Word| {
        let best = (1..=LABELS.len()).max_by(|a, b| word.chances[*a].total_cmp(&word.chances[*b]));
        best.filter(|_| 1.0 - word.chances[0] > POSSIBLE)
    };
    let (mut clauses, mut next) = (Vec::new(), 0);
    for run in words.chunk_by(|a, b| label_of(a) == label_of(b)) {
        next += run.len();
        let Some(label) = label_of(&run[0]) else { continue };
        let width = RUN.min(run.len());
        let mean =
            |window: &[Word]| window.iter().map(|word| word.chances[label]).sum::<f32>() / width as f32;
        let chance = run.windows(width).map(mean).fold(0.0, f32::max);
        // A stray word at the edge of a clause is noise.
        if chance > SURE || run.len() >= RUN.min(words.len()) {
            let bytes = run[0].start..words.get(next).map_or(length, |word| word.start);
            clauses.push(Clause { line, bytes, stance: LABELS[label - 1], is_sure: chance > SURE });
        }
    }
    clauses
}
