//! Reads a stored run.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use badday_core::{Place, Problem, Trial};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Record, locked, unwritable};
use crate::error::{LineError, RecordError};
use crate::files::{FILES, FORMAT, RUN, TRIALS};
use crate::folder::is_in;
use crate::manifest::{Manifest, SuiteEntry};
use crate::results::Results;
use crate::trial::TrialRecord;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl Record {
    /// For reading. `path` is the folder, or one of its files.
    pub fn open(path: &Path) -> Result<Self, RecordError> {
        let folder = folder_of(path)?;
        let trials = File::open(folder.join(TRIALS));
        Self::load(folder, trials.map_err(|error| unreadable(&folder.join(TRIALS), error))?)
    }

    /// For writing, which no other process then can.
    pub fn take(path: &Path) -> Result<Self, RecordError> {
        let folder = folder_of(path)?;
        let trials = File::options().read(true).append(true).open(folder.join(TRIALS)).and_then(locked);
        Self::load(folder, trials.map_err(|error| unwritable(folder, error))?)
    }

    /// Refuses to make a new record where this one is, which would move it.
    pub fn require_apart_from(&self, out: Option<&Path>) -> Result<(), RecordError> {
        let place = |folder: &Path| folder.canonicalize().ok();
        if out.is_some_and(|out| place(out) == place(&self.folder)) {
            return Err(RecordError::OutputIsInput(self.folder.clone()));
        }
        Ok(())
    }

    fn load(folder: &Path, trials: File) -> Result<Self, RecordError> {
        let manifest = read_manifest(&folder.join(RUN))?;
        let results = Results::new(&manifest);
        let mut record =
            Self { folder: folder.to_owned(), manifest, results, is_cut_off: false, trials, length: 0 };
        record.read_trials()?;
        Ok(record)
    }

    fn read_trials(&mut self) -> Result<(), Problem> {
        let path = self.folder.join(TRIALS);
        let mut reader = BufReader::new(self.trials.try_clone().map_err(|error| unreadable(&path, error))?);
        let (mut line, mut number) = (Vec::new(), 0);
        while reader.read_until(b'\n', &mut line).map_err(|error| unreadable(&path, error))? > 0 {
            number += 1;
            let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
            let refuse = |cause: LineError| {
                let help = "remove that line; `badday run --resume` runs a missing trial again";
                whole_file(&path).problem(format!("line {number} cannot be used: {cause}")).help(help)
            };
            match TrialRecord::parse(text) {
                Ok(record) => {
                    let offset = self.length + (line.len() - text.len()) as u64;
                    self.add_explored_case(&record);
                    let index = self.results.add(&record, offset, text.len()).map_err(refuse)?;
                    self.complete_early_entry(index, &record.trial);
                }
                Err(_) if text.trim_ascii().is_empty() => {}
                Err(_) if reader.fill_buf().is_ok_and(<[u8]>::is_empty) && is_cut_off(text) => {
                    self.is_cut_off = true;
                    break;
                }
                Err(cause) => return Err(refuse(cause)),
            }
            self.length += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    /// A record with no digests tells a case's task and faults only in its trials.
    fn complete_early_entry(&mut self, index: usize, trial: &Trial) {
        let case = &mut self.manifest.cases[index];
        if case.digest.is_none() && case.turns.is_empty() {
            case.turns = trial.turns.iter().map(|turn| turn.prompt.clone()).collect();
            case.categories =
                trial.faults.iter().filter(|fault| !fault.background).map(|fault| fault.category).collect();
        }
    }
}

/// A line that starts with whole JSON has another defect. An editor may have ended a cut line with a line break.
fn is_cut_off(line: &[u8]) -> bool {
    let first = serde_json::Deserializer::from_slice(line.trim_ascii()).into_iter::<IgnoredAny>().next();
    first.is_some_and(|value| value.is_err_and(|error| error.is_eof() || !line.ends_with(b"\n")))
}

fn folder_of(path: &Path) -> Result<&Path, RecordError> {
    let is_own_file = path.is_file() && FILES.iter().any(|name| path.ends_with(name));
    let folder = path.parent().filter(|_| is_own_file).unwrap_or(path);
    if is_in(folder) {
        return Ok(if folder == Path::new("") { Path::new(".") } else { folder });
    }
    let below = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    Err(RecordError::NotFound {
        path: path.to_owned(),
        run_below: below.filter(|folder| is_in(folder)).max(),
    })
}

fn read_manifest(path: &Path) -> Result<Manifest, Problem> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let bytes = fs::read(path).map_err(|error| unreadable(path, error))?;
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
    let damaged = |cause: &dyn std::fmt::Display| {
        whole_file(path).problem(format!("this is not a run's record: {cause}"))
    };
    let Head { format } = serde_json::from_slice(text).map_err(|error| damaged(&error))?;
    if format > FORMAT {
        let message = format!("this record has format {format}, and this release reads {FORMAT} at most");
        return Err(whole_file(path).problem(message).help("upgrade badday"));
    }
    let mut manifest: Manifest = serde_json::from_slice(text).map_err(|error| damaged(&error))?;
    if manifest.suites.is_empty() {
        manifest.suites.push(SuiteEntry::unnamed(manifest.cases.len(), manifest.settings.min_pass_rate));
        manifest.cases.iter_mut().for_each(|case| case.planned = manifest.settings.trials.get());
    }
    is_consistent(&manifest)
        .then_some(manifest)
        .ok_or_else(|| damaged(&"its cases, suites and settings do not agree"))
}

fn is_consistent(Manifest { cases, suites, worlds, shard, settings, .. }: &Manifest) -> bool {
    let names: HashSet<&String> = cases.iter().map(|case| &case.name).collect();
    let is_valid = |suite: &SuiteEntry| {
        let fits = |index: &usize| {
            cases.get(*index).is_some_and(|case| suite.gate.passes_needed(case.planned).is_some())
        };
        !suite.cases.is_empty() && suite.cases.iter().all(fits)
    };
    names.len() == cases.len()
        && cases.iter().all(|case| case.world < worlds.len() && case.planned > 0)
        && suites.iter().all(is_valid)
        && shard.is_none_or(|shard| shard.is_valid())
        && std::time::Duration::try_from_secs_f64(settings.timeout_seconds).is_ok()
}

fn whole_file(path: &Path) -> Place {
    Place::whole_file(&path.display().to_string())
}

fn unreadable(path: &Path, error: std::io::Error) -> Problem {
    whole_file(path).problem(format!("the file could not be read: {error}"))
}

#[cfg(test)]
mod tests {
    use super::is_cut_off;

    #[test]
    fn a_line_is_cut_off_at_any_byte_and_a_whole_one_is_not() {
        let line = r#"{"a":[-1.5e3,true,null],"é\u001b":"\"😀"}"#.as_bytes();
        assert!((1..line.len()).all(|end| is_cut_off(&line[..end])));
        assert!(!is_cut_off(line) && !is_cut_off(&[line, b"\r", line].concat()));
    }
}
