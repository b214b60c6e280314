//! The state of the user's repository.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use badday_config::SCRATCH;
use badday_core::sha256;
use badday_record::Checkout;
use tokio::process::Command;

const TIMEOUT: Duration = Duration::from_secs(20);

/// Of the folder in which the agent starts, or else of the current one.
pub(super) async fn checkout(cwd: Option<&str>) -> Checkout {
    let folder = Path::new(cwd.filter(|cwd| *cwd != SCRATCH).unwrap_or("."));
    let found = git(folder, &["rev-parse", "HEAD", "--show-toplevel"]).await.unwrap_or_default();
    let found = String::from_utf8_lossy(&found);
    let Some((commit, top)) = found.trim_end().split_once('\n') else { return Checkout::default() };
    let (commit, top) = (Some(commit.to_owned()), Path::new(top));
    let Some(status) =
        git(top, &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]).await
    else {
        return Checkout { commit, ..Checkout::default() };
    };
    let entries = status.split(|byte| *byte == 0).filter_map(|entry| entry.split_at_checked(3));
    // A record that lies in the tree is no change to the project.
    let changed: Vec<_> = entries
        .map(|(state, name)| (state, name, top.join(OsStr::from_bytes(name))))
        .filter(|(.., path)| !badday_record::is_part(path))
        .collect();
    let tracked = changed.iter().filter(|(state, ..)| *state != b"?? ");
    let edits: Vec<Vec<u8>> = tracked
        .map(|(_, name, path)| {
            [name, &b"\0"[..], badday_process::folder::digest_of_file(path).unwrap_or_default().as_bytes()]
                .concat()
        })
        .collect();
    Checkout {
        commit,
        dirty: Some(!changed.is_empty()),
        changes: (!edits.is_empty()).then(|| sha256(edits.join(&0))),
    }
}

async fn git(folder: &Path, words: &[&str]) -> Option<Vec<u8>> {
    let mut command = Command::new("git");
    // With no lock on the index, a run cannot get in the way of the user's own commands.
    command.arg("--no-optional-locks").args(words).current_dir(folder).kill_on_drop(true);
    let output = tokio::time::timeout(TIMEOUT, command.output()).await.ok()?.ok()?;
    output.status.success().then_some(output.stdout)
}
