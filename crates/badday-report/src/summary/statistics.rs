//! The figures of a case, or of several together.

use std::collections::BTreeMap;

use badday_core::{Estimate, pass_k, percentile};
use badday_model::Tokens;
use badday_record::{Costs, Latency, Record, Statistics, TokenTotals};

const LARGEST_K: usize = 20;

/// Of the cases with these indexes. Their happy paths are looked for in `scope`.
pub(crate) fn statistics_of(record: &Record, cases: &[usize], scope: &[usize]) -> Statistics {
    let of_cases = || cases.iter().map(|index| &record.results.cases[*index]);
    let costs = || of_cases().map(|case| &case.costs);
    let counts: Vec<_> =
        of_cases().map(|case| case.independent.count()).filter(|count| count.trials > 0).collect();
    let mean_pass_k = |k| {
        let sum: f64 = counts.iter().map(|count| pass_k(*count, k)).sum::<Option<_>>()?;
        (!counts.is_empty()).then(|| sum / counts.len() as f64)
    };
    let token_totals = TokenTotals {
        tokens: costs().map(|case| case.tokens).fold(Tokens::default(), Tokens::plus),
        trials: costs().map(|case| case.trials_with_tokens).sum(),
    };
    Statistics {
        cases: cases.len(),
        trials: of_cases().map(|case| case.tally.total()).sum(),
        passes: of_cases().map(|case| case.tally.pass).sum(),
        pass_rate: Estimate::mean(counts.iter().map(|count| (1.0, *count))),
        pass_k: (1..=LARGEST_K).map_while(mean_pass_k).collect(),
        drop: drop_from_happy_path(record, cases, scope),
        latency_ms: latency(costs()),
        tokens: (token_totals.trials > 0).then_some(token_totals),
    }
}

fn latency<'a>(costs: impl Iterator<Item = &'a Costs>) -> Option<Latency> {
    let mut times = BTreeMap::new();
    costs.flat_map(|case| &case.times).for_each(|(time, count)| *times.entry(*time).or_default() += count);
    let at = |percent| percentile(&times, percent);
    Some(Latency { p50: at(50)?, p90: at(90)?, p95: at(95)?, p99: at(99)?, max: at(100)? })
}

/// Each case with faults is set against the happy paths of its task, or else those of its world.
fn drop_from_happy_path(record: &Record, cases: &[usize], scope: &[usize]) -> Option<Estimate> {
    let (run, count) = (&record.manifest, |index: usize| record.results.cases[index].independent.count());
    let tried = |among: &[usize], is_happy: bool| -> Vec<usize> {
        let fits = |index: &usize| run.cases[*index].is_happy_path() == is_happy && count(*index).trials > 0;
        among.iter().copied().filter(fits).collect()
    };
    let (happy, mut weights, mut faulty) = (tried(scope, true), BTreeMap::<usize, f64>::new(), Vec::new());
    for index in tried(cases, false) {
        let case = &run.cases[index];
        let in_world = happy.iter().copied().filter(|other| run.share_world(case, &run.cases[*other]));
        let (of_task, others): (Vec<_>, Vec<_>) =
            in_world.partition(|other| run.cases[*other].turns == case.turns);
        let baseline = if of_task.is_empty() { others } else { of_task };
        baseline.iter().for_each(|other| *weights.entry(*other).or_default() += 1.0 / baseline.len() as f64);
        faulty.extend((!baseline.is_empty()).then(|| (1.0, count(index))));
    }
    let baseline = Estimate::mean(weights.into_iter().map(|(index, weight)| (weight, count(index))))?;
    Some(baseline.minus(Estimate::mean(faulty)?))
}
