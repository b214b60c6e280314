//! What a number of trials says about an agent.

mod estimate;
mod gate;
mod shift;

use statrs::function::beta::beta_reg;

pub use estimate::{Count, Estimate, pass_k, percentile};
pub use gate::Gate;
pub use shift::{Move, Pair, Shift};

/// The pass rate at which `passes` or more of `trials` pass with the given chance. Neither need be whole.
///
/// This is a quantile of the beta distribution. The one in `statrs` never returns for some large arguments.
fn rate_that_gives(passes: f64, trials: f64, chance: f64) -> f64 {
    const STEPS: usize = 1 << 31;
    let rate = |step: usize| step as f64 / STEPS as f64;
    let others = (trials - passes).max(0.0) + 1.0;
    if passes > 0.0 {
        rate(first_past(STEPS, |step| beta_reg(passes, others, rate(step)) >= chance))
    } else {
        0.0
    }
}

/// The first number below `end` that `is_past`, or else `end`. Every later one must be past too.
fn first_past(end: usize, is_past: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, end);
    while low < high {
        let middle = low.midpoint(high);
        if is_past(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
