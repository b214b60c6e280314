//! A copy of the user's project, for an agent to start in. Installed packages are linked, and not copied.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

const MOST_BYTES: u64 = 256 << 20;
const MOST_FILES: usize = 20_000;
const LEFT_OUT: [&str; 3] = [".git", ".badday", "__pycache__"];
/// SQLite would apply these to another database of the same name.
const JOURNALS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// Adds the project to `to`. A file that is there already stays.
pub fn copy(project: &Path, to: &Path) -> io::Result<()> {
    let project = project.canonicalize()?;
    let has_own_database = |target: &Path| {
        let name = target.to_string_lossy();
        JOURNALS.iter().filter_map(|end| name.strip_suffix(end)).any(|database| Path::new(database).exists())
    };
    let entries = entries(&project)?.into_iter().filter_map(|entry| {
        let target = to.join(entry.path().strip_prefix(&project).ok()?);
        (target.symlink_metadata().is_err() && !has_own_database(&target)).then_some((entry, target))
    });
    for (entry, target) in entries.collect::<Vec<_>>() {
        if entry.path_is_symlink() {
            let Ok(real) = entry.path().canonicalize() else { continue };
            symlink(real.strip_prefix(&project).map_or(real.clone(), |inside| to.join(inside)), target)?;
        } else if is_installed(entry.path()) {
            symlink(entry.path(), target)?;
        } else if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

pub fn is_small(project: &Path) -> bool {
    entries(project).is_ok()
}

/// Whether a copy has a file of its own at this path, and no link to the user's.
pub fn copies(project: &Path, inside: &Path) -> bool {
    let is_linked = |step: &Path| project.join(step).is_symlink() || is_installed(&project.join(step));
    !inside.ancestors().filter(|step| !step.as_os_str().is_empty()).any(is_linked)
}

fn is_installed(path: &Path) -> bool {
    path.ends_with("node_modules")
        || ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"].iter().any(|it| path.join(it).exists())
}

fn entries(project: &Path) -> io::Result<Vec<DirEntry>> {
    let (mut walk, mut all, mut bytes) = (WalkDir::new(project).min_depth(1).into_iter(), Vec::new(), 0);
    while let Some(entry) = walk.next().transpose()? {
        let is_left_out = LEFT_OUT.iter().any(|name| entry.file_name() == *name);
        if entry.file_type().is_dir() && (is_left_out || is_installed(entry.path())) {
            walk.skip_current_dir();
        }
        bytes += entry.metadata()?.len();
        all.extend((!is_left_out).then_some(entry));
        if bytes > MOST_BYTES || all.len() > MOST_FILES {
            let limit = format!("{} MiB or {MOST_FILES} files", MOST_BYTES >> 20);
            return Err(io::Error::other(format!("`{}` holds more than {limit}", project.display())));
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_write_in_a_copy_reaches_the_project() {
        let (project, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (project, to) = (project.path(), to.path());
        for name in ["data/a.json", "shop.db", "shop.db-wal", "node_modules/x/index.js", ".git/HEAD"] {
            fs::create_dir_all(project.join(name).parent().unwrap()).unwrap();
            fs::write(project.join(name), "real").unwrap();
        }
        symlink(project.join("data"), project.join("link")).unwrap();
        fs::write(to.join("shop.db"), "own").unwrap();
        copy(project, to).unwrap();
        fs::write(to.join("link/a.json"), "changed").unwrap();
        let read = |path: std::path::PathBuf| fs::read_to_string(path).unwrap();
        assert_eq!([read(project.join("data/a.json")), read(to.join("data/a.json"))], ["real", "changed"]);
        assert_eq!(read(to.join("shop.db")), "own");
        assert!(
            to.join("node_modules").is_symlink()
                && !to.join("shop.db-wal").exists()
                && !to.join(".git").exists()
        );
    }
}
