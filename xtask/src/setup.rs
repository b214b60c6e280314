//! What every benchmark has at hand: the programs, the peers, a scratch folder and a runtime.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::process::output_of;

pub struct Setup {
    programs: PathBuf,
    is_smoke: bool,
    scratch: TempDir,
    pub runtime: Runtime,
}

/// A path in the repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

impl Setup {
    pub fn new(programs: Option<PathBuf>, is_smoke: bool) -> Result<Self> {
        // The model and the load hold a connection for each trial or chat.
        badday_files::system::allow_open_files(4096);
        let programs = programs.map_or_else(build, Ok)?.canonicalize()?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { programs, is_smoke, scratch: TempDir::new()?, runtime })
    }

    pub fn program(&self, name: &str) -> Command {
        self.command(self.programs.join(name))
    }

    /// It starts in the scratch folder.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.scratch.path()).env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// `full`, or a hundredth of it.
    pub fn size(&self, full: usize) -> usize {
        if self.is_smoke { full.div_ceil(100).max(2) } else { full }
    }

    /// Measures three times, and gives each result.
    pub fn rounds<T>(&self, mut measure: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
        (0..if self.is_smoke { 1 } else { 3 }).map(|_| measure()).collect()
    }

    /// Installs a peer in an environment of its own, and gives the folder of its programs.
    pub fn peer(&self, name: &str) -> Result<Option<PathBuf>> {
        if self.is_smoke {
            return Ok(None);
        }
        python_environment(name, &source(&format!("benchmarks/peers/{name}.txt"))).map(Some)
    }
}

/// Installs the requirements in `wanted` unless that is done, and gives the folder of the programs.
pub fn python_environment(name: &str, wanted: &Path) -> Result<PathBuf> {
    let home = source("target/peers").join(name);
    let installed = home.join("requirements.txt");
    if fs::read(&installed).ok() != Some(fs::read(wanted)?) {
        eprintln!("Installing {name}");
        output_of(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&home))?;
        output_of(Command::new(home.join("bin/pip")).args(["install", "--requirement"]).arg(wanted))?;
        fs::copy(wanted, installed)?;
    }
    Ok(home.join("bin"))
}

/// Gives the folder of the `dist` build, in which this program is too.
fn build() -> Result<PathBuf> {
    eprintln!("Building badday and shelter");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--profile", "dist", "--locked", "--package", "badday", "--package", "shelter"]);
    output_of(cargo.current_dir(source("")))?;
    Ok(std::env::current_exe()?.with_file_name("").with_file_name("dist"))
}
