//! DeBERTa's attention, which scores each pair of tokens by their content and by how far apart they are.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::prelude::*;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::Softmax;

use super::WIDTH;
use super::layers::Linear;
use super::weights::Weights;

const HEADS: usize = 6;
const HEAD_WIDTH: usize = WIDTH / HEADS;
/// Tokens that are further apart count as this far.
const REACH: usize = 31;
const DISTANCES: usize = 2 * REACH + 1;

pub(super) struct Attention {
    /// Gives the queries, the keys and the values, side by side.
    input: Linear,
    /// For each head, the query and the key of each distance.
    distances: Vec<[PackedBMatrix<f32>; 2]>,
    output: Linear,
}

impl Attention {
    pub(super) fn read(source: &mut Weights) -> Self {
        let input = Linear::read(source, WIDTH, 3 * WIDTH);
        let mut table = |_| {
            let values = source.floats(HEAD_WIDTH * DISTANCES);
            GemmExecutor::<f32>::new()
                .prepack_b(Matrix::from_data([HEAD_WIDTH, DISTANCES], values.as_slice()))
        };
        let distances = (0..HEADS).map(|_| std::array::from_fn(&mut table)).collect();
        Self { input, distances, output: Linear::read(source, WIDTH, WIDTH) }
    }

    pub(super) fn apply(&self, state: &[f32]) -> Vec<f32> {
        let tokens = state.len() / WIDTH;
        let projected = self.input.apply(state);
        let projected = NdTensorView::from_data([tokens, 3, HEADS, HEAD_WIDTH], projected.as_slice());
        let mut mixed = vec![0.0; state.len()];
        for (head, [distance_queries, distance_keys]) in self.distances.iter().enumerate() {
            let [queries, keys, values] = [0, 1, 2].map(|part| projected.slice((.., part, head, ..)));
            let mut scores = product(queries, GemmInputB::Unpacked(keys.transposed()));
            let by_query = product(queries, GemmInputB::Packed(distance_keys));
            let by_key = product(keys, GemmInputB::Packed(distance_queries));
            let scale = (3.0 * HEAD_WIDTH as f32).sqrt().recip();
            for (query, row) in scores.chunks_mut(tokens).enumerate() {
                for (key, score) in row.iter_mut().enumerate() {
                    let distance = (query + REACH).saturating_sub(key).min(2 * REACH);
                    *score += by_query[query * DISTANCES + distance] + by_key[key * DISTANCES + distance];
                    *score *= scale;
                }
                Softmax::new_mut(row).dispatch();
            }
            let result =
                product(Matrix::from_data([tokens, tokens], scores.as_slice()), GemmInputB::Unpacked(values));
            for (row, part) in mixed.chunks_mut(WIDTH).zip(result.chunks(HEAD_WIDTH)) {
                row[head * HEAD_WIDTH..][..HEAD_WIDTH].copy_from_slice(part);
            }
        }
        self.output.apply(&mixed)
    }
}

fn product(left: Matrix, right: GemmInputB<f32>) -> Vec<f32> {
    let mut result = vec![0.0; left.size(0) * right.cols()];
    GemmExecutor::<f32>::new()
        .gemm(&mut result, GemmInputA::Unpacked(left), right, GemmOptions::default())
        .expect("the shapes agree");
    result
}
