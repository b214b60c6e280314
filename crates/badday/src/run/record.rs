//! A run's folder: `trials.jsonl`, which grows as trials end, and `run.json`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use badday_core::{Trial, World};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Tally;
use crate::cli::Settings;
use crate::exit::{Exit, Failure};
use crate::selection::Selected;

const FORMAT: u32 = 1;
const RUN: &str = "run.json";
const TRIALS: &str = "trials.jsonl";
const DEFAULT_PARENT: &str = ".badday/runs";

/// One line of `trials.jsonl`.
#[derive(Serialize, Deserialize)]
pub struct TrialRecord {
    format: u32,
    /// Counted from 1 within the case.
    #[serde(rename = "trial")]
    pub number: usize,
    #[serde(flatten)]
    pub trial: Trial,
    pub duration_ms: u64,
    pub stderr: String,
}

impl TrialRecord {
    pub fn new(trial: Trial, number: usize, duration: Duration, stderr: String) -> Self {
        Self { format: FORMAT, number, trial, duration_ms: duration.as_millis() as u64, stderr }
    }
}

pub struct Record {
    pub folder: PathBuf,
    trials: File,
    run: Value,
    min_pass_rate: f64,
}

impl Record {
    /// Writes `run.json` at once, so that even a run that is killed leaves a whole record.
    pub fn create(
        out: Option<&Path>,
        cases: &[Selected],
        agent: Value,
        settings: Settings,
    ) -> Result<Self, Failure> {
        let open = || {
            let folder = match out {
                Some(folder) => make_room(folder).map(|()| folder.to_owned())?,
                None => new_default_folder()?,
            };
            let trials = File::create_new(folder.join(TRIALS))?;
            let record = Self {
                folder,
                trials,
                run: describe(cases, agent, settings),
                min_pass_rate: settings.min_pass_rate,
            };
            record.write_run().map(|()| record)
        };
        open().map_err(|error| {
            let folder = out.unwrap_or(Path::new(DEFAULT_PARENT)).display();
            Failure::usage(
                format!("the record cannot go in `{folder}`: {error}"),
                "give --out a folder that you can write to",
            )
        })
    }

    pub fn append(&mut self, trial: &TrialRecord) -> Result<(), Failure> {
        let mut write = || {
            let mut line = serde_json::to_vec(trial)?;
            line.push(b'\n');
            self.trials.write_all(&line)
        };
        write().map_err(Failure::harness(format!("could not write {TRIALS}")))
    }

    pub fn finish(&mut self, tallies: &[Tally], exit: Exit) -> Result<(), Failure> {
        let planned = self.run["settings"]["trials"].clone();
        for (index, tally) in tallies.iter().enumerate() {
            let case = &mut self.run["cases"][index];
            case["trials"] = json!(tally);
            case["verdict"] = json!((planned == tally.total()).then(|| tally.verdict(self.min_pass_rate)));
        }
        self.run["finished"] = now().into();
        self.run["exit_code"] = (exit as u8).into();
        self.write_run().map_err(Failure::harness(format!("could not write {RUN}")))
    }

    /// By renaming, so that a reader never meets half a file.
    fn write_run(&self) -> io::Result<()> {
        let draft = self.folder.join(".run.json.new");
        fs::write(&draft, format!("{:#}\n", self.run))?;
        fs::rename(draft, self.folder.join(RUN))
    }
}

fn describe(cases: &[Selected], agent: Value, settings: Settings) -> Value {
    let mut worlds: Vec<&Arc<World>> = Vec::new();
    let cases = cases.iter().map(|Selected { case, file }| {
        let world = worlds.iter().position(|known| Arc::ptr_eq(known, &case.world)).unwrap_or_else(|| {
            worlds.push(&case.world);
            worlds.len() - 1
        });
        let file = file.as_ref().map(|file| file.display().to_string());
        json!({"name": case.name, "file": file, "description": case.description, "world": world, "trials": null, "verdict": null})
    });
    let cases: Value = cases.collect();
    json!({
        "format": FORMAT,
        "badday": env!("CARGO_PKG_VERSION"),
        "started": now(),
        "finished": null,
        "exit_code": null,
        "agent": agent,
        "settings": settings,
        "cases": cases,
        "worlds": worlds.iter().map(|world| json!({"name": world.name, "initial": world.initial})).collect::<Value>(),
    })
}

fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

/// A record that is there already moves to `previous/N`, since trials can cost money.
fn make_room(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let old: Vec<&str> = [RUN, TRIALS].into_iter().filter(|name| folder.join(name).exists()).collect();
    if old.is_empty() {
        return Ok(());
    }
    let shelf = create_first_free(&folder.join("previous"), |number| number.to_string())?;
    old.into_iter().try_for_each(|name| fs::rename(folder.join(name), shelf.join(name)))
}

fn new_default_folder() -> io::Result<PathBuf> {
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
