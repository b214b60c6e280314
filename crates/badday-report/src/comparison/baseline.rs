//! The earlier run that `--baseline` names.

use std::path::Path;

use badday_record::Record;

use crate::error::ReportError;
use crate::summary::summarize;

/// Its trials stay readable even if a new run takes its folder.
pub struct Baseline(pub(crate) Record);

impl Baseline {
    /// Refuses one that has no trial of any of the `cases` of the run to judge.
    pub fn open<'a>(path: &Path, cases: impl IntoIterator<Item = &'a String>) -> Result<Self, ReportError> {
        let mut record = Record::open(path)?.require_run()?;
        let mut shared = cases.into_iter().filter_map(|name| record.results.index_of(name));
        if shared.all(|index| record.results.cases[index].entries.is_empty()) {
            return Err(ReportError::UnrelatedBaseline(record.folder));
        }
        summarize(&mut record);
        Ok(Self(record))
    }

    /// Refuses to be the baseline of the record in `folder`, if it is that record.
    pub fn require_apart_from(&self, folder: &Path) -> Result<(), ReportError> {
        let is_own = self.0.require_apart_from(Some(folder)).is_err();
        if is_own { Err(ReportError::OwnBaseline(folder.to_owned())) } else { Ok(()) }
    }
}
