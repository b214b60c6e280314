//! Copies and reads the folders that users name.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

const MOST_COPIED_BYTES: u64 = 2 << 30;
const MOST_FILES_READ: usize = 20_000;
const MOST_BYTES_READ: usize = 64 << 20;
const MOST_BYTES_OF_TEXT: u64 = 8 << 20;

/// Copies what `is_wanted`, by name. A link stays a link.
pub fn copy(from: &Path, to: &Path, is_wanted: fn(&str) -> bool) -> io::Result<()> {
    let mut bytes = 0;
    for entry in walk(from, is_wanted) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).expect("it is below"));
        let kind = entry.file_type();
        if kind.is_dir() {
            fs::create_dir(target)?;
        } else if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, target)?;
        } else if kind.is_file() {
            bytes += entry.metadata()?.len();
            if bytes > MOST_COPIED_BYTES {
                return Err(io::Error::other(format!("it holds more than {} GiB", MOST_COPIED_BYTES >> 30)));
            }
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Each file by its relative path: `{content}`, or for one that is no text `{content: null, bytes, sha256}`.
pub fn observe(folder: &Path) -> io::Result<Value> {
    let (mut files, mut budget) = (Map::new(), Budget::default());
    for entry in walk(folder, |name| name != ".git") {
        let described = entry.map_err(io::Error::from).and_then(|entry| Ok((describe(&entry)?, entry)));
        match described {
            Ok((Some(file), entry)) => {
                budget.spend(file["content"].as_str().unwrap_or_default())?;
                files.insert(relative(entry.path(), folder), file);
            }
            // A server's temporary file can be gone by now, and a folder may be yet to be made.
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(files.into())
}

/// The text files that Git would not ignore, by relative path.
pub fn sources(folder: &Path, is_wanted: fn(&Path) -> bool) -> io::Result<Vec<(String, String)>> {
    let mut walker = ignore::WalkBuilder::new(folder);
    walker.standard_filters(false).git_ignore(true).require_git(false).sort_by_file_name(Ord::cmp);
    walker.filter_entry(move |entry| is_wanted(entry.path()));
    let (mut sources, mut budget) = (Vec::new(), Budget::default());
    for entry in walker.build() {
        let entry = entry.map_err(io::Error::other)?;
        if entry.file_type().is_some_and(|kind| kind.is_file())
            && let Some(text) = text_of(entry.path())?
        {
            budget.spend(&text)?;
            sources.push((relative(entry.path(), folder), text));
        }
    }
    Ok(sources)
}

pub fn digest_of_file(path: &Path) -> io::Result<String> {
    let (mut file, mut digest, mut chunk) = (fs::File::open(path)?, Sha256::new(), vec![0; 64 << 10]);
    while let length @ 1.. = file.read(&mut chunk)? {
        digest.update(&chunk[..length]);
    }
    Ok(badday_files::digest::hex(&digest.finalize()))
}

/// Of the paths and contents of its files. Git's own differ between two clones of one commit.
pub fn digest_of_tree(folder: &Path, is_left_out: fn(&Path) -> bool) -> io::Result<String> {
    let mut files = Map::new();
    for entry in walk(folder, |name| ![".git", "__pycache__"].contains(&name)) {
        let entry = entry?;
        if entry.file_type().is_file() && !is_left_out(entry.path()) {
            files.insert(relative(entry.path(), folder), digest_of_file(entry.path())?.into());
        }
    }
    Ok(badday_files::digest::digest(files.into()))
}

fn walk(folder: &Path, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    entries.filter_entry(move |entry| is_wanted(&entry.file_name().to_string_lossy()))
}

fn relative(path: &Path, folder: &Path) -> String {
    path.strip_prefix(folder).expect("it is below").to_string_lossy().into_owned()
}

fn describe(entry: &DirEntry) -> io::Result<Option<Value>> {
    if entry.file_type().is_symlink() {
        return Ok(Some(json!({"content": null, "link": fs::read_link(entry.path())?.to_string_lossy()})));
    }
    if !entry.file_type().is_file() {
        return Ok(None);
    }
    if let Some(text) = text_of(entry.path())? {
        return Ok(Some(json!({"content": text})));
    }
    Ok(Some(
        json!({"content": null, "bytes": entry.metadata()?.len(), "sha256": digest_of_file(entry.path())?}),
    ))
}

fn text_of(path: &Path) -> io::Result<Option<String>> {
    if fs::metadata(path)?.len() > MOST_BYTES_OF_TEXT {
        return Ok(None);
    }
    Ok(String::from_utf8(fs::read(path)?).ok().filter(|text| !text.contains('\0')))
}

#[derive(Default)]
struct Budget {
    files: usize,
    bytes: usize,
}

impl Budget {
    fn spend(&mut self, text: &str) -> io::Result<()> {
        (self.files, self.bytes) = (self.files + 1, self.bytes + text.len());
        if self.files <= MOST_FILES_READ && self.bytes <= MOST_BYTES_READ {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "it has more than {MOST_FILES_READ} files or {} MiB of text",
            MOST_BYTES_READ >> 20
        )))
    }
}

/// The relative path that leads from one folder to another. Both must exist.
pub fn relative_path(from: &Path, to: &Path) -> io::Result<PathBuf> {
    let [from, to] = [from, to].map(|folder| Path::new(".").join(folder).canonicalize());
    let way = pathdiff::diff_paths(to?, from?).filter(|way| !way.as_os_str().is_empty());
    Ok(way.unwrap_or_else(|| ".".into()))
}
