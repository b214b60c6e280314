//! Points a copied Python environment at the copy. It holds absolute paths, which would lead to the original code.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

/// `lib/python3.N/site-packages/FILE`
const DEPTH_OF_PACKAGES: usize = 4;

pub(super) fn path(path: &Path, original: &Path, copy: &Path) -> PathBuf {
    path.strip_prefix(original).map_or_else(|_| path.to_owned(), |inside| copy.join(inside))
}

pub(super) fn environments_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path()).filter(|folder| folder.join("pyvenv.cfg").is_file())
}

/// Rewrites the scripts, and the files by which an editable install finds its source.
pub(super) fn environments(original: &Path, copy: &Path) -> io::Result<()> {
    let (from, to) = (original.to_string_lossy(), copy.to_string_lossy());
    for entry in environments_in(copy).flat_map(|it| WalkDir::new(it).max_depth(DEPTH_OF_PACKAGES)) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy();
        let is_script = entry.path().parent().is_some_and(|folder| folder.ends_with("bin"));
        let holds_paths =
            is_script || name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("editable");
        if entry.file_type().is_file()
            && holds_paths
            && let Ok(text) = fs::read_to_string(entry.path())
            && text.contains(&*from)
        {
            fs::write(entry.path(), text.replace(&*from, &to))?;
        }
    }
    Ok(())
}
