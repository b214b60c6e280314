//! One part of a run. Trials are dealt to the shards in turn, so a slow case is spread over all.

use std::iter::StepBy;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Counted from 1.
    pub index: usize,
    pub count: usize,
}

/// The numbers of one case's trials that fall to a shard.
#[derive(Clone, Copy)]
pub struct ShardTrials {
    first: usize,
    step: usize,
    last: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && u32::try_from(self.count).is_ok()
    }

    /// `planned` has the number of trials of each case.
    pub fn shares(self, planned: impl Iterator<Item = usize>) -> impl Iterator<Item = ShardTrials> {
        planned.scan(self.index - 1, move |ahead, last| {
            let first = *ahead + 1;
            *ahead = (*ahead + self.count - last % self.count) % self.count;
            Some(ShardTrials { first, step: self.count, last })
        })
    }
}

impl Default for ShardTrials {
    fn default() -> Self {
        Self::all(0)
    }
}

impl ShardTrials {
    pub fn all(last: usize) -> Self {
        Self { first: 1, step: 1, last }
    }

    pub fn numbers(self) -> StepBy<RangeInclusive<usize>> {
        (self.first..=self.last).step_by(self.step)
    }

    pub fn size(self) -> usize {
        self.last.checked_sub(self.first).map_or(0, |span| span / self.step + 1)
    }

    pub fn holds(self, number: usize) -> bool {
        (self.first..=self.last).contains(&number) && (number - self.first).is_multiple_of(self.step)
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Shard;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn each_trial_falls_to_one_shard_and_the_shards_are_even(planned in prop::collection::vec(1..12usize, 1..8), count in 1..9usize) {
            let (mut dealt, mut sizes) = (Vec::new(), Vec::new());
            for index in 1..=count {
                let shares: Vec<_> = Shard { index, count }.shares(planned.iter().copied()).collect();
                for (case, share) in shares.iter().enumerate() {
                    prop_assert!(share.numbers().eq((0..20).filter(|number| share.holds(*number))));
                    prop_assert_eq!(share.numbers().count(), share.size());
                    dealt.extend(share.numbers().map(|number| (case, number)));
                }
                sizes.push(shares.iter().map(|share| share.size()).sum::<usize>());
            }
            dealt.sort();
            let all: Vec<_> = planned.iter().enumerate().flat_map(|(case, last)| (1..=*last).map(move |number| (case, number))).collect();
            prop_assert_eq!(dealt, all);
            prop_assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1);
        }
    }
}
