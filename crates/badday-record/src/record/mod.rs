//! An open run folder, and writing to it.

mod merge;
mod open;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{LineError, RecordError};
use crate::files::{FOUND, HTML, JUNIT, MARKDOWN, RUN, TRIALS};
use crate::manifest::{CaseEntry, Manifest, Settings};
use crate::results::{Results, TrialEntry};
use crate::summary::Summary;
use crate::trial::TrialRecord;
use crate::{conditions, folder};

/// A child that was just forked holds its parent's lock for a moment, even once the parent is killed.
const TIME_TO_GET_A_LOCK: Duration = Duration::from_secs(1);

/// Writes a file, which need not fit in memory.
pub type Contents<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>;

pub struct Record {
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub results: Results,
    /// Whether the last line of `trials.jsonl` was cut off, and is left out.
    pub is_cut_off: bool,
    trials: File,
    /// Up to the end of the last whole trial.
    length: u64,
}

impl Record {
    /// Writes `run.json` at once, so that even a run that is killed leaves a whole record.
    pub fn create(out: Option<&Path>, manifest: Manifest) -> Result<Self, RecordError> {
        let create = || {
            let folder = match out {
                Some(folder) => {
                    let _old = File::open(folder.join(TRIALS)).ok().map(locked).transpose()?;
                    let also = manifest.exploration.as_ref().map(|_| FOUND);
                    folder::move_old_record(folder, also).map(|()| folder.to_owned())?
                }
                None => folder::new_default_folder()?,
            };
            let trials =
                locked(File::options().read(true).append(true).create_new(true).open(folder.join(TRIALS))?)?;
            let record = Self {
                folder,
                results: Results::new(&manifest),
                manifest,
                is_cut_off: false,
                trials,
                length: 0,
            };
            record.store(&[(RUN, record.manifest_contents())])?;
            Ok(record)
        };
        create().map_err(|error| unwritable(out.unwrap_or(Path::new(folder::DEFAULT_PARENT)), error))
    }

    /// Opens a stored run for the trials that it lacks. `wanted` is the run that would be made in its place.
    pub fn resume(folder: &Path, wanted: &Manifest) -> Result<Self, RecordError> {
        let mut record = Self::take(folder)?.require_run()?;
        let part =
            |run: &Manifest| run.shard.map_or("the whole run".to_owned(), |shard| format!("shard {shard}"));
        let other_part = (record.manifest.shard != wanted.shard)
            .then(|| format!("{} and {}", part(&record.manifest), part(wanted)));
        if let Some(differences) = other_part.or_else(|| conditions::conflict(&record.manifest, wanted)) {
            return Err(RecordError::ResumeConflict { folder: folder.to_owned(), differences });
        }
        record.manifest.rerun.clone_from(&wanted.rerun);
        record.reopen(wanted.settings).map(|()| record)
    }

    /// Removes the reports, which more trials would make untrue, and any last line that was cut off.
    fn reopen(&mut self, settings: Settings) -> Result<(), RecordError> {
        (self.manifest.settings, self.manifest.stopped) = (settings, None);
        self.results.cases.iter_mut().for_each(|case| case.stops_early = settings.stop_early);
        (self.manifest.finished, self.manifest.exit_code, self.is_cut_off) = (None, None, false);
        let mut reopen = || {
            self.store(&[(RUN, self.manifest_contents())])?;
            let reports = [HTML, MARKDOWN, JUNIT].map(|name| self.folder.join(name));
            reports.iter().filter(|path| path.exists()).try_for_each(fs::remove_file)?;
            self.trials.set_len(self.length)?;
            let mut last = *b"\n";
            if let Some(offset) = self.length.checked_sub(1) {
                self.trials.read_exact_at(&mut last, offset)?;
            }
            if last != *b"\n" {
                self.trials.write_all(b"\n")?;
                self.length += 1;
            }
            Ok(())
        };
        let outcome: io::Result<()> = reopen();
        outcome.map_err(|error| unwritable(&self.folder, error))
    }

