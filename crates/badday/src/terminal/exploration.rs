//! An exploration in the terminal: its findings, its map and its totals.

use super::trial::{Account, quoted};
use super::{BOLD, DIM, RED, document, paint, say};
use crate::exit::Failure;
use crate::explore::Exploration;
use crate::phrase::{clean, listing};
use crate::record::Record;
use crate::report::exploration::map;

pub(super) fn show(record: &Record, exploration: &Exploration) -> Result<(), Failure> {
    if let Some(cause) = &exploration.halted {
        return halt(record, cause, exploration.clean_failure);
    }
    exploration.goal.iter().for_each(|text| goal(text));
    for (finding, number) in exploration.findings.iter().zip(1..) {
        say(paint(RED.bold(), format!("Finding {number}: {}", clean(&finding.title))));
        let also = (!finding.others.is_empty()).then(|| ("also in", listing(&finding.others)));
        let rows = [
            ("with", finding.faults.join(", then ")),
            ("rate", finding.rate_in_words()),
            ("remedy", finding.remedy.clone()),
            ("case", record.folder.join(&finding.file).display().to_string()),
        ];
        for (label, text) in rows.into_iter().chain(also) {
            say(format!("  {} {}", paint(DIM, format!("{label:10}")), clean(&text)));
        }
        // Without its first line, which the finding's own stands for.
        say(account(record, &finding.case, 1)?.split_once('\n').map_or("", |(_, rest)| rest));
    }
    say(document::render(&map(exploration)).trim_end().to_owned() + "\n");
    Ok(())
}

pub fn goal(text: &str) {
    say(paint(BOLD, "The case has no goal, so it is what the clean runs agree on:"));
    quoted(text).iter().for_each(|line| say(format!("  {line}")));
    say("");
}

/// `trial` is the number of the clean trial that shows the cause.
pub fn halt(record: &Record, cause: &str, trial: Option<usize>) -> Result<(), Failure> {
    if let Some(number) = trial {
        say(account(record, &record.manifest.cases[0].name, number)?);
    }
    say(format!("{} {}.\n", paint(RED.bold(), "The exploration stopped:"), clean(cause)));
    Ok(())
}

fn account(record: &Record, case: &str, number: usize) -> Result<String, Failure> {
    let index = record.ledger.index_of(case);
    let Some((index, entry)) =
        index.and_then(|index| Some((index, record.ledger.cases[index].entry(number)?)))
    else {
        return Ok(String::new());
    };
    Ok(Account::stored(&record.manifest, index, &record.read(entry)?).render())
}
