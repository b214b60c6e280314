//! A run in the terminal: a line for each case as it ends, then the failures, the figures and the totals.

use std::time::Duration;

use badday_core::Verdict;
use badday_files::terminal::{BOLD, DIM, brief, clean, count, paint};
use badday_record::{HTML, Record, RecordError, short_reason};

use super::trial::TrialReport;
use super::{badge, document, exploration};
use crate::overview::{self, MOST_TRIALS_SHOWN};
use crate::wording::calls::unfired;
use crate::wording::interval;

const NOTE_CHARS: usize = 100;
const BADGE_WIDTH: usize = "inconclusive".len();

/// A case with no trial has no line.
pub fn case_line(record: &Record, index: usize) -> Result<Option<String>, RecordError> {
    let (cases, case_results) = (&record.manifest.cases, &record.results.cases[index]);
    let Some(example) = case_results.example() else { return Ok(None) };
    let (trial, tally, planned) = (record.read(example)?.trial, case_results.tally, cases[index].planned);
    let not_fired = Some(unfired(&trial)).filter(|faults| !faults.is_empty() && tally.total() == 1);
    let note = short_reason(&trial)
        .map(str::to_owned)
        .or(not_fired.map(|faults| format!("not fired: {}", faults.join("; "))));
    let rate =
        badday_core::Estimate::of(case_results.independent.count()).filter(|_| planned > 1).map(|rate| {
            let width = 2 * planned.to_string().len() + 1;
            format!("{:>width$} passed  {:>7}  ", format!("{}/{}", tally.pass, tally.total()), interval(rate))
        });
    let width = cases.iter().map(|case| case.name.chars().count()).max().unwrap_or(0);
    let columns = format!(
        "{:width$}  {}{}",
        clean(&cases[index].name),
        rate.unwrap_or_default(),
        brief(&note.unwrap_or_default(), NOTE_CHARS)
    );
    Ok(Some(format!("{} {}", badge(case_results.verdict(), BADGE_WIDTH), columns.trim_end())))
}

/// For a record whose trials were not shown as they ended: the line of each case, and then the `ending`.
pub fn whole(record: &Record) -> Result<String, RecordError> {
    let mut lines = Vec::new();
    for index in (0..record.manifest.cases.len()).filter(|_| record.manifest.exploration.is_none()) {
        lines.extend(case_line(record, index)?);
    }
    lines.push(ending(record, None)?);
    Ok(lines.join("\n"))
}

/// The record must be summarized. `elapsed` is for trials that this process ran.
pub fn ending(record: &Record, elapsed: Option<Duration>) -> Result<String, RecordError> {
    let mut lines = vec![String::new()];
    let totals = match &record.manifest.exploration {
        Some(explored) => {
            lines.push(exploration::result(record, explored)?);
            format!("{}. {}", overview::headline(record), overview::totals(record))
        }
        None => {
            lines.extend(failures_and_tables(record)?);
            overview::totals(record)
        }
    };
    let trials = record.results.entries().count();
    let time = elapsed.map(|elapsed| format!(" in {:.1} s", elapsed.as_secs_f64())).unwrap_or_default();
    lines.push(format!(
        "{}{} {}",
        document::render(&overview::remarks(record)),
        paint(BOLD, totals),
        paint(DIM, format!("({}{time})", count(trials, "trial")))
    ));
    lines.push(format!("The record is in {}", clean(&record.folder.display().to_string())));
    if record.results.entries().any(|entry| entry.verdict != Verdict::Pass) || trials > 1 {
        lines.push(format!("Every trial is in {}", clean(&record.folder.join(HTML).display().to_string())));
    }
    Ok(lines.join("\n"))
}

fn failures_and_tables(record: &Record) -> Result<Vec<String>, RecordError> {
    let (not_passed, mut parts) = (overview::not_passed(record), Vec::new());
    for (index, example) in not_passed.iter().take(MOST_TRIALS_SHOWN) {
        parts.push(TrialReport::stored(&record.manifest, *index, &record.read(example)?).render());
    }
    if let Some(left_out @ 1..) = not_passed.len().checked_sub(MOST_TRIALS_SHOWN) {
        parts.push(format!("{} did not pass. The report shows why.\n", count(left_out, "more case")));
    }
    let figures = overview::categories(record).filter(|_| record.results.entries().count() > 1);
    let has_suites = record.manifest.suites.iter().any(|suite| suite.name.is_some());
    for table in figures.into_iter().chain(overview::gates(record).filter(|_| has_suites)) {
        parts.push(document::render(&[table]).trim_end().to_owned() + "\n");
    }
    Ok(parts)
}
