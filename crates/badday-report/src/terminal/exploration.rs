//! An exploration in the terminal: its findings, its map and its totals.

use badday_files::terminal::{BOLD, DIM, RED, clean, paint};
use badday_record::exploration::{Exploration, PointOutcome};
use badday_record::text::listing;
use badday_record::{Record, RecordError};

use super::document;
use super::trial::{TrialReport, quoted};
use crate::exploration::map;
use crate::wording::{faults_in_words, rate_in_words};

pub(super) fn result(record: &Record, exploration: &Exploration) -> Result<String, RecordError> {
    let mut lines = Vec::from_iter(exploration.goal.as_deref().map(goal));
    for (finding, number) in exploration.findings.iter().zip(1..) {
        lines.push(paint(RED.bold(), format!("Finding {number}: {}", clean(&finding.title))));
        let also = (!finding.others.is_empty()).then(|| ("also in", listing(&finding.others)));
        let rows = [
            ("with", faults_in_words(finding)),
            ("rate", rate_in_words(finding)),
            ("remedy", finding.remedy.clone()),
            ("case", record.folder.join(&finding.file).display().to_string()),
        ];
        for (label, text) in rows.into_iter().chain(also) {
            lines.push(format!("  {} {}", paint(DIM, format!("{label:10}")), clean(&text)));
        }
        if exploration.halted.is_none() {
            lines.push(trial_text(record, &finding.case, 1, |report| report.body())?);
        }
    }
    let mut cells = exploration.map.tools.iter().flat_map(|tool| &tool.cells);
    let undecided =
        cells.find(|cell| cell.outcome == PointOutcome::Undecided).and_then(|it| it.case.as_ref());
    // With no finding, this is all that explains the exit code.
    if let Some(case) = undecided.filter(|_| exploration.findings.is_empty()) {
        lines.push(trial_text(record, case, 1, |report| report.render())?);
    }
    lines.push(match &exploration.halted {
        Some(cause) => halt(record, cause, exploration.clean_failure)?,
        None => document::render(&map(exploration)).trim_end().to_owned() + "\n",
    });
    Ok(lines.join("\n"))
}

/// The goal that was learnt from the clean runs.
pub fn goal(text: &str) -> String {
    let lines: String = quoted(text).iter().map(|line| format!("  {line}\n")).collect();
    format!("{}\n{lines}", paint(BOLD, "The case has no goal, so it is what the clean runs agree on:"))
}

/// `trial` is the number of the clean trial that shows the cause.
pub fn halt(record: &Record, cause: &str, trial: Option<usize>) -> Result<String, RecordError> {
    let trial = match trial {
        Some(number) => {
            trial_text(record, &record.manifest.cases[0].name, number, |report| report.render())? + "\n"
        }
        None => String::new(),
    };
    Ok(format!("{trial}{} {}.\n", paint(RED.bold(), "The exploration stopped:"), clean(cause)))
}

/// Empty if the record lacks the trial.
fn trial_text(
    record: &Record,
    case: &str,
    number: usize,
    show: fn(&TrialReport) -> String,
) -> Result<String, RecordError> {
    let index = record.results.index_of(case);
    let Some((index, entry)) =
        index.and_then(|index| Some((index, record.results.cases[index].entry(number)?)))
    else {
        return Ok(String::new());
    };
    Ok(show(&TrialReport::stored(&record.manifest, index, &record.read(entry)?)))
}
