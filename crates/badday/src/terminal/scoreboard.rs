//! A run in the terminal: a line for each case as it ends, then the failures, the figures and the totals.

use std::time::Duration;

use badday_core::Verdict;

use super::trial::Account;
use super::{BOLD, DIM, badge, document, exploration, paint, say};
use crate::exit::Failure;
use crate::phrase::calls::unfired;
use crate::phrase::{brief, clean, count, interval};
use crate::record::{HTML, Record};
use crate::report::overview::{self, MOST_ACCOUNTS};

const NOTE_CHARS: usize = 100;
const BADGE_WIDTH: usize = "inconclusive".len();

/// A case with no trial has no line.
pub fn case_line(record: &Record, index: usize) -> Result<Option<String>, Failure> {
    let (cases, standing) = (&record.manifest.cases, &record.ledger.cases[index]);
    let Some(example) = standing.example() else { return Ok(None) };
    let (trial, tally, planned) = (record.read(example)?.trial, standing.tally, cases[index].planned);
    let not_fired = Some(unfired(&trial)).filter(|faults| !faults.is_empty() && tally.total() == 1);
    let note =
        overview::reason(&trial).or(not_fired.map(|faults| format!("not fired: {}", faults.join("; "))));
    let rate = badday_core::Estimate::of(standing.independent.count()).filter(|_| planned > 1).map(|rate| {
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
    Ok(Some(format!("{} {}", badge(standing.verdict(), BADGE_WIDTH), columns.trim_end())))
}

/// For a record whose trials were not watched as they ended.
pub fn show(record: &Record) -> Result<(), Failure> {
    for index in (0..record.manifest.cases.len()).filter(|_| record.manifest.exploration.is_none()) {
        case_line(record, index)?.into_iter().for_each(say);
    }
    close(record, None)
}

/// The record must be summarized. `elapsed` is for trials that this process ran.
pub fn close(record: &Record, elapsed: Option<Duration>) -> Result<(), Failure> {
    say("");
    let totals = match &record.manifest.exploration {
        Some(explored) => {
            exploration::show(record, explored)?;
            format!("{}. {}", overview::headline(record), overview::totals(record))
        }
        None => show_cases(record).map(|()| overview::totals(record))?,
    };
    let trials = record.ledger.entries().count();
    let time = elapsed.map(|elapsed| format!(" in {:.1} s", elapsed.as_secs_f64())).unwrap_or_default();
    say(format!(
        "{}{} {}",
        document::render(&overview::remarks(record)),
        paint(BOLD, totals),
        paint(DIM, format!("({}{time})", count(trials, "trial")))
    ));
    say(format!("The record is in {}", clean(&record.folder.display().to_string())));
    if record.ledger.entries().any(|entry| entry.verdict != Verdict::Pass) || trials > 1 {
        say(format!("Every trial is in {}", clean(&record.folder.join(HTML).display().to_string())));
    }
    Ok(())
}

fn show_cases(record: &Record) -> Result<(), Failure> {
    let troubled = overview::troubled(record);
    for (index, example) in troubled.iter().take(MOST_ACCOUNTS) {
        say(Account::stored(&record.manifest, *index, &record.read(example)?).render());
    }
    if let Some(left_out @ 1..) = troubled.len().checked_sub(MOST_ACCOUNTS) {
        say(format!("{} did not pass. The report shows why.\n", count(left_out, "more case")));
    }
    let figures = overview::categories(record).filter(|_| record.ledger.entries().count() > 1);
    let has_suites = record.manifest.suites.iter().any(|suite| suite.name.is_some());
    for table in figures.into_iter().chain(overview::gates(record).filter(|_| has_suites)) {
        say(document::render(&[table]).trim_end().to_owned() + "\n");
    }
    Ok(())
}
