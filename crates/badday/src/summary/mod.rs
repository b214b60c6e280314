//! What the trials add up to: statistics, the gates' verdicts, and what a reader should be told.

mod gates;
mod remarks;
mod statistics;

use std::collections::BTreeMap;

use badday_core::{Category, Verdict};
use serde::Serialize;

use crate::exit::Exit;
use crate::explore::Exploration;
use crate::record::Record;
pub use gates::{Ruling, case_verdict};
pub use remarks::{Routine, prompt_flag};
pub use statistics::Statistics;

const HAPPY_PATH: &str = "happy_path";

#[derive(Clone, Serialize)]
pub struct Summary {
    /// The gravest of the gates' verdicts. It is missing while none is missed and some are open.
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

/// Fills in all of `run.json` that follows from the trials, and gives the exit code that they earn.
pub fn summarize(record: &mut Record) -> Exit {
    let all: Vec<usize> = (0..record.manifest.cases.len()).collect();
    let mut members: BTreeMap<Option<Category>, Vec<usize>> = BTreeMap::new();
    for index in all.iter().copied() {
        let (standing, statistics) = (&record.ledger.cases[index], Statistics::of(record, &[index], &all));
        let case = &mut record.manifest.cases[index];
        (case.trials, case.verdict, case.statistics) =
            (Some(standing.tally), standing.verdict(), Some(statistics));
        let categories =
            case.categories.iter().copied().map(Some).chain(case.is_happy_path().then_some(None));
        categories.for_each(|category| members.entry(category).or_default().push(index));
    }
    for index in 0..record.manifest.suites.len() {
        let suite = &record.manifest.suites[index];
        let statistics = Statistics::of(record, &suite.cases, &suite.cases);
        let has_gate = record.manifest.exploration.is_none();
        let rulings = if has_gate { gates::rule(record, suite, &statistics) } else { Vec::new() };
        let suite = &mut record.manifest.suites[index];
        suite.verdict = gates::combine(rulings.iter().map(|ruling| ruling.verdict));
        (suite.rulings, suite.statistics) = (rulings, Some(statistics));
    }
    let categories = members.into_iter().map(|(category, cases)| CategorySummary {
        name: category.map_or(HAPPY_PATH.to_owned(), |category| category.to_string()),
        statistics: Statistics::of(record, &cases, &all),
    });
    let verdict = gates::combine(record.manifest.suites.iter().map(|suite| suite.verdict));
    let verdict = record.manifest.exploration.as_ref().map(Exploration::verdict).or(verdict);
    record.manifest.summary = Some(Summary {
        verdict,
        flags: remarks::flags(record),
        notes: remarks::notes(record),
        overall: Statistics::of(record, &all, &all),
        categories: categories.collect(),
    });
    verdict.map_or(if is_whole_shard(record) { Exit::Success } else { Exit::Undecided }, Exit::from)
}

/// Such a record has done its part, though it cannot meet a gate alone.
pub fn is_whole_shard(record: &Record) -> bool {
    record.manifest.shard.is_some() && record.ledger.missing() == 0
}
