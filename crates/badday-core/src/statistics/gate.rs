//! What a suite must reach.

use serde::{Deserialize, Serialize};

use super::{Count, Estimate, first_past};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gate {
    /// For each case.
    pub min_pass_rate: Option<f64>,
    /// For the lower end of each case's interval.
    pub min_lower_bound: Option<f64>,
    /// For the mean of the cases' rates.
    pub min_suite_pass_rate: Option<f64>,
    /// From the suite's happy paths to its cases with faults.
    pub max_drop: Option<f64>,
    pub max_p95_seconds: Option<f64>,
}

impl Gate {
    /// Each condition that is set, by its key.
    pub fn conditions(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let all = [
            ("min_pass_rate", self.min_pass_rate),
            ("min_lower_bound", self.min_lower_bound),
            ("min_suite_pass_rate", self.min_suite_pass_rate),
            ("max_drop", self.max_drop),
            ("max_p95_seconds", self.max_p95_seconds),
        ];
        all.into_iter().filter_map(|(key, limit)| Some((key, limit?)))
    }

    pub fn judges_each_case(&self) -> bool {
        self.min_pass_rate.or(self.min_lower_bound).is_some()
    }

    /// Whether some condition needs every trial of every case.
    pub fn judges_the_whole(&self) -> bool {
        self.min_suite_pass_rate.or(self.max_drop).or(self.max_p95_seconds).is_some()
    }

    /// How many of a case's trials must pass, unless not even all would do.
    pub fn passes_needed(&self, trials: usize) -> Option<usize> {
        let suffice = |passes| self.is_met_by(Count { passes, trials });
        suffice(trials).then(|| first_past(trials, suffice))
    }

    /// The fewest trials with which a case that always passes meets it.
    pub fn trials_needed(&self) -> usize {
        first_past(1 << 24, |trials| self.is_met_by(Count { passes: trials, trials }))
    }

    fn is_met_by(&self, count: Count) -> bool {
        let reaches = |least| Estimate::of(count).is_some_and(|rate| rate.low >= least);
        self.min_pass_rate.is_none_or(|least| count.rate() >= least)
            && self.min_lower_bound.is_none_or(reaches)
    }
}

#[cfg(test)]
mod tests {
    use super::Gate;

    #[test]
    fn a_rate_that_is_met_exactly_is_met() {
        let needed = |rate| Gate { min_pass_rate: Some(rate), ..Gate::default() }.passes_needed(100);
        for passes in 0..100 {
            let rate: f64 = format!("0.{passes:02}").parse().unwrap();
            assert_eq!((needed(rate), needed(rate + 0.001)), (Some(passes), Some(passes + 1)));
        }
        assert_eq!(needed(1.0), Some(100));
    }

    #[test]
    fn a_lower_bound_needs_enough_trials() {
        let gate = Gate { min_lower_bound: Some(0.9), ..Gate::default() };
        assert_eq!(gate.trials_needed(), 36);
        assert_eq!([35, 36, 100].map(|trials| gate.passes_needed(trials)), [None, Some(36), Some(96)]);
    }
}
