//! Judges a suite by its gate.

use badday_core::{Gate, Verdict};
use badday_files::terminal::count;
use badday_record::{CaseResults, GateCondition, GateResult, Record, Statistics, SuiteEntry};

use crate::wording::{duration, percent, points};

/// A mean that meets its limit on paper can miss it by rounding.
const ROUNDING: f64 = 1e-9;

/// A missed verdict stands whatever the open ones become, and a pass does not.
pub(super) fn combine(verdicts: impl Iterator<Item = Option<Verdict>> + Clone) -> Option<Verdict> {
    let worst = verdicts.clone().flatten().max()?;
    (worst != Verdict::Pass || verdicts.into_iter().all(|verdict| verdict.is_some())).then_some(worst)
}

pub(super) fn judge_suite(record: &Record, suite: &SuiteEntry, statistics: &Statistics) -> Vec<GateResult> {
    let of_cases: Vec<&CaseResults> = suite.cases.iter().map(|index| &record.results.cases[*index]).collect();
    let is_complete = of_cases.iter().all(|case| case.has_all());
    let worst = of_cases.iter().map(|case| case.tally.worst()).max().unwrap_or(Verdict::Inconclusive);
    // `found` is whether the figure is within the limit, and the figure in words.
    let whole = |condition, wanted: String, found: Option<(bool, String)>, missed: Verdict| {
        let (verdict, found) = match found {
            _ if !is_complete => (None, "it needs every trial".to_owned()),
            Some((is_met, figure)) => {
                (Some(if is_met { Verdict::Pass } else { missed }), format!("it is {figure}"))
            }
            None => (Some(worst.max(Verdict::Inconclusive)), "the trials do not give it".to_owned()),
        };
        GateResult { condition, verdict, evidence: format!("{wanted}: {found}") }
    };
    let gate = suite.gate;
    let rate = gate.min_suite_pass_rate.map(|least| {
        let found = statistics.pass_rate.map(|rate| (rate.value >= least - ROUNDING, percent(rate.value)));
        whole(
            GateCondition::MinSuitePassRate,
            format!("the suite's pass rate must be at least {}", percent(least)),
            found,
            worst,
        )
    });
    let drop = gate.max_drop.map(|most| {
        // There is no drop from a happy path that never passes, and that is no merit.
        let is_passed_happy_path = |index: &usize| {
            record.manifest.cases[*index].is_happy_path() && record.results.cases[*index].tally.pass > 0
        };
        let drop = statistics.drop.filter(|_| suite.cases.iter().any(is_passed_happy_path));
        let found = drop.map(|drop| (drop.value <= most + ROUNDING, points(drop.value)));
        whole(
            GateCondition::MaxDrop,
            format!("the drop from the happy path must be at most {}", points(most)),
            found,
            worst,
        )
    });
    let latency = gate.max_p95_seconds.map(|most| {
        let found =
            statistics.latency_ms.map(|times| (times.p95 as f64 / 1000.0 <= most, duration(times.p95)));
        whole(
            GateCondition::MaxP95Seconds,
            format!("the 95th percentile of time must be at most {most} s"),
            found,
            Verdict::Fail,
        )
    });
    let each_case = gate.judges_each_case().then(|| judge_cases(record, suite));
    [each_case, rate, drop, latency].into_iter().flatten().collect()
}

fn judge_cases(record: &Record, suite: &SuiteEntry) -> GateResult {
    let verdicts = suite.cases.iter().map(|index| case_verdict(record, suite, *index));
    let verdicts: Vec<Option<Verdict>> = verdicts.collect();
    let Gate { min_pass_rate, min_lower_bound, .. } = suite.gate;
    let rate = min_pass_rate.map(|least| format!("a pass rate of {}", percent(least)));
    let bound = min_lower_bound.map(|least| format!("a lower bound of {}", percent(least)));
    let wanted = rate.into_iter().chain(bound).collect::<Vec<_>>().join(" and ");
    let met = verdicts.iter().filter(|verdict| **verdict == Some(Verdict::Pass)).count();
    let open = match verdicts.iter().filter(|verdict| verdict.is_none()).count() {
        0 => String::new(),
        open => format!(", {open} undecided"),
    };
    GateResult {
        condition: GateCondition::EachCase,
        verdict: combine(verdicts.iter().copied()),
        evidence: format!(
            "each case must reach {wanted}: {met} of {} did{open}",
            count(verdicts.len(), "case")
        ),
    }
}

/// By this suite's gate alone. One that does not judge single cases lets each pass.
pub(crate) fn case_verdict(record: &Record, suite: &SuiteEntry, index: usize) -> Option<Verdict> {
    record.results.cases[index].verdict_at(suite.gate.passes_needed(record.manifest.cases[index].planned)?)
}
