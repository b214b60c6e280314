//! Why a record could not be read, written, resumed or merged.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use badday_core::Problem;
use badday_files::terminal::count;

use crate::files::{FORMAT, FOUND, RUN, TRIALS};
use crate::shard::Shard;
use crate::text::listing;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    Damaged(#[from] Problem),
    #[error("there is no run in `{path}`")]
    NotFound { path: PathBuf, run_below: Option<PathBuf> },
    #[error("`{0}` is read, so it cannot be --out too")]
    OutputIsInput(PathBuf),
    #[error("`{0}` holds an exploration, not a run")]
    IsExploration(PathBuf),
    #[error("the record cannot go in `{folder}`: {source}")]
    Unwritable { folder: PathBuf, source: io::Error },
    #[error("could not write {what} in `{folder}`: {source}")]
    Write { what: &'static str, folder: PathBuf, source: io::Error },
    #[error("could not read {TRIALS} back: {0}")]
    ReadBack(LineError),
    #[error(transparent)]
    Append(LineError),
    #[error("the run in `{folder}` cannot be resumed, as it had other conditions")]
    ResumeConflict { folder: PathBuf, differences: String },
    #[error(transparent)]
    Merge(#[from] MergeError),
}

/// Why a trial cannot be a line of `trials.jsonl`.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The parser is given one line, so its line number would mislead.
    #[error("{}", .0.to_string().replace("at line 1 column", "at column"))]
    Json(#[from] serde_json::Error),
    #[error("it is nested over {0} deep")]
    TooDeep(usize),
    #[error("it has format {0}, and this release reads {FORMAT} at most")]
    NewerFormat(u32),
    #[error("a call is missing from its journal")]
    MissingCall,
    #[error("trial {number} of `{case}` is no part of this run")]
    NotInRun { case: String, number: usize },
    #[error("trial {number} of `{case}` is over 4 GiB")]
    TooLarge { case: String, number: usize },
    #[error("trial {number} of `{case}` is there twice")]
    Duplicate { case: String, number: usize },
}

/// Why some records are not the shards of one run.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("`{0}` is no shard")]
    NotAShard(PathBuf),
    #[error("`{}` is shard {}, and `{}` is shard {}", .folders[0].display(), .shards[0], .folders[1].display(), .shards[1])]
    OtherCount { folders: [PathBuf; 2], shards: [Shard; 2] },
    #[error("`{}` and `{}` were run under different conditions", .folders[0].display(), .folders[1].display())]
    Conflict { folders: [PathBuf; 2], differences: String },
    #[error("`{}` and `{}` are both shard {shard}", .folders[0].display(), .folders[1].display())]
    Duplicate { folders: [PathBuf; 2], shard: Shard },
    #[error("shard {0} is missing")]
    MissingShard(Shard),
    #[error("shards {} are missing", listing(.0.iter().map(Shard::to_string)))]
    MissingShards(Vec<Shard>),
    #[error("shard {shard} in `{}` is missing {}", .folder.display(), count(*.trials, "trial"))]
    MissingTrials { shard: Shard, folder: PathBuf, trials: usize },
}

impl RecordError {
    /// How to correct the input. There is none where the machine is at fault, or where a [`Problem`] has its own.
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::NotFound { run_below: Some(folder), .. } => {
                format!("there is one in `{}`", folder.display())
            }
            Self::NotFound { .. } => format!("name a folder that has {RUN} and {TRIALS}"),
            Self::OutputIsInput(_) => "name another folder".into(),
            Self::IsExploration(folder) => {
                format!("`badday run {}` runs the cases that it found", folder.join(FOUND).display())
            }
            Self::Unwritable { source, .. } => match source.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => return None,
                ErrorKind::ResourceBusy => "wait until it has ended".into(),
                _ => "give --out a folder that you can write to".into(),
            },
            Self::ResumeConflict { differences, .. } => format!("then and now differ in {differences}"),
            Self::Merge(error) => error.help(),
            Self::Damaged(_) | Self::Write { .. } | Self::ReadBack(_) | Self::Append(_) => return None,
        })
    }
}

impl MergeError {
    fn help(&self) -> String {
        match self {
            Self::NotAShard(_) => "make each part with `run --shard I/N`".into(),
            Self::OtherCount { .. } => "the shards of one run have the same N".into(),
            Self::Conflict { differences, .. } => format!("they differ in {differences}"),
            Self::Duplicate { .. } => "name each shard once".into(),
            Self::MissingShard(_) | Self::MissingShards(_) => "name the folder of every shard".into(),
            Self::MissingTrials { .. } => "run that shard again with --resume".into(),
        }
    }
}
