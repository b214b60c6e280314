//! What `run.json` holds of an exploration.

use badday_core::{Estimate, Verdict};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Exploration {
    pub depth: u8,
    pub budget: usize,
    /// Why no fault was tried, or why the record has no result.
    pub halted: Option<String>,
    /// The number of the clean trial that halted it.
    pub clean_failure: Option<usize>,
    /// What the clean runs agreed on, where the case has no goal.
    pub goal: Option<String>,
    /// Whether they wrote nothing, so that this goal asks only for a call.
    pub is_goal_blank: bool,
    /// Each function that writes and ran inside a call, with that call's tool.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inner_writes: Vec<(String, String)>,
    pub points: Points,
    pub findings: Vec<Finding>,
    pub map: Map,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Points {
    pub survived: usize,
    pub failed: usize,
    pub undecided: usize,
    pub not_reached: usize,
    pub not_tried: usize,
    /// Left out, as they are like another.
    pub equivalent: usize,
    /// Of those not reached, the ones at which the agent failed with no fault at all.
    pub failed_unprovoked: usize,
}

/// What came of a point. The worst is last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PointOutcome {
    DoesNotApply,
    NotTried,
    NotReached,
    Survived,
    Undecided,
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub cause: String,
    pub title: String,
    pub remedy: String,
    pub faults: Vec<String>,
    /// Missing where the agent broke.
    pub check: Option<String>,
    pub evidence: String,
    pub case: String,
    /// From the record's folder.
    pub file: String,
    /// Of the reruns. The trial that found it would bias the rate.
    pub failed: usize,
    pub reruns: usize,
    pub rate: Option<Estimate>,
    /// Whether the reruns took one recorded way to the fault.
    #[serde(rename = "shares_a_past")]
    pub uses_replay: bool,
    /// Those at which it showed.
    pub tools: Vec<String>,
    /// The other points that failed for this cause.
    pub others: Vec<String>,
}

/// Tools against faults.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Map {
    pub faults: Vec<String>,
    pub tools: Vec<Tool>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    /// Whether the agent called it at all.
    pub reached: bool,
    /// One for each of the map's faults.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Cell {
    /// The worst among the points whose last fault this is.
    #[serde(rename = "fate")]
    pub outcome: PointOutcome,
    /// The first that had that outcome.
    pub case: Option<String>,
}

impl Exploration {
    /// As a record shows it if its process is killed.
    pub fn begin(depth: u8, budget: usize) -> Self {
        Self { depth, budget, halted: Some("its process ended before it did".to_owned()), ..Self::default() }
    }

    pub fn verdict(&self) -> Verdict {
        let Points { survived, undecided, failed_unprovoked, .. } = self.points;
        match () {
            () if !self.findings.is_empty() => Verdict::Fail,
            () if self.halted.is_some() => Verdict::Error,
            () if undecided + failed_unprovoked > 0 || survived == 0 => Verdict::Inconclusive,
            () => Verdict::Pass,
        }
    }
}
