//! What the reports say of a run as a whole. Its record must be summarized.

use badday_core::Verdict;
use badday_files::terminal::count;
use badday_record::conditions::{self, short};
use badday_record::{Record, Statistics, Summary, TrialEntry};

use crate::document::{Block, Cell};
use crate::exploration;
use crate::summary::is_whole_shard;
use crate::wording::{duration, interval, percent, points};

pub(crate) const MOST_TRIALS_SHOWN: usize = 10;
const USUAL_K: usize = 5;

pub(crate) fn headline(record: &Record) -> String {
    if let Some(explored) = &record.manifest.exploration {
        return exploration::headline(explored);
    }
    let words = match record.summary().verdict {
        Some(Verdict::Pass) => "The gate is met",
        Some(Verdict::Fail) => "The gate is missed",
        Some(Verdict::Error) => "The gate is missed, with errors",
        Some(Verdict::Inconclusive) => "The gate is missed, with inconclusive trials",
        None if is_whole_shard(record) => "This shard is done",
        None => "The gate is undecided",
    };
    words.to_owned()
}

/// `4 cases: 1 passed, 3 failed`
pub(crate) fn totals(record: &Record) -> String {
    if let Some(explored) = &record.manifest.exploration {
        return exploration::totals(explored);
    }
    let cases = &record.manifest.cases;
    let open = if record.manifest.was_interrupted() { "interrupted" } else { "undecided" };
    let kinds = [
        (Some(Verdict::Pass), "passed"),
        (Some(Verdict::Fail), "failed"),
        (Some(Verdict::Error), "with errors"),
        (Some(Verdict::Inconclusive), "inconclusive"),
        (None, open),
    ];
    let parts = kinds.into_iter().filter_map(|(verdict, how)| {
        let number = cases.iter().filter(|case| case.verdict == verdict).count();
        (number > 0).then(|| format!("{number} {how}"))
    });
    format!("{}: {}", count(cases.len(), "case"), parts.collect::<Vec<_>>().join(", "))
}

/// Each case that has not met its gate, by index, with its worst trial.
pub(crate) fn not_passed(record: &Record) -> Vec<(usize, &TrialEntry)> {
    // Of an exploration's cases, one stands for each finding.
    let is_shown = |index: usize| {
        let found = record.manifest.exploration.as_ref().map(|explored| &explored.findings);
        index == 0
            || found.is_none_or(|all| all.iter().any(|it| it.case == record.manifest.cases[index].name))
    };
    let cases = record.results.cases.iter().enumerate();
    let unmet = cases.filter(|(index, case)| case.verdict() != Some(Verdict::Pass) && is_shown(*index));
    unmet.filter_map(|(index, case)| Some((index, case.worst_not_passed()?))).collect()
}

pub(crate) fn remarks(record: &Record) -> Vec<Block> {
    let Summary { flags, notes, .. } = record.summary();
    flags.iter().cloned().map(Block::Flag).chain(notes.iter().cloned().map(Block::Note)).collect()
}

pub(crate) fn gates(record: &Record) -> Option<Block> {
    let rows = record.manifest.suites.iter().flat_map(|suite| {
        suite.gate_results.iter().map(|result| {
            let name = Cell::Name(suite.name.clone().unwrap_or_default());
            vec![Cell::Verdict(result.verdict), name, Cell::Text(result.evidence.clone())]
        })
    });
    Block::table(&["gate", "suite", "condition"], rows.collect())
}

pub(crate) fn categories(record: &Record) -> Option<Block> {
    let Summary { categories, overall, .. } = record.summary();
    let k = shown_k(record);
    let each = categories.iter().map(|category| (category.name.replace('_', " "), &category.statistics));
    let all = (categories.len() > 1).then(|| ("all".to_owned(), overall));
    let rows = each.chain(all).map(|(name, statistics)| {
        let lead = [Cell::Text(name), Cell::Number(statistics.cases.to_string())];
        lead.into_iter().chain(figures(statistics, k)).collect()
    });
    Block::table(&titles(["category", "cases"], k), rows.collect())
}

/// The cases with these indexes.
pub(crate) fn cases(record: &Record, indexes: &[usize]) -> Option<Block> {
    let k = shown_k(record);
    let rows = indexes.iter().filter_map(|index| {
        let case = &record.manifest.cases[*index];
        let lead = [Cell::Verdict(case.verdict), Cell::Name(case.name.clone())];
        Some(lead.into_iter().chain(figures(case.statistics.as_ref()?, k)).collect())
    });
    Block::table(&titles(["verdict", "case"], k), rows.collect())
}

/// Those that were observed, and the digests.
pub(crate) fn conditions(record: &Record) -> Vec<(String, String)> {
    let run = &record.manifest;
    let digests =
        [("cases", &run.digests.cases), ("worlds", &run.digests.worlds), ("tools", &run.digests.tools)];
    let digests = digests.map(|(name, digest)| (format!("digest of {name}"), digest.clone()));
    let times =
        [("started".to_owned(), Some(run.started.clone())), ("finished".to_owned(), run.finished.clone())];
    let all = conditions::of(run).into_iter().map(|it| (it.name, it.value)).chain(digests).chain(times);
    all.filter_map(|(name, value)| Some((name, short(&value?).to_owned()))).collect()
}

/// The `k` of pass^k that tables show: the usual one, if every case has that many trials planned.
pub(crate) fn shown_k(record: &Record) -> usize {
    record
        .manifest
        .cases
        .iter()
        .map(|case| case.planned)
        .filter(|planned| *planned > 1)
        .fold(USUAL_K, usize::min)
}

fn titles(lead: [&str; 2], k: usize) -> Vec<String> {
    let pass_k = format!("pass^{k}");
    let figures = ["passed", "rate", "95% interval", &pass_k, "drop", "p50", "p95", "tokens/trial"];
    lead.into_iter().chain(figures).map(str::to_owned).collect()
}

fn figures(statistics: &Statistics, k: usize) -> [Cell; 8] {
    // A scripted agent runs on a simulated clock.
    let times = statistics.latency_ms.filter(|times| times.max > 0);
    [
        Some(format!("{}/{}", statistics.passes, statistics.trials)),
        statistics.pass_rate.map(|rate| percent(rate.value)),
        statistics.pass_rate.map(interval),
        statistics.pass_k.get(k - 1).copied().map(percent),
        statistics.drop.map(|drop| points(drop.value)),
        times.map(|times| duration(times.p50)),
        times.map(|times| duration(times.p95)),
        statistics.tokens.map(|tokens| tokens.for_each_trial().to_string()),
    ]
    .map(Cell::number)
}
