//! How a caller follows a run.

use badday_record::{Record, RecordError};

/// Each method does nothing unless it is overridden, and `()` overrides none.
pub trait Progress {
    /// This many trials are still to come. It is told again when the number changes.
    fn expect_trials(&self, _trials: usize) {}

    /// A trial is now in the record.
    fn trial_ended(&self) {}

    /// An exploration has met a flaw for the first time, under these faults.
    fn flaw_found(&self, _title: &str, _faults: &str) {}

    /// The case with this index needs no more trials. An error ends the run.
    fn case_ended(&self, _record: &Record, _case: usize) -> Result<(), RecordError> {
        Ok(())
    }
}

impl Progress for () {}
