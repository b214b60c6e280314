//! The user's own code among a command's words. Any other file that it names may be one that it writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use badday_process::{self as process, folder};

const ENDINGS: [&str; 11] = ["py", "js", "mjs", "cjs", "ts", "mts", "cts", "sh", "rb", "php", "jar"];

/// Each by the word that names it.
pub(super) struct Scripts(Vec<(String, PathBuf)>);

impl Scripts {
    /// `folder` is where the command starts.
    pub(super) fn of(argv: &[String], folder: &Path) -> Self {
        let has_ending = |word: &&String| {
            ENDINGS.iter().any(|known| Path::new(word).extension().is_some_and(|it| it == *known))
        };
        let by_ending = argv.iter().filter(has_ending).map(|word| (word.clone(), folder.join(word)));
        let program =
            argv.first().filter(|word| word.contains('/') && !word.starts_with('/')).and_then(|word| {
                let path =
                    [folder, Path::new(".")].into_iter().find_map(|folder| process::find(word, folder))?;
                // A link, such as a virtual environment's interpreter, leads to a program of the machine's.
                (!path.is_symlink()).then(|| (word.clone(), path))
            });
        Self(by_ending.chain(program).filter(|(_, path)| path.is_file()).collect())
    }

    pub(super) fn digests(&self) -> BTreeMap<String, String> {
        self.0
            .iter()
            .filter_map(|(word, path)| Some((word.clone(), folder::digest_of_file(path).ok()?)))
            .collect()
    }

    /// Cheaper than the digests, and the same unless a file was written to.
    pub(super) fn stamps(&self) -> Vec<Option<(u64, SystemTime)>> {
        let stamp = |path: &Path| path.metadata().and_then(|about| Ok((about.len(), about.modified()?))).ok();
        self.0.iter().map(|(_, path)| stamp(path)).collect()
    }
}
