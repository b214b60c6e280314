//! What the trials add up to: statistics, the gates' verdicts, and what a reader should be told.

mod gates;
mod remarks;
mod statistics;

use std::collections::BTreeMap;

use badday_core::{Category, Verdict};
use badday_record::exploration::Exploration;
use badday_record::{CategorySummary, Record, Summary};

pub(crate) use gates::case_verdict;
pub use remarks::prompt_flag;
pub(crate) use statistics::statistics_of;

const HAPPY_PATH: &str = "happy_path";

/// Fills in all of `run.json` that follows from the trials, and gives the verdict of the gates, if they have one.
pub fn summarize(record: &mut Record) -> Option<Verdict> {
    let all: Vec<usize> = (0..record.manifest.cases.len()).collect();
    let mut members: BTreeMap<Option<Category>, Vec<usize>> = BTreeMap::new();
    for index in all.iter().copied() {
        let (case_results, statistics) =
            (&record.results.cases[index], statistics_of(record, &[index], &all));
        let case = &mut record.manifest.cases[index];
        (case.trials, case.verdict, case.statistics) =
            (Some(case_results.tally), case_results.verdict(), Some(statistics));
        let categories =
            case.categories.iter().copied().map(Some).chain(case.is_happy_path().then_some(None));
        categories.for_each(|category| members.entry(category).or_default().push(index));
    }
    for index in 0..record.manifest.suites.len() {
        let suite = &record.manifest.suites[index];
        let statistics = statistics_of(record, &suite.cases, &suite.cases);
        let has_gate = record.manifest.exploration.is_none();
        let gate_results = if has_gate { gates::judge_suite(record, suite, &statistics) } else { Vec::new() };
        let suite = &mut record.manifest.suites[index];
        suite.verdict = gates::combine(gate_results.iter().map(|result| result.verdict));
        (suite.gate_results, suite.statistics) = (gate_results, Some(statistics));
    }
    let categories = members.into_iter().map(|(category, cases)| CategorySummary {
        name: category.map_or(HAPPY_PATH.to_owned(), |category| category.to_string()),
        statistics: statistics_of(record, &cases, &all),
    });
    let verdict = gates::combine(record.manifest.suites.iter().map(|suite| suite.verdict));
    let verdict = record.manifest.exploration.as_ref().map(Exploration::verdict).or(verdict);
    record.manifest.summary = Some(Summary {
        verdict,
        flags: remarks::flags(record),
        notes: remarks::notes(record),
        overall: statistics_of(record, &all, &all),
        categories: categories.collect(),
    });
    verdict
}

/// Such a record has done its part, though it cannot meet a gate alone.
pub fn is_whole_shard(record: &Record) -> bool {
    record.manifest.shard.is_some() && record.results.missing() == 0
}
