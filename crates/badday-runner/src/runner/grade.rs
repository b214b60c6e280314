//! Grades a trial, and runs the program of a `command` check for it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, Ending, Trial, UngradedTrial};
use badday_process::{self as process, End};
use serde_json::Value;
use tokio::process::Command;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

const EVIDENCE_BYTES: usize = 2000;
const TIME_TO_END_A_PROGRAM: Duration = Duration::from_secs(4);

/// A check cannot be interrupted, so grading has a thread of its own, which is left behind if it takes too long.
pub async fn grade(
    case: &Case,
    played: UngradedTrial,
    ending: Ending,
    timeout: Duration,
    interrupt: &CancellationToken,
) -> Trial {
    let (played, folder, runtime) = (Arc::new(played), case.folder.clone(), Handle::current());
    let grading = tokio::task::spawn_blocking({
        let (played, ending, interrupt) = (played.clone(), ending.clone(), interrupt.clone());
        move || {
            played.grade(ending, &|argv, trial| {
                let stop = tokio::time::timeout(timeout, interrupt.cancelled());
                runtime.block_on(judge(argv, &folder, trial, stop)).map_err(|error| error.to_string())
            })
        }
    });
    let time_limit = async {
        let _ = tokio::time::timeout(timeout, interrupt.cancelled()).await;
        tokio::time::sleep(TIME_TO_END_A_PROGRAM).await;
    };
    tokio::select! {
        graded = grading => graded.unwrap_or_else(|panic| played.ungraded(ending, format!("a check broke: {panic}"))),
        () = time_limit => played.ungraded(ending, "the checks ran out of time; a condition may be too costly".to_owned()),
    }
}

/// Why the program of a `command` check judged nothing.
#[derive(Debug, thiserror::Error)]
enum CommandError {
    #[error("{0} could not be started: {1}")]
    NotStarted(String, std::io::Error),
    #[error("{0} did not finish in time")]
    TimedOut(String),
    #[error("{0} {flood}", flood = process::describe_flood())]
    Flooded(String),
    #[error("{evidence}")]
    Killed { evidence: String },
}

/// Whether the program passed the trial, and the evidence.
async fn judge(
    argv: &[String],
    folder: &Path,
    trial: &Value,
    stop: impl Future,
) -> Result<(bool, String), CommandError> {
    let name = &argv[0];
    let mut command = Command::new(process::find(name, folder).unwrap_or_else(|| PathBuf::from(name)));
    command.args(&argv[1..]).current_dir(Path::new(".").join(folder));
    let output = process::run(command, format!("{trial}\n").as_bytes(), stop).await;
    let output = output.map_err(|error| CommandError::NotStarted(name.clone(), error))?;
    let status = match output.end {
        End::Exited(status) => status,
        End::Stopped(_) => return Err(CommandError::TimedOut(name.clone())),
        End::Flooded => return Err(CommandError::Flooded(name.clone())),
    };
    let printed = process::last_printed(output.stdout, output.stderr, EVIDENCE_BYTES);
    let colon = if printed.is_empty() { "" } else { ": " };
    let evidence = format!("{name} {}{colon}{printed}", process::describe_exit(status));
    if status.code().is_some() {
        Ok((status.success(), evidence))
    } else {
        Err(CommandError::Killed { evidence })
    }
}
