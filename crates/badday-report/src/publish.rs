//! Writes the reports into a run's folder. The record must be summarized.

use badday_record::{Contents, HTML, JUNIT, MARKDOWN, RUN, Record};

use crate::comparison::{Baseline, Comparison};
use crate::error::ReportError;
use crate::{html, junit, markdown};

/// Marks the run as finished, and writes `run.json` with the reports. Gives the comparison with the baseline.
pub fn finish_run(
    record: &mut Record,
    exit_code: u8,
    baseline: Option<&Baseline>,
) -> Result<Option<Comparison>, ReportError> {
    record.manifest.finished.get_or_insert_with(badday_record::now);
    record.manifest.exit_code = Some(exit_code);
    // Last, so that it says the run finished only if all else is there.
    publish(record, baseline, Some((RUN, record.manifest_contents())))
}

/// Writes the reports of a stored run, and leaves its record as it is. Gives the comparison with the baseline.
pub fn write_reports(
    record: &Record,
    baseline: Option<&Baseline>,
) -> Result<Option<Comparison>, ReportError> {
    publish(record, baseline, None)
}

fn publish(
    record: &Record,
    baseline: Option<&Baseline>,
    last: Option<(&'static str, Contents)>,
) -> Result<Option<Comparison>, ReportError> {
    let before = baseline.map(|baseline| &baseline.0);
    let comparison = before.map(|before| Comparison::of(before, record)).transpose()?;
    let whole = |text: String| -> Contents { Box::new(move |out| out.write_all(text.as_bytes())) };
    let page: Contents = Box::new(|out| html::write_page(record, before.zip(comparison.as_ref()), out));
    let mut files = vec![
        (HTML, page),
        (MARKDOWN, whole(markdown::summary(record, comparison.as_ref())?)),
        (JUNIT, whole(junit::xml(record)?)),
    ];
    if let Some((name, contents)) = last {
        files.push((name, contents));
    }
    record.publish(&files)?;
    drop(files);
    Ok(comparison)
}
