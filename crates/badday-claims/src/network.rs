//! The trained part of the reader: two layers of bidirectional LSTM, whose strongest signals are scored.
//!
//! `training/network.py` defines the same network, and writes the two files that are read here.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::tokens::Token;

const WIDTH: usize = 64;
const HIDDEN: usize = 96;
const STEPS_PER_UNIT: f32 = 2048.0;
/// The first output for each stance, in the order of `Stance`, and then one for an admission.
const OUTPUTS: usize = 5;
pub(super) const ADMISSION: usize = 4;

static NETWORK: LazyLock<Network> = LazyLock::new(|| {
    Network::load(include_str!("../reader/words.txt"), include_bytes!("../reader/weights.bin"))
});

struct Network {
    /// A word that is not here has row 0.
    rows: HashMap<&'static str, usize>,
    words: Matrix,
    cues: Matrix,
    /// Each layer's forward and backward pass.
    layers: [[Lstm; 2]; 2],
    output: Matrix,
    output_bias: Matrix,
}

struct Lstm {
    input: Matrix,
    recurrent: Matrix,
    bias: Matrix,
}

/// One row for each input.
struct Matrix {
    columns: usize,
    values: Vec<f32>,
}

pub(super) struct Scores {
    values: Vec<f32>,
    /// Each signal's greatest strength, with the token that gave it.
    peaks: Vec<(f32, usize)>,
}

pub(super) fn knows(word: &str) -> bool {
    NETWORK.rows.contains_key(word)
}

/// `tokens` is not empty.
pub(super) fn score(tokens: &[&Token]) -> Scores {
    let network = &*NETWORK;
    let mut vectors: Vec<Vec<f32>> = tokens.iter().map(|token| network.embed(token)).collect();
    for [forward, backward] in &network.layers {
        let (ahead, behind) = (forward.run(vectors.iter()), backward.run(vectors.iter().rev()));
        vectors = ahead.into_iter().zip(behind.into_iter().rev()).map(|(a, b)| [a, b].concat()).collect();
    }
    let peak = |signal: usize| {
        let strengths = vectors.iter().map(|vector| vector[signal]).zip(0..);
        strengths.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a token")
    };
    let peaks: Vec<(f32, usize)> = (0..2 * HIDDEN).map(peak).collect();
    let mut values = network.output_bias.values.clone();
    network.output.add_product(peaks.iter().map(|peak| peak.0), &mut values);
    Scores { values, peaks }
}

impl Scores {
    /// The chance of each stance.
    pub(super) fn stances(&self) -> [f32; 4] {
        let odds: [f32; 4] = std::array::from_fn(|stance| self.values[stance].exp());
        odds.map(|each| each / odds.iter().sum::<f32>())
    }

    pub(super) fn admission(&self) -> f32 {
        sigmoid(self.values[ADMISSION])
    }

    /// Tokens, each with something that it adds in favour of an output.
    pub(super) fn support(&self, output: usize) -> impl Iterator<Item = (usize, f32)> {
        let weight = move |signal: usize| NETWORK.output.row(signal)[output].max(0.0);
        self.peaks
            .iter()
            .enumerate()
            .map(move |(signal, (strength, token))| (*token, strength.max(0.0) * weight(signal)))
    }
}

impl Network {
    fn load(words: &'static str, weights: &[u8]) -> Self {
        let (steps, _) = weights.as_chunks();
        let mut weights = steps.iter().map(|step| f32::from(i16::from_le_bytes(*step)) / STEPS_PER_UNIT);
        let mut matrix = |rows: usize, columns: usize| Matrix {
            columns,
            values: weights.by_ref().take(rows * columns).collect(),
        };
        let rows: HashMap<&str, usize> = words.lines().zip(0..).collect();
        let network = Self {
            words: matrix(rows.len(), WIDTH),
            cues: matrix(u128::BITS as usize, WIDTH),
            layers: [WIDTH, 2 * HIDDEN].map(|inputs| {
                [(); 2].map(|()| Lstm {
                    input: matrix(inputs, 4 * HIDDEN),
                    recurrent: matrix(HIDDEN, 4 * HIDDEN),
                    bias: matrix(1, 4 * HIDDEN),
                })
            }),
            output: matrix(2 * HIDDEN, OUTPUTS),
            output_bias: matrix(1, OUTPUTS),
            rows,
        };
        assert!(
            network.output_bias.values.len() == OUTPUTS && weights.next().is_none(),
            "the weights do not fit"
        );
        network
    }

    fn embed(&self, token: &Token) -> Vec<f32> {
        let mut vector = self.words.row(self.rows.get(token.word.as_str()).copied().unwrap_or(0)).to_vec();
        self.cues.add_product((0..u128::BITS).map(|cue| (token.cues >> cue & 1) as f32), &mut vector);
        vector
    }
}

impl Lstm {
    fn run<'a>(&self, inputs: impl Iterator<Item = &'a Vec<f32>>) -> Vec<[f32; HIDDEN]> {
        let (mut memory, mut state) = ([0.0; HIDDEN], [0.0; HIDDEN]);
        let step = |input: &Vec<f32>| {
            let mut gates = self.bias.values.clone();
            self.input.add_product(input.iter().copied(), &mut gates);
            self.recurrent.add_product(state.into_iter(), &mut gates);
            for unit in 0..HIDDEN {
                let [admit, keep, fresh, emit] = [0, 1, 2, 3].map(|gate| gates[gate * HIDDEN + unit]);
                memory[unit] = sigmoid(keep) * memory[unit] + sigmoid(admit) * fresh.tanh();
                state[unit] = sigmoid(emit) * f32::tanh(memory[unit]);
            }
            state
        };
        inputs.map(step).collect()
    }
}

impl Matrix {
    fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.columns..][..self.columns]
    }

    fn add_product(&self, inputs: impl Iterator<Item = f32>, sums: &mut [f32]) {
        for (input, row) in
            inputs.zip(self.values.chunks_exact(self.columns)).filter(|(input, _)| *input != 0.0)
        {
            sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += input * weight);
        }
    }
}

fn sigmoid(value: f32) -> f32 {
    1.0 / (1.0 + (-value).exp())
}
