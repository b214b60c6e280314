//! The parts of `run.json` that follow from the trials. `badday-report` works them out.

use badday_core::{Count, Estimate, Verdict};
use badday_model::Tokens;
use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct Summary {
    /// The worst of the gates' verdicts. It is missing while none is missed and some are open.
    pub verdict: Option<Verdict>,
    /// Reasons to doubt the figures.
    pub flags: Vec<String>,
    pub notes: Vec<String>,
    pub overall: Statistics,
    pub categories: Vec<CategorySummary>,
}

#[derive(Clone, Serialize)]
pub struct CategorySummary {
    pub name: String,
    #[serde(flatten)]
    pub statistics: Statistics,
}

#[derive(Clone, Serialize)]
pub struct Statistics {
    pub cases: usize,
    pub trials: usize,
    pub passes: usize,
    /// The mean of the cases' rates.
    pub pass_rate: Option<Estimate>,
    /// For `k` from 1 up.
    pub pass_k: Vec<f64>,
    /// The happy path's rate less that under faults.
    pub drop: Option<Estimate>,
    pub latency_ms: Option<Latency>,
    pub tokens: Option<TokenTotals>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Latency {
    pub p50: u64,
    pub p90: u64,
    pub p95: u64,
    pub p99: u64,
    pub max: u64,
}

#[derive(Clone, Copy, Serialize)]
pub struct TokenTotals {
    #[serde(flatten)]
    pub tokens: Tokens,
    /// Those whose tokens are known.
    pub trials: usize,
}

impl TokenTotals {
    pub fn for_each_trial(self) -> u64 {
        (self.tokens.total() as f64 / self.trials as f64).round() as u64
    }
}

/// The verdict on one condition of a suite's gate.
#[derive(Clone, Serialize)]
pub struct GateResult {
    pub condition: GateCondition,
    pub verdict: Option<Verdict>,
    pub evidence: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GateCondition {
    /// `min_pass_rate` and `min_lower_bound`, which judge single cases.
    EachCase,
    MinSuitePassRate,
    MaxDrop,
    MaxP95Seconds,
}

impl std::fmt::Display for GateCondition {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// How many trials had each verdict.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Tally {
    pub pass: usize,
    pub fail: usize,
    pub error: usize,
    pub inconclusive: usize,
}

impl Tally {
    pub(crate) fn add(&mut self, verdict: Verdict) {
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

    pub fn count(&self) -> Count {
        Count { passes: self.pass, trials: self.total() }
    }

    pub fn worst(&self) -> Verdict {
        match self {
            Self { fail: 1.., .. } => Verdict::Fail,
            Self { error: 1.., .. } => Verdict::Error,
            Self { inconclusive: 1.., .. } => Verdict::Inconclusive,
            _ => Verdict::Pass,
        }
    }
}
