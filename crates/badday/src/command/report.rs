//! `badday report`

use std::path::Path;

use badday_record::Record;
use badday_report::terminal::run_summary;
use badday_report::write_reports;

use super::shared::judge;
use crate::exit::{Exit, Failure};
use crate::output::print_line;

pub fn run(folder: &Path) -> Result<Exit, Failure> {
    let mut record = Record::take(folder)?;
    let exit = judge(&mut record);
    write_reports(&record)?;
    print_line(run_summary::whole(&record)?);
    Ok(exit)
}
