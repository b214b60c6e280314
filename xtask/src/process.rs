//! Runs programs: to their end with their time and memory, or in the background.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use wait4::Wait4;

const TIME_TO_START: Duration = Duration::from_secs(30);

pub struct Measured {
    pub seconds: f64,
    pub peak_bytes: f64,
    pub printed: String,
}

/// Its stdout, if it succeeds.
pub fn output_of(command: &mut Command) -> Result<String> {
    output_if(command, |output| output.status.success())
}

fn output_if(command: &mut Command, has_succeeded: fn(&Output) -> bool) -> Result<String> {
    let output = command.output().with_context(|| format!("{command:?} did not start"))?;
    ensure!(has_succeeded(&output), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// Through a fresh copy of this program, since a child's peak memory starts at its parent's.
pub fn measure(command: &Command) -> Result<Measured> {
    let figures = tempfile::NamedTempFile::new()?;
    let mut parent = Command::new(env::current_exe()?);
    parent.arg("measure").arg(figures.path()).arg("--").arg(command.get_program()).args(command.get_args());
    parent.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    parent.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    // Python exits with 1 on a crash too, but then it prints no result.
    let printed = output_if(&mut parent, |output| output.status.success() && !output.stdout.is_empty())?;
    let (seconds, peak_bytes) = serde_json::from_reader(figures)?;
    Ok(Measured { seconds, peak_bytes, printed })
}

pub fn measure_here(figures: &Path, command: &[OsString]) -> Result<()> {
    let started = Instant::now();
    let used = Command::new(&command[0]).args(&command[1..]).spawn()?.wait4()?;
    // A trial that fails gives 1, here and in pytest.
    ensure!(matches!(used.status.code(), Some(0 | 1)), "{}", used.status);
    Ok(fs::write(figures, serde_json::to_vec(&(started.elapsed().as_secs_f64(), used.rusage.maxrss))?)?)
}

pub fn wait_until(what: &str, has_happened: impl Fn() -> bool) -> Result<()> {
    let started = Instant::now();
    while !has_happened() {
        ensure!(started.elapsed() < TIME_TO_START, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

/// It is ended when this is dropped.
pub struct Background {
    pub child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Background {
    pub fn start(command: &mut Command) -> Result<Self> {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.with_context(|| format!("{command:?} did not start"))?;
        Ok(Self { stdout: BufReader::new(child.stdout.take().expect("it is piped")), child })
    }

    pub fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        if self.stdout.read_line(&mut line)? == 0 {
            bail!("a program ended early: {}", self.child.wait()?);
        }
        Ok(line.trim_end().to_owned())
    }

    pub fn resident_bytes(&self) -> Result<f64> {
        let kibibytes =
            output_of(Command::new("ps").args(["-o", "rss=", "-p", &self.child.id().to_string()]))?;
        Ok(kibibytes.parse::<f64>()? * 1024.0)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        let _ = self.child.wait();
    }
}
