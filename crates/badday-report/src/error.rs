//! Why a report or a comparison could not be made.

use badday_record::RecordError;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("could not make junit.xml: {0}")]
    Junit(#[from] quick_junit::SerializeError),
    #[error("these runs have no case in common")]
    NoCommonCase,
}

impl ReportError {
    /// How to correct the input. There is none where the machine is at fault.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::Record(error) => error.help(),
            Self::Junit(_) => None,
            Self::NoCommonCase => Some("cases are matched by name".into()),
        }
    }
}
