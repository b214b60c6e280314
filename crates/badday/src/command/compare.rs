//! `badday compare`

use badday_record::Record;
use badday_report::terminal::document;
use badday_report::{Comparison, ComparisonVerdict, markdown, summarize};

use crate::cli::{CompareArgs, Format};
use crate::exit::{Exit, Failure};
use crate::output::print_line;

pub fn run(args: &CompareArgs) -> Result<Exit, Failure> {
    let (mut before, mut after) =
        (Record::open(&args.before)?.require_run()?, Record::open(&args.after)?.require_run()?);
    summarize(&mut before);
    summarize(&mut after);
    let comparison = Comparison::of(&before, &after)?;
    let (details, conclusion) = (comparison.details(), comparison.conclusion());
    // A terminal is read from its end, and a page from its start.
    let text = match args.format {
        Format::Text => document::render(&details) + &document::render(&conclusion),
        Format::Markdown => markdown::render(&conclusion) + &markdown::render(&details),
        Format::Json => format!("{:#}", serde_json::json!(comparison)),
    };
    print_line(text.trim_end());
    Ok(match comparison.verdict() {
        ComparisonVerdict::Regression => Exit::Failed,
        ComparisonVerdict::TooFewTrials => Exit::Undecided,
        ComparisonVerdict::Improvement | ComparisonVerdict::NoChange => Exit::Success,
    })
}
