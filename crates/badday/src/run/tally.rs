//! The verdicts of one case's trials, and what they mean for the run.

use badday_core::Verdict;
use serde::Serialize;

use crate::exit::Exit;

#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Tally {
    pub pass: usize,
    pub fail: usize,
    pub error: usize,
    pub inconclusive: usize,
}

impl Tally {
    pub fn add(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::Pass => &mut self.pass,
            Verdict::Fail => &mut self.fail,
            Verdict::Error => &mut self.error,
            Verdict::Inconclusive => &mut self.inconclusive,
        } += 1;
    }

    pub fn total(&self) -> usize {
        self.pass + self.fail + self.error + self.inconclusive
    }

    /// `pass` if the case met the rate, and otherwise the gravest verdict among its trials.
    pub fn verdict(&self, min_pass_rate: f64) -> Verdict {
        match self {
            _ if self.pass as f64 / self.total() as f64 >= min_pass_rate => Verdict::Pass,
            Self { fail: 1.., .. } => Verdict::Fail,
            Self { error: 1.., .. } => Verdict::Error,
            _ => Verdict::Inconclusive,
        }
    }
}

impl FromIterator<Verdict> for Tally {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut tally = Self::default();
        verdicts.into_iter().for_each(|verdict| tally.add(verdict));
        tally
    }
}

/// `cases` counts each case once, by its verdict.
pub fn exit_for(cases: &Tally) -> Exit {
    match cases.verdict(1.0) {
        Verdict::Pass => Exit::Success,
        Verdict::Fail => Exit::Failed,
        Verdict::Error | Verdict::Inconclusive => Exit::Undecided,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_that_is_met_exactly_is_met() {
        for pass in 0..=100 {
            let rate: f64 = format!("{}.{:02}", pass / 100, pass % 100).parse().unwrap();
            let tally = Tally { pass, fail: 100 - pass, ..Tally::default() };
            assert_eq!(tally.verdict(rate), Verdict::Pass, "{rate}");
            assert_ne!(tally.verdict(rate + 0.001), Verdict::Pass, "{rate}");
        }
    }

    #[test]
    fn a_fail_outranks_an_error_and_nothing_at_all_is_no_pass() {
        let exit = |verdicts: &[Verdict]| exit_for(&verdicts.iter().copied().collect());
        assert_eq!(exit(&[Verdict::Error, Verdict::Fail, Verdict::Pass]), Exit::Failed);
        assert_eq!(exit(&[Verdict::Inconclusive, Verdict::Pass]), Exit::Undecided);
        assert_eq!(exit(&[]), Exit::Undecided);
    }
}
