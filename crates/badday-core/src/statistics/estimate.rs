//! Pass rates with their intervals, pass^k and percentiles.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rate_that_gives;

/// What a 95% interval leaves out on each side.
const TAIL: f64 = 0.025;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Count {
    pub passes: usize,
    pub trials: usize,
}

/// A value with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Count {
    pub fn rate(self) -> f64 {
        self.passes as f64 / self.trials as f64
    }
}

impl Estimate {
    /// The exact (Clopper-Pearson) interval, which covers the true rate at least 95% of the time.
    pub fn of(count: Count) -> Option<Self> {
        Self::mean([(1.0, count)])
    }

    /// The weighted mean of several cases' rates. Adding up their trials would favour the cases that ran longest.
    ///
    /// The interval is the exact one for as many trials as would give this mean its variance. With equal weights
    /// and counts, those are simply all the trials.
    pub fn mean(cases: impl IntoIterator<Item = (f64, Count)>) -> Option<Self> {
        let (mut total, mut passing, mut spread) = (0.0, 0.0, 0.0);
        for (weight, count) in cases.into_iter().filter(|(_, count)| count.trials > 0) {
            total += weight;
            passing += weight * count.rate();
            spread += weight * weight / count.trials as f64;
        }
        (total > 0.0).then(|| {
            let (value, trials) = (passing / total, total * total / spread);
            let lower_end = |rate: f64| rate_that_gives(rate * trials, trials, TAIL);
            Self { value, low: lower_end(value), high: 1.0 - lower_end(1.0 - value) }
        })
    }

    /// The difference of two independent rates, with Newcombe's way of combining their intervals.
    pub fn minus(self, other: Self) -> Self {
        let value = self.value - other.value;
        Self {
            value,
            low: value - (self.value - self.low).hypot(other.high - other.value),
            high: value + (self.high - self.value).hypot(other.value - other.low),
        }
    }
}

/// The chance that `k` trials all pass, as the share of the sets of `k` trials in which all did. Unlike the rate
/// to the power of `k`, this is unbiased.
pub fn pass_k(count: Count, k: usize) -> Option<f64> {
    let draw = |drawn: usize| count.passes.saturating_sub(drawn) as f64 / (count.trials - drawn) as f64;
    (k <= count.trials).then(|| (0..k).map(draw).product())
}

/// By nearest rank, so it is a value that occurred.
pub fn percentile(counts: &BTreeMap<u64, usize>, percent: usize) -> Option<u64> {
    let (rank, mut passed) = ((counts.values().sum::<usize>() * percent).div_ceil(100), 0);
    counts.iter().find_map(|(value, count)| {
        passed += count;
        (passed >= rank).then_some(*value)
    })
}
