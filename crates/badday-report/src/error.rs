//! Why a report or a comparison could not be made.

use std::path::PathBuf;

use badday_record::RecordError;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("could not make junit.xml: {0}")]
    Junit(#[from] quick_junit::SerializeError),
    #[error("these runs have no case in common")]
    NoCommonCase,
    #[error("the baseline in `{0}` has no trial of any case of this run")]
    UnrelatedBaseline(PathBuf),
    #[error("the run in `{0}` cannot be its own baseline")]
    OwnBaseline(PathBuf),
}

impl ReportError {
    /// How to correct the input. There is none where the machine is at fault.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::Record(error) => error.help(),
            Self::Junit(_) => None,
            Self::OwnBaseline(_) => Some("give --baseline the folder of an earlier run".into()),
            Self::NoCommonCase | Self::UnrelatedBaseline(_) => Some("cases are matched by name".into()),
        }
    }
}
