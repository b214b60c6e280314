//! Two runs side by side: what differs in their conditions, and which cases moved by more than chance.

mod baseline;
mod page;
mod words;

use badday_core::{Count, Estimate, Move, Pair, Shift, Verdict};
use badday_files::terminal::count;
use badday_record::conditions::{self, Difference};
use badday_record::{CaseResults, Record, Statistics};
use serde::Serialize;

use crate::error::ReportError;
use crate::summary::statistics_of;
pub use baseline::Baseline;

#[derive(Serialize)]
pub struct Comparison {
    format: u32,
    verdict: ComparisonVerdict,
    conditions: Vec<Difference>,
    /// Of the cases that both runs tried.
    overall: Option<Overall>,
    cases: Vec<CaseShift>,
    /// Cases of both runs of which one has no trial that tells of its agent.
    untold: Vec<String>,
    /// Whether it would be a regression if outages counted against the agent.
    turns_on_outages: bool,
    flags: Vec<String>,
    /// Whether one run has a case that the other lacks.
    #[serde(skip)]
    has_unshared_cases: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ComparisonVerdict {
    Regression,
    TooFewTrials,
    Improvement,
    NoChange,
}

#[derive(Serialize)]
struct Overall {
    before: Side,
    after: Side,
    fall: Move,
    rise: Move,
}

#[derive(Serialize)]
struct Side {
    pass_rate: Option<Estimate>,
    p50_ms: Option<u64>,
    p95_ms: Option<u64>,
    tokens_per_trial: Option<u64>,
}

#[derive(Serialize)]
struct CaseShift {
    name: String,
    #[serde(flatten)]
    pair: Pair,
    fall: Move,
    rise: Move,
    /// Missing where there are too few trials to see any.
    least_visible_drop: Option<f64>,
    /// Whether the case or its world was edited between the runs.
    is_edited: bool,
    /// Whether some of its planned trials are missing, or were outages.
    #[serde(skip)]
    has_gaps: bool,
}

impl Comparison {
    /// Both must be summarized.
    pub fn of(before: &Record, after: &Record) -> Result<Self, ReportError> {
        let names = before.manifest.cases.iter().enumerate();
        let shared: Vec<[usize; 2]> =
            names.filter_map(|(old, case)| Some([old, after.results.index_of(&case.name)?])).collect();
        if shared.is_empty() {
            return Err(ReportError::NoCommonCase);
        }
        let of_cases = |[old, new]: [usize; 2]| [&before.results.cases[old], &after.results.cases[new]];
        let is_comparable =
            |indexes: &[usize; 2]| of_cases(*indexes).iter().all(|case| !without_outages(case).is_empty());
        let (comparable, untold): (Vec<_>, Vec<_>) = shared.into_iter().partition(is_comparable);
        let pairs_by = |passed: fn(&CaseResults) -> Vec<bool>| -> Vec<Pair> {
            let pair = |[old, new]: [&CaseResults; 2]| {
                Pair::of(&passed(old), &passed(new), old.has_stopped_early() || new.has_stopped_early())
            };
            comparable.iter().copied().map(of_cases).map(pair).collect()
        };
        let pairs = pairs_by(without_outages);
        let fall = Shift::test(&pairs);
        let rise = Shift::test(&pairs.iter().map(|pair| pair.swapped()).collect::<Vec<_>>());
        let cases = comparable.iter().enumerate().map(|(at, indexes @ [old, new])| {
            let digests = before.manifest.digests_of(*old).zip(after.manifest.digests_of(*new));
            CaseShift {
                name: before.manifest.cases[*old].name.clone(),
                pair: pairs[at],
                fall: fall.cases[at],
                rise: rise.cases[at],
                least_visible_drop: fall.least_visible_drop(at),
                is_edited: digests.is_some_and(|(old, new)| old != new),
                has_gaps: of_cases(*indexes)
                    .iter()
                    .any(|case| !case.is_over() || without_outages(case).len() < case.entries.len()),
            }
        });
        let cases: Vec<CaseShift> = cases.collect();
        let is_unsettled =
            |case: &CaseShift| case.least_visible_drop.is_none() && (case.pair.fell() || case.has_gaps);
        // An agent can bring an outage about, as by a request that breaks the upstream.
        let with_outages = pairs_by(each_trial);
        let turns_on_outages = with_outages != pairs
            && !fall.is_beyond_chance()
            && Shift::test(&with_outages).is_beyond_chance();
        let verdict = match () {
            () if fall.is_beyond_chance() => ComparisonVerdict::Regression,
            () if turns_on_outages || !untold.is_empty() || cases.iter().any(is_unsettled) => {
                ComparisonVerdict::TooFewTrials
            }
            () if rise.is_beyond_chance() => ComparisonVerdict::Improvement,
            () => ComparisonVerdict::NoChange,
        };
        let side = |record, at: usize| {
            let counts = pairs.iter().map(|pair| [pair.before, pair.after][at]);
            Side::of(record, &comparable.iter().map(|indexes| indexes[at]).collect::<Vec<_>>(), counts)
        };
        Ok(Self {
            format: 1,
            verdict,
            conditions: conditions::differences(&before.manifest, &after.manifest),
            overall: (!comparable.is_empty()).then(|| Overall {
                before: side(before, 0),
                after: side(after, 1),
                fall: fall.overall,
                rise: rise.overall,
            }),
            cases,
            turns_on_outages,
            has_unshared_cases: conditions::have_other_cases(&before.manifest, &after.manifest),
            untold: untold.iter().map(|[old, _]| before.manifest.cases[*old].name.clone()).collect(),
            flags: [("Before", before), ("After", after)].into_iter().flat_map(flags).collect(),
        })
    }

    pub fn verdict(&self) -> ComparisonVerdict {
        self.verdict
    }
}

impl Side {
    fn of(record: &Record, cases: &[usize], counts: impl Iterator<Item = Count>) -> Self {
        let Statistics { latency_ms, tokens, .. } = statistics_of(record, cases, &[]);
        Self {
            pass_rate: Estimate::mean(counts.map(|count| (1.0, count))),
            p50_ms: latency_ms.map(|times| times.p50),
            p95_ms: latency_ms.map(|times| times.p95),
            tokens_per_trial: tokens.map(|tokens| tokens.for_each_trial()),
        }
    }
}

/// Whether each trial passed. An outage of the model or of an upstream is no regression of the agent, and is left
/// out. The agent's own crash is not.
fn without_outages(case: &CaseResults) -> Vec<bool> {
    case.entries.iter().filter(|entry| !entry.is_outage).map(|entry| entry.verdict == Verdict::Pass).collect()
}

fn each_trial(case: &CaseResults) -> Vec<bool> {
    case.entries.iter().map(|entry| entry.verdict == Verdict::Pass).collect()
}

fn flags((side, record): (&str, &Record)) -> Vec<String> {
    let outages = record.results.entries().filter(|entry| entry.is_outage).count();
    let left_out =
        (outages > 0).then(|| format!("{} ended in an outage, and did not count.", count(outages, "trial")));
    record.summary().flags.iter().chain(&left_out).map(|flag| format!("{side}: {flag}")).collect()
}
