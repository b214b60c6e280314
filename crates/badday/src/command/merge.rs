//! `badday merge`

use badday_record::Record;
use badday_report::terminal::scoreboard;

use super::shared::conclude;
use crate::cli::MergeArgs;
use crate::exit::{Exit, Failure};
use crate::output::say;

pub fn run(args: &MergeArgs) -> Result<Exit, Failure> {
    let mut record = Record::merge(&args.shards, args.out.as_deref())?;
    let exit = conclude(&mut record, false)?;
    say(scoreboard::whole(&record)?);
    Ok(exit)
}
