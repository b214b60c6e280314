//! The reports of a run. All are made from its record, and from nothing else.

mod document;
pub mod exploration;
mod html;
mod junit;
pub mod markdown;
pub mod overview;

use crate::exit::{Exit, Failure};
use crate::record::{self, Contents, HTML, JUNIT, MARKDOWN, RUN, Record};
use crate::summary::summarize;
pub use document::{Block, Cell};

/// Ends a run: judges its gates, and writes `run.json` and the reports.
pub fn conclude(record: &mut Record, exit_instead: Option<Exit>) -> Result<Exit, Failure> {
    let earned = summarize(record);
    let exit = exit_instead.unwrap_or(earned);
    record.manifest.finished.get_or_insert_with(record::now);
    record.manifest.exit_code = Some(exit as u8);
    let mut files = render(record)?;
    // Last, so that it says the run finished only if all else is there.
    files.push((RUN, record.manifest_contents()));
    record.publish(&files).map(|()| exit)
}

/// Writes the reports of a stored run, and leaves its record as it is.
pub fn refresh(record: &mut Record) -> Result<Exit, Failure> {
    let exit = summarize(record);
    record.publish(&render(record)?).map(|()| exit)
}

fn render(record: &Record) -> Result<Vec<(&'static str, Contents<'_>)>, Failure> {
    let whole = |text: String| -> Contents { Box::new(move |out| out.write_all(text.as_bytes())) };
    Ok(vec![
        (HTML, Box::new(|out| html::write_page(record, out))),
        (MARKDOWN, whole(markdown::summary(record)?)),
        (JUNIT, whole(junit::xml(record)?)),
    ])
}
