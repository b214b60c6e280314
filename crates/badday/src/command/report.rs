//! `badday report`

use std::path::Path;

use crate::exit::{Exit, Failure};
use crate::record::Record;
use crate::report;
use crate::terminal::scoreboard;

pub fn run(folder: &Path) -> Result<Exit, Failure> {
    let mut record = Record::take(folder)?;
    let exit = report::refresh(&mut record)?;
    scoreboard::show(&record).map(|()| exit)
}
