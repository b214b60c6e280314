//! `junit.xml`. A case is a test, and so is each condition on a whole suite. One fails exactly when a gate is
//! not met, so a CI system that reads only this file agrees with the exit code.

use std::time::Duration;

use badday_core::Verdict;
use badday_files::terminal::{brief, clean, count};
use badday_record::exploration::Exploration;
use badday_record::{GateCondition, Record, SuiteEntry, short_reason};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::error::ReportError;
use crate::overview;
use crate::summary::{case_verdict, is_whole_shard};
use crate::terminal::TrialReport;
use crate::wording::{interval, rate_in_words, verdict_word};

const MESSAGE_CHARS: usize = 500;

pub(crate) fn xml(record: &Record) -> Result<String, ReportError> {
    let mut report = Report::new("badday");
    let (summary, conditions) = (record.summary(), overview::conditions(record));
    let remarks: Vec<String> = summary.flags.iter().chain(&summary.notes).map(|text| clean(text)).collect();
    for entry in &record.manifest.suites {
        let mut suite = TestSuite::new(clean(entry.title()));
        suite.add_properties(conditions.iter().map(|(name, value)| (clean(name), clean(value))));
        match &record.manifest.exploration {
            Some(explored) => drop(suite.add_test_cases(tests_of_findings(record, entry, explored))),
            None => {
                for index in &entry.cases {
                    suite.add_test_case(test_of_case(record, entry, *index)?);
                }
            }
        }
        for result in entry.gate_results.iter().filter(|result| result.condition != GateCondition::EachCase) {
            suite.add_test_case(test(
                record,
                entry,
                &format!("gate: {}", result.condition),
                result.verdict,
                &result.evidence,
            ));
        }
        if !remarks.is_empty() {
            suite.set_system_err(remarks.join("\n"));
        }
        suite.set_time(
            suite
                .test_cases
                .iter()
                .filter_map(|test| test.time)
                .fold(Duration::ZERO, Duration::saturating_add),
        );
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

/// With no finding, one test stands for the whole exploration.
fn tests_of_findings(record: &Record, suite: &SuiteEntry, explored: &Exploration) -> Vec<TestCase> {
    let each = explored.findings.iter().map(|finding| {
        let message = format!("{}: {}", finding.title, finding.evidence);
        let mut test = test(record, suite, &finding.case, Some(Verdict::Fail), &message);
        test.status.set_description(clean(&format!("It {}. {}", rate_in_words(finding), finding.remedy)));
        test
    });
    let totals = explored.halted.clone().unwrap_or_else(|| overview::totals(record));
    let whole = explored
        .findings
        .is_empty()
        .then(|| test(record, suite, "explore", Some(explored.verdict()), &totals));
    each.chain(whole).collect()
}

fn test_of_case(record: &Record, suite: &SuiteEntry, index: usize) -> Result<TestCase, ReportError> {
    let (case, case_results) = (&record.manifest.cases[index], &record.results.cases[index]);
    let rate = case.statistics.as_ref().and_then(|statistics| statistics.pass_rate);
    let mut message = format!("{} of {} trials passed", case_results.tally.pass, case_results.tally.total());
    message.extend(rate.map(|rate| format!(" (95% interval {})", interval(rate))));
    if !case_results.is_over() {
        message += &format!(", and the run lacks {}", count(case_results.unplayed(), "trial"));
    }
    let example = case_results.worst_not_passed();
    let example = example.map(|entry| record.read(entry)).transpose()?;
    message.extend(
        example.as_ref().and_then(|stored| short_reason(&stored.trial)).map(|reason| format!(": {reason}")),
    );
    let mut test = test(record, suite, &case.name, case_verdict(record, suite, index), &message);
    if let Some(stored) = &example {
        test.status.set_description(TrialReport::stored(&record.manifest, index, stored).without_colour());
    }
    test.set_time(Duration::from_millis(case_results.costs.total_ms));
    Ok(test)
}

fn test(
    record: &Record,
    suite: &SuiteEntry,
    name: &str,
    verdict: Option<Verdict>,
    message: &str,
) -> TestCase {
    let mut status = match verdict {
        Some(Verdict::Pass) => TestCaseStatus::success(),
        Some(Verdict::Fail) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        None if is_whole_shard(record) => TestCaseStatus::skipped(),
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let message = brief(message, MESSAGE_CHARS);
    status.set_message(&message).set_type(verdict_word(verdict));
    let mut test = TestCase::new(clean(name), status);
    test.set_classname(clean(suite.title())).set_system_out(message);
    test
}
