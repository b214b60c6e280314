//! `badday merge`

use badday_record::Record;
use badday_report::terminal::run_summary;

use super::shared::conclude;
use crate::cli::MergeArgs;
use crate::exit::{Exit, Failure};
use crate::output::print_line;

pub fn run(args: &MergeArgs) -> Result<Exit, Failure> {
    let mut record = Record::merge(&args.shards, args.out.as_deref())?;
    let exit = conclude(&mut record, false)?;
    print_line(run_summary::whole(&record)?);
    Ok(exit)
}
