//! `badday report`

use std::path::Path;

use badday_record::Record;
use badday_report::terminal::run_summary;
use badday_report::write_reports;

use super::shared::{judge, print_comparison};
use crate::cli::BaselineArgs;
use crate::exit::{Exit, Failure};
use crate::output::print_line;

pub fn run(folder: &Path, baseline: &BaselineArgs) -> Result<Exit, Failure> {
    let mut record = Record::take(folder)?;
    if baseline.is_given() {
        record = record.require_run()?;
    }
    let baseline = baseline.open(record.manifest.cases.iter().map(|case| &case.name))?;
    baseline.iter().try_for_each(|baseline| baseline.require_apart_from(&record.folder))?;
    let exit = judge(&mut record);
    let comparison = write_reports(&record, baseline.as_ref())?;
    print_line(run_summary::whole(&record)?);
    print_comparison(comparison);
    Ok(exit)
}
