//! What came of a run, and its text in the manner of Vitest.

use std::fmt::{self, Display, Formatter};

const MOST_FAILURES_SHOWN: usize = 20;
const MOST_BYTES_OF_A_MESSAGE: usize = 2000;

#[derive(Debug)]
pub struct Report {
    pub(crate) files: Vec<FileReport>,
}

#[derive(Debug)]
pub(crate) struct FileReport {
    pub(crate) path: String,
    /// Each test with its name, or why the file could not be loaded.
    pub(crate) tests: Result<Vec<(String, TestResult)>, String>,
    /// What was given to `console`.
    pub(crate) log: String,
}

#[derive(Debug, PartialEq)]
pub(crate) enum TestResult {
    Passed,
    Skipped,
    Failed(String),
}

impl Report {
    pub fn passed(&self) -> bool {
        !self.files.is_empty() && self.first_failure().is_none()
    }

    pub fn skipped_any(&self) -> bool {
        self.results().any(|result| *result == TestResult::Skipped)
    }

    /// The name of the test, or else of the file that could not be loaded, and the message.
    pub fn first_failure(&self) -> Option<(&str, &str)> {
        self.files.iter().find_map(|file| {
            file.failures().next().map(|(test, message)| (test.unwrap_or(&file.path), cut(message)))
        })
    }

    fn results(&self) -> impl Iterator<Item = &TestResult> {
        self.files.iter().flat_map(FileReport::results)
    }
}

impl FileReport {
    fn results(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().flatten().map(|(_, result)| result)
    }

    fn failures(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let of_tests = self.tests.iter().flatten().filter_map(|(name, result)| match result {
            TestResult::Failed(message) => Some((Some(cut(name)), message.as_str())),
            _ => None,
        });
        self.tests.as_ref().err().map(|message| (None, message.as_str())).into_iter().chain(of_tests)
    }

    fn has_failed(&self) -> bool {
        self.failures().next().is_some()
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.files.is_empty() {
            return write!(out, "No test files found, exiting with code 1");
        }
        for file in self.files.iter().filter(|file| !file.log.is_empty()) {
            writeln!(out, "stdout | {}\n{}\n", file.path, cut(file.log.trim_end()))?;
        }
        for file in &self.files {
            let ([failed, _, skipped], all) = (count(file.results()), file.results().count());
            write!(out, " {} {} ({all} ", if file.has_failed() { '❯' } else { '✓' }, file.path)?;
            let total = if all == 1 { "test" } else { "tests" }.to_owned();
            let parts: Vec<_> = [total].into_iter().chain(parts([failed, 0, skipped])).collect();
            writeln!(out, "{})", parts.join(" | "))?;
        }
        let failures = self.files.iter().flat_map(|file| file.failures().map(move |it| (&file.path, it)));
        for (path, (test, message)) in failures.take(MOST_FAILURES_SHOWN) {
            let test = test.map(|name| format!(" > {name}")).unwrap_or_default();
            writeln!(out, "\n FAIL  {path}{test}\n{}", cut(message))?;
        }
        let failed = self.files.iter().filter(|file| file.has_failed()).count();
        writeln!(out, "\n Test Files  {}", summary([failed, self.files.len() - failed, 0]))?;
        write!(out, "      Tests  {}", summary(count(self.results())))
    }
}

/// How many failed, passed and were skipped.
type Counts = [usize; 3];

fn count<'a>(results: impl Iterator<Item = &'a TestResult>) -> Counts {
    results.fold([0; 3], |[failed, passed, skipped], result| match result {
        TestResult::Failed(_) => [failed + 1, passed, skipped],
        TestResult::Passed => [failed, passed + 1, skipped],
        TestResult::Skipped => [failed, passed, skipped + 1],
    })
}

fn parts(counts: Counts) -> impl Iterator<Item = String> {
    let named = counts.into_iter().zip(["failed", "passed", "skipped"]);
    named.filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}"))
}

/// `1 failed | 3 passed (4)`
fn summary(counts: Counts) -> String {
    match counts.iter().sum::<usize>() {
        0 => "no tests".to_owned(),
        all => format!("{} ({all})", parts(counts).collect::<Vec<_>>().join(" | ")),
    }
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES_OF_A_MESSAGE)]
}
