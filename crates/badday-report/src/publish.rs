//! Writes the reports into a run's folder. The record must be summarized.

use badday_record::{Contents, HTML, JUNIT, MARKDOWN, RUN, Record};

use crate::error::ReportError;
use crate::{html, junit, markdown};

/// Marks the run as finished, and writes `run.json` with the reports.
pub fn finish_run(record: &mut Record, exit_code: u8) -> Result<(), ReportError> {
    record.manifest.finished.get_or_insert_with(badday_record::now);
    record.manifest.exit_code = Some(exit_code);
    let mut files = render(record)?;
    // Last, so that it says the run finished only if all else is there.
    files.push((RUN, record.manifest_contents()));
    Ok(record.publish(&files)?)
}

/// Writes the reports of a stored run, and leaves its record as it is.
pub fn write_reports(record: &Record) -> Result<(), ReportError> {
    Ok(record.publish(&render(record)?)?)
}

fn render(record: &Record) -> Result<Vec<(&'static str, Contents<'_>)>, ReportError> {
    let whole = |text: String| -> Contents { Box::new(move |out| out.write_all(text.as_bytes())) };
    Ok(vec![
        (HTML, Box::new(|out| html::write_page(record, out))),
        (MARKDOWN, whole(markdown::summary(record)?)),
        (JUNIT, whole(junit::xml(record)?)),
    ])
}
