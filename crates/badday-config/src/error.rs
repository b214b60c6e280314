//! Why the options, the project file or the cases do not make a run.

use badday_core::Problem;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// Every mistake that was found in the user's files. There is at least one.
    #[error("{}", .0[0])]
    Files(Vec<Problem>),
    #[error("there is no file, folder or built-in case `{name}`")]
    UnknownCase { name: String, help: String },
    #[error("there is no suite `{name}`")]
    UnknownSuite { name: String, help: String },
    #[error("`{0}` is a suite")]
    SuiteAsCase(String),
    #[error("`{0}` is a folder")]
    FolderAsHappyPath(String),
    #[error("{flag} needs {needed}")]
    MissingOption { flag: &'static str, needed: &'static str },
    /// With the reason why the world's servers did not list their tools.
    #[error("{0}")]
    BrokenUpstream(String),
}

impl From<Problem> for ConfigError {
    fn from(problem: Problem) -> Self {
        Self::Files(vec![problem])
    }
}

impl ConfigError {
    /// How to correct the input. There is none where the machine is at fault, or where a [`Problem`] has its own.
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::UnknownCase { help, .. } | Self::UnknownSuite { help, .. } => help.clone(),
            Self::SuiteAsCase(name) => format!("write --suite {name}"),
            Self::FolderAsHappyPath(_) => "name the one happy path to start from".into(),
            Self::MissingOption { .. } => "`badday run --help` shows the flags of each kind of agent".into(),
            Self::Files(_) | Self::BrokenUpstream(_) => return None,
        })
    }
}
