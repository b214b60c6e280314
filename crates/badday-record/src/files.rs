//! The names of the files in a run's folder.

use std::path::Path;

/// The newest format of `run.json` and `trials.jsonl` that this release reads, and the one that it writes.
pub const FORMAT: u32 = 1;
pub const RUN: &str = "run.json";
pub const TRIALS: &str = "trials.jsonl";
pub const HTML: &str = "report.html";
pub const MARKDOWN: &str = "summary.md";
pub const JUNIT: &str = "junit.xml";
/// The folder of the cases that an exploration writes.
pub const FOUND: &str = "found";
pub(crate) const FILES: [&str; 5] = [RUN, TRIALS, HTML, MARKDOWN, JUNIT];

/// Whether this is one of a record's files, and not a file of the user's that has the same name.
pub fn is_part(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_prefix('.').and_then(|draft| draft.strip_suffix(".new")).unwrap_or(&name);
    FILES.contains(&name) && [RUN, TRIALS].iter().all(|sibling| path.with_file_name(sibling).is_file())
}
