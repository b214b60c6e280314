//! What several runs have in common.

use std::collections::BTreeSet;

/// Something about a text or a number that counts only if every run has it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Added(String),
    Removed { from: String, line: String },
    StartedAt { place: String, number: String },
}

#[derive(Default)]
pub(super) struct Consensus {
    pub(super) in_all: BTreeSet<Detail>,
    pub(super) in_any: BTreeSet<Detail>,
    pub(super) runs: usize,
}

impl Consensus {
    pub(super) fn among(runs: impl Iterator<Item = BTreeSet<Detail>>) -> Self {
        let runs: Vec<_> = runs.collect();
        let in_any: BTreeSet<Detail> = runs.iter().flatten().cloned().collect();
        let in_all =
            in_any.iter().filter(|detail| runs.iter().all(|run| run.contains(detail))).cloned().collect();
        Self { in_all, in_any, runs: runs.len() }
    }
}
