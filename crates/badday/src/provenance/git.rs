//! The state of the user's repository.

use std::path::Path;
use std::time::Duration;

use badday_core::sha256;
use tokio::process::Command;

use crate::record::{Checkout, FILES};

const PATIENCE: Duration = Duration::from_secs(20);

/// Of the folder in which the agent starts, or else of the current one.
pub(super) async fn checkout(cwd: Option<&str>) -> Checkout {
    let folder = Path::new(cwd.filter(|cwd| *cwd != "scratch").unwrap_or("."));
    let Some(commit) = git(folder, &["rev-parse", "--verify", "HEAD"], &[]).await else {
        return Checkout::default();
    };
    // A record that lies in the tree is no change to the project.
    let records = FILES.iter().flat_map(|name| [name.to_string(), format!(".{name}.new")]);
    let paths: Vec<String> = ["--", ":/"]
        .map(str::to_owned)
        .into_iter()
        .chain(records.map(|name| format!(":(top,exclude,glob)**/{name}")))
        .collect();
    let (status, changes) = tokio::join!(
        git(folder, &["status", "--porcelain", "--untracked-files=all"], &paths),
        git(folder, &["diff-index", "--patch", "--full-index", "HEAD"], &paths)
    );
    Checkout {
        commit: Some(String::from_utf8_lossy(&commit).trim().to_owned()),
        dirty: status.map(|status| !status.is_empty()),
        changes: changes.filter(|changes| !changes.is_empty()).map(sha256),
    }
}

async fn git(folder: &Path, words: &[&str], paths: &[String]) -> Option<Vec<u8>> {
    let mut command = Command::new("git");
    // With no lock on the index, a run cannot get in the way of the user's own commands.
    command.arg("--no-optional-locks").args(words).args(paths).current_dir(folder).kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok()?;
    output.status.success().then_some(output.stdout)
}
