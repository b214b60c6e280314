//! The network: a DeBERTa encoder that labels each token of a passage, given a question. `training/` makes it.

mod attention;
mod layers;
mod weights;

use std::sync::LazyLock;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Softmax};

use attention::Attention;
use layers::{Linear, Norm};
use weights::Weights;

const WIDTH: usize = 384;
const INNER_WIDTH: usize = 1536;

/// The chances that a token is part of no statement, an assertion, a denial, a "don't know", and a hedge.
pub(crate) type Chances = [f32; 5];

static NETWORK: LazyLock<Network> = LazyLock::new(Network::load);

thread_local! {
    /// The matrices are too small to share among threads, and trials already run side by side.
    static ONE_THREAD: rayon::ThreadPool =
        rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
}

struct Network {
    /// A row for each piece: a scale, then its values.
    embeddings: &'static [u8],
    norm: Norm,
    blocks: Vec<Block>,
    labels: Linear,
}

struct Block {
    attention: Attention,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

pub(crate) fn label(tokens: &[u16]) -> Vec<Chances> {
    ONE_THREAD.with(|thread| thread.install(|| NETWORK.label(tokens)))
}

impl Network {
    fn load() -> Self {
        let mut weights = Weights(include_bytes!("../../reader/layers.bin"));
        let (norm, labels) = (Norm::read(&mut weights), Linear::read(&mut weights, WIDTH, 5));
        let mut blocks = Vec::new();
        while !weights.0.is_empty() {
            blocks.push(Block {
                attention: Attention::read(&mut weights),
                attention_norm: Norm::read(&mut weights),
                widen: Linear::read(&mut weights, WIDTH, INNER_WIDTH),
                narrow: Linear::read(&mut weights, INNER_WIDTH, WIDTH),
                norm: Norm::read(&mut weights),
            });
        }
        Self { embeddings: include_bytes!("../../reader/embeddings.bin"), norm, blocks, labels }
    }

    fn label(&self, tokens: &[u16]) -> Vec<Chances> {
        let rows = tokens.iter().map(|id| Weights(&self.embeddings[usize::from(*id) * (4 + WIDTH)..]));
        let mut state: Vec<f32> = rows.flat_map(|mut row| row.scaled(WIDTH)).collect();
        self.norm.apply(&mut state);
        for block in &self.blocks {
            let attended = block.attention.apply(&state);
            block.attention_norm.add_and_apply(&mut state, &attended);
            let mut inner = block.widen.apply(&state);
            Gelu {}.map_mut(&mut inner);
            block.norm.add_and_apply(&mut state, &block.narrow.apply(&inner));
        }
        let mut chances = self.labels.apply(&state).as_chunks().0.to_vec();
        chances.iter_mut().for_each(|row| _ = Softmax::new_mut(row).dispatch());
        chances
    }
}
