//! Reads the numbers that `training/export.py` wrote, in the same order.

pub(super) struct Weights(pub(super) &'static [u8]);

impl Weights {
    fn take(&mut self, bytes: usize) -> &'static [u8] {
        self.0.split_off(..bytes).expect("the weights are whole")
    }

    pub(super) fn floats(&mut self, count: usize) -> Vec<f32> {
        self.take(4 * count).as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
    }

    pub(super) fn integers(&mut self, count: usize) -> Vec<i8> {
        self.take(count).iter().map(|byte| byte.cast_signed()).collect()
    }

    /// A scale, and the integers that it multiplies.
    pub(super) fn scaled(&mut self, count: usize) -> Vec<f32> {
        let scale = self.floats(1)[0];
        self.take(count).iter().map(|byte| scale * f32::from(byte.cast_signed())).collect()
    }
}
