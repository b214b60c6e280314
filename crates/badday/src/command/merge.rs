//! `badday merge`

use badday_record::Record;
use badday_report::terminal::run_summary;

use super::shared::{conclude_against, print_comparison};
use crate::cli::MergeArgs;
use crate::exit::{Exit, Failure};
use crate::output::print_line;

pub fn run(args: &MergeArgs) -> Result<Exit, Failure> {
    let shard = args.baseline.is_given().then(|| Record::open(&args.shards[0])).transpose()?;
    let baseline =
        args.baseline.open(shard.iter().flat_map(|it| &it.manifest.cases).map(|case| &case.name))?;
    let mut record = Record::merge(&args.shards, args.out.as_deref())?;
    let (exit, comparison) = conclude_against(baseline.as_ref(), &mut record, false)?;
    print_line(run_summary::whole(&record)?);
    print_comparison(comparison);
    Ok(exit)
}