    /// After a failure, nothing more may be appended.
    pub fn append(&mut self, trial: &TrialRecord) -> Result<(), RecordError> {
        let length = trial.write_line(&self.trials).map_err(|error| self.write_error(TRIALS, error))?;
        self.add_explored_case(trial);
        self.results.add(trial, self.length, length).map_err(RecordError::Append)?;
        self.length += length as u64;
        Ok(())
    }

    /// Refuses an exploration, whose cases were not planned.
    pub fn require_run(self) -> Result<Self, RecordError> {
        match self.manifest.exploration {
            None => Ok(self),
            Some(_) => Err(RecordError::IsExploration(self.folder)),
        }
    }

    /// An exploration's cases and their numbers of trials are known only as it goes.
    fn add_explored_case(&mut self, TrialRecord { trial, number, .. }: &TrialRecord) {
        let run = &mut self.manifest;
        let (Some(_), Some(base), Some(suite)) =
            (&run.exploration, run.cases.first(), run.suites.first_mut())
        else {
            return;
        };
        let index = self.results.index_of(&trial.case).unwrap_or(run.cases.len());
        if index == run.cases.len() {
            let categories: BTreeSet<_> = trial.faults.iter().map(|fault| fault.category).collect();
            let (name, turns, categories) =
                (trial.case.clone(), base.turns.clone(), categories.into_iter().collect());
            run.cases.push(CaseEntry { name, turns, categories, ..CaseEntry::default() });
            suite.cases.push(index);
        }
        run.cases[index].planned = run.cases[index].planned.max(*number);
        self.results.extend_case(index, &run.cases[index]);
    }

    pub fn read(&self, entry: &TrialEntry) -> Result<TrialRecord, RecordError> {
        let line = self.read_line(entry).map_err(LineError::Io);
        line.and_then(|line| TrialRecord::parse(&line)).map_err(RecordError::ReadBack)
    }

    pub fn read_line(&self, entry: &TrialEntry) -> io::Result<Vec<u8>> {
        let mut line = vec![0; entry.length as usize];
        self.trials.read_exact_at(&mut line, entry.offset).map(|()| line)
    }

    pub fn summary(&self) -> &Summary {
        self.manifest.summary.as_ref().expect("it is summarized")
    }

    pub fn tokens_spent(&self) -> u64 {
        let known = self.results.cases.iter().map(|case| case.costs.tokens.total());
        known.fold(self.manifest.unrecorded_tokens, u64::saturating_add)
    }

    pub fn manifest_contents(&self) -> Contents<'_> {
        Box::new(|out| {
            serde_json::to_writer_pretty(&mut *out, &self.manifest)?;
            writeln!(out)
        })
    }

    /// Puts the files in place once they and the trials are all on disk. Some file systems tell only then that
    /// they are full.
    pub fn publish(&self, files: &[(&str, Contents)]) -> Result<(), RecordError> {
        self.trials.sync_all().map_err(|error| self.write_error(TRIALS, error))?;
        self.store(files).map_err(|error| self.write_error("the reports", error))
    }

    /// By renaming, so that a reader never meets half a file.
    fn store(&self, files: &[(&str, Contents)]) -> io::Result<()> {
        let draft = |name: &str| self.folder.join(format!(".{name}.new"));
        let written = files.iter().try_for_each(|(name, write)| {
            let mut file = BufWriter::new(File::create(draft(name))?);
            write(&mut file)?;
            file.into_inner()?.sync_all()
        });
        if written.is_err() {
            files.iter().for_each(|(name, _)| drop(fs::remove_file(draft(name))));
        }
        written.and_then(|()| {
            files.iter().try_for_each(|(name, _)| fs::rename(draft(name), self.folder.join(name)))
        })
    }

    fn write_error(&self, what: &'static str, source: io::Error) -> RecordError {
        RecordError::Write { what, folder: self.folder.clone(), source }
    }
}

/// The lock ends with the process, so a crash leaves none behind.
fn locked(file: File) -> io::Result<File> {
    let started = Instant::now();
    // A file system that has no locks gives another error, and is used without.
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if started.elapsed() > TIME_TO_GET_A_LOCK {
            return Err(io::Error::new(ErrorKind::ResourceBusy, "another badday is writing there"));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(file)
}

fn unwritable(folder: &Path, source: io::Error) -> RecordError {
    RecordError::Unwritable { folder: folder.to_owned(), source }
}
