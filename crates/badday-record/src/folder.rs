//! Finds or makes a run's folder.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::files::{FILES, RUN};

pub(crate) const DEFAULT_PARENT: &str = ".badday/runs";

pub fn is_in(folder: &Path) -> bool {
    folder.join(RUN).is_file()
}

/// The last run that was started with no `--out`.
pub fn newest() -> Option<PathBuf> {
    let folders = fs::read_dir(DEFAULT_PARENT).ok()?.flatten().map(|entry| entry.path());
    let time_and_number = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let (time, number) = name.split_once('-').unwrap_or((&name, "1"));
        (time.to_owned(), number.parse::<usize>().ok())
    };
    folders.filter(|folder| is_in(folder)).max_by_key(time_and_number)
}

/// A record that is there already moves to `previous/N`, since trials can cost money. So does `also`.
pub(crate) fn move_old_record(folder: &Path, also: Option<&'static str>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let old: Vec<&str> = FILES.into_iter().chain(also).filter(|name| folder.join(name).exists()).collect();
    if old.is_empty() {
        return Ok(());
    }
    let previous = create_first_free(&folder.join("previous"), |number| number.to_string())?;
    old.into_iter().try_for_each(|name| fs::rename(folder.join(name), previous.join(name)))
}

pub(crate) fn new_default_folder() -> io::Result<PathBuf> {
    let (parent, time) = (Path::new(DEFAULT_PARENT), Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string());
    let folder =
        create_first_free(
            parent,
            |number| if number == 1 { time.clone() } else { format!("{time}-{number}") },
        )?;
    if !parent.join(".gitignore").exists() {
        fs::write(parent.join(".gitignore"), "*\n")?;
    }
    Ok(folder)
}

fn create_first_free(parent: &Path, name: impl Fn(usize) -> String) -> io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    let mut attempts =
        (1..).map(|number| parent.join(name(number))).map(|path| fs::create_dir(&path).map(|()| path));
    let is_taken = |error: &io::Error| error.kind() == io::ErrorKind::AlreadyExists;
    attempts.find(|attempt| !attempt.as_ref().is_err_and(is_taken)).expect("the numbers have no end")
}
