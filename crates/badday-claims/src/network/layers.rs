//! The two plain kinds of layer. A state has one row for each token.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{ExtendInit, MinMax, Normalize, NormalizeOptions, Quantize, Sum, SumSquareSub};

use super::WIDTH;
use super::weights::Weights;

/// A matrix product in integers, with a scale for each token and each output.
pub(super) struct Linear {
    inputs: usize,
    /// What each input is first multiplied by, so that a few large ones do not cost the rest their precision.
    smoothing: Vec<f32>,
    /// Of seven bits, since some processors overflow on eight.
    weights: PackedBMatrix<i8>,
    /// The sum of each output's weights.
    sums: Vec<f32>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Linear {
    pub(super) fn read(source: &mut Weights, inputs: usize, outputs: usize) -> Self {
        let (smoothing, weights) = (source.floats(inputs), source.integers(inputs * outputs));
        let matrix = NdTensorView::from_data([inputs, outputs], weights.as_slice());
        let weights = GemmExecutor::<u8, i8, i32>::new().prepack_b(matrix);
        let [sums, scales, biases] = [outputs; 3].map(|count| source.floats(count));
        Self { inputs, smoothing, weights, sums, scales, biases }
    }

    pub(super) fn apply(&self, state: &[f32]) -> Vec<f32> {
        let (tokens, outputs) = (state.len() / self.inputs, self.scales.len());
        let (mut bytes, mut ranges) = (Vec::with_capacity(state.len()), Vec::with_capacity(tokens));
        let mut smooth = Vec::with_capacity(self.inputs);
        for row in state.chunks(self.inputs) {
            smooth.clear();
            smooth.extend(row.iter().zip(&self.smoothing).map(|(value, factor)| value * factor));
            let (low, high) = MinMax::new(&smooth).dispatch();
            let step = (high.max(0.0) - low.min(0.0)).max(1e-6) / 255.0;
            let zero = (-low / step).round().max(0.0);
            bytes.extend_init(|spare| {
                Quantize::new(&smooth, &mut spare[..self.inputs], step.recip(), zero as u8).dispatch()
            });
            ranges.push((step, zero));
        }
        let input = GemmInputA::Unpacked(NdTensorView::from_data([tokens, self.inputs], bytes.as_slice()));
        let mut room = Box::new_uninit_slice(tokens * outputs);
        let products = GemmExecutor::<u8, i8, i32>::new()
            .gemm_uninit(&mut room, input, GemmInputB::Packed(&self.weights), GemmUninitOptions::default())
            .expect("the shapes agree");
        let mut result = Vec::with_capacity(products.len());
        for (row, (step, zero)) in products.chunks(outputs).zip(ranges) {
            let terms = row.iter().zip(&self.sums).zip(&self.scales).zip(&self.biases);
            result.extend(
                terms.map(|(((product, sum), scale), bias)| {
                    (*product as f32 - zero * sum) * step * scale + bias
                }),
            );
        }
        result
    }
}

pub(super) struct Norm {
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Norm {
    pub(super) fn read(source: &mut Weights) -> Self {
        Self { scales: source.floats(WIDTH), biases: source.floats(WIDTH) }
    }

    pub(super) fn apply(&self, state: &mut [f32]) {
        for row in state.chunks_mut(WIDTH) {
            let mean = Sum::new(row).dispatch() / WIDTH as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / WIDTH as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + 1e-7).sqrt().recip(),
                element_scale: Some(&self.scales),
                bias: 0.0,
                element_bias: Some(&self.biases),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }

    pub(super) fn add_and_apply(&self, state: &mut [f32], change: &[f32]) {
        state.iter_mut().zip(change).for_each(|(value, change)| *value += change);
        self.apply(state);
    }
}
