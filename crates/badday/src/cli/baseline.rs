//! The flag that names an earlier run to compare with.

use std::path::PathBuf;

use badday_report::{Baseline, ReportError};
use clap::Args;

#[derive(Args)]
pub struct BaselineArgs {
    /// Show in the reports what got better or worse since this run. It does not change the exit code
    #[arg(long, value_name = "RUN")]
    baseline: Option<PathBuf>,
}

impl BaselineArgs {
    pub fn is_given(&self) -> bool {
        self.baseline.is_some()
    }

    /// `cases` are the names of those of the run to judge.
    pub fn open<'a>(
        &self,
        cases: impl IntoIterator<Item = &'a String>,
    ) -> Result<Option<Baseline>, ReportError> {
        self.baseline.as_deref().map(|path| Baseline::open(path, cases)).transpose()
    }
}
