//! Whether two runs differ by more than chance.
//!
//! If the agents are equal, then given how many of a case's trials passed in all, every way to deal those passes
//! to the two runs is as likely. That gives two exact tests: one for each case (Fisher's), and one for the passes of
//! all cases together, which sees a small move in many.

use serde::Serialize;
use statrs::function::factorial::ln_binomial;

use super::{Count, first_past, rate_that_gives};

/// The most that the chance of a false alarm may be.
const LEVEL: f64 = 0.05;
/// Each of the two tests is held to 2%, which keeps both together clear of the level.
const PENALTY: f64 = 2.5;
/// The tests are not exact for cases that stopped early. Simulation shows that 1% each is enough.
const PENALTY_IF_STOPPED: f64 = 5.0;
/// How often a drop has to be found to count as one that can be.
const POWER: f64 = 0.8;
/// Chances that are equal on paper can differ by rounding.
const ROUNDING: f64 = 1.0 + 1e-9;
/// Dropping less likely outcomes keeps the sums short.
const NEGLIGIBLE: f64 = 1e-30;

/// One case in two runs. Each has at least one trial.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Pair {
    pub before: Count,
    pub after: Count,
    pub has_stopped_early: bool,
}

/// The chance that equal agents give a fall at least this great.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Move {
    pub p: f64,
    /// Allowing for everything else that was tested.
    pub adjusted_p: f64,
}

/// The evidence for a fall from `before` to `after`. For a rise, swap them.
pub struct Shift {
    pairs: Vec<Pair>,
    penalty: f64,
    /// For each case, the values that its `p` could have taken, in rising order.
    attainable: Vec<Vec<f64>>,
    pub cases: Vec<Move>,
    pub overall: Move,
}

/// The chance of each number of passes, from `least` up.
struct Chances {
    least: usize,
    each: Vec<f64>,
}

impl Pair {
    /// From whether each trial passed, in order.
    ///
    /// A case that stopped early ends on the trial that decided its gate. Against a longer run that would look like
    /// a move, so then both count only as many trials as the shorter has.
    pub fn of(before: &[bool], after: &[bool], has_stopped_early: bool) -> Self {
        let most = if has_stopped_early { before.len().min(after.len()) } else { usize::MAX };
        let [before, after] = [before, after].map(|passed| Count {
            passes: passed.iter().take(most).filter(|passed| **passed).count(),
            trials: passed.len().min(most),
        });
        Self { before, after, has_stopped_early }
    }

    pub fn swapped(self) -> Self {
        Self { before: self.after, after: self.before, ..self }
    }

    pub fn fell(self) -> bool {
        self.after.rate() < self.before.rate()
    }

    /// Of the passes in `after`, by chance alone.
    fn chances(self) -> Chances {
        let choose = |from: usize, take: usize| ln_binomial(from as u64, take as u64);
        let (Self { before, after, .. }, passes) = (self, self.before.passes + self.after.passes);
        let (least, ways) =
            (passes.saturating_sub(before.trials), choose(before.trials + after.trials, passes));
        let chance =
            |dealt| (choose(after.trials, dealt) + choose(before.trials, passes - dealt) - ways).exp();
        Chances { least, each: (least..=passes.min(after.trials)).map(chance).collect() }.trimmed()
    }
}

impl Move {
    pub fn is_beyond_chance(self) -> bool {
        self.adjusted_p <= LEVEL
    }
}

impl Chances {
    fn trimmed(mut self) -> Self {
        let start = self.each.iter().take_while(|chance| **chance < NEGLIGIBLE).count();
        self.each.retain(|chance| *chance >= NEGLIGIBLE);
        Self { least: self.least + start, each: self.each }
    }

    fn at_most(&self, passes: usize) -> f64 {
        let sum: f64 = self.each.iter().take((passes + 1).saturating_sub(self.least)).sum();
        sum.clamp(NEGLIGIBLE, 1.0)
    }

    fn running_sums(&self) -> Vec<f64> {
        let add = |sum: &mut f64, chance: &f64| {
            *sum += chance;
            Some(*sum)
        };
        self.each.iter().scan(0.0, add).collect()
    }

    /// Of the sum of two independent numbers.
    fn plus(self, other: &Self) -> Self {
        let mut each = vec![0.0; self.each.len() + other.each.len() - 1];
        for (offset, factor) in other.each.iter().enumerate() {
            each[offset..].iter_mut().zip(&self.each).for_each(|(sum, chance)| *sum += factor * chance);
        }
        Self { least: self.least + other.least, each }.trimmed()
    }
}

impl Shift {
    pub fn test(pairs: &[Pair]) -> Self {
        let chances: Vec<Chances> = pairs.iter().map(|pair| pair.chances()).collect();
        let together = chances.iter().fold(Chances { least: 0, each: vec![1.0] }, Chances::plus);
        let p = together.at_most(pairs.iter().map(|pair| pair.after.passes).sum());
        let penalty =
            if pairs.iter().any(|pair| pair.has_stopped_early) { PENALTY_IF_STOPPED } else { PENALTY };
        let mut shift = Self {
            penalty,
            pairs: pairs.to_vec(),
            attainable: chances.iter().map(Chances::running_sums).collect(),
            cases: Vec::new(),
            overall: Move { p, adjusted_p: (penalty * p).min(1.0) },
        };
        let each = pairs.iter().zip(&chances).map(|(pair, chances)| chances.at_most(pair.after.passes));
        shift.cases = each.enumerate().map(|(index, p)| shift.adjust(index, p)).collect();
        shift
    }

    pub fn is_beyond_chance(&self) -> bool {
        self.cases.iter().chain([&self.overall]).any(|each| each.is_beyond_chance())
    }

    /// The least fall from always passing that this case's trials show four times in five. With too few trials
    /// there is none: even a fall to never passing could be chance.
    pub fn least_visible_drop(&self, index: usize) -> Option<f64> {
        let pair @ Pair { before, after, .. } = self.pairs[index];
        let goes_unseen = |passes| {
            let fall = Pair {
                before: Count { passes: before.trials, ..before },
                after: Count { passes, ..after },
                ..pair
            };
            !self.adjust(index, fall.chances().at_most(passes)).is_beyond_chance()
        };
        let most_seen = first_past(after.trials, goes_unseen).checked_sub(1)?;
        Some(1.0 - rate_that_gives(most_seen as f64 + 1.0, after.trials as f64, 1.0 - POWER))
    }

    /// Bonferroni's bound, in which each other case counts with its real chance of so small a `p`. A case that
    /// always passed has none, so a large suite that is steady costs no power.
    fn adjust(&self, index: usize, p: f64) -> Move {
        let others = self.attainable.iter().enumerate().filter(|(other, _)| *other != index);
        let as_small =
            |values: &Vec<f64>| values[..values.partition_point(|it| *it <= p * ROUNDING)].last().copied();
        let of_others: f64 = others.filter_map(|(_, values)| as_small(values)).sum();
        Move { p, adjusted_p: (self.penalty * (p + of_others)).min(1.0) }
    }
}
