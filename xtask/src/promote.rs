//! Measures the cases that `promote` drafts from public benchmarks. `benchmarks/promote` has the scripts.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::setup::{Setup, python_environment, source};

/// `words` go to `measure.py`.
pub fn measure(setup: &Setup, words: &[String]) -> Result<()> {
    let programs = python_environment("promote", &source("benchmarks/promote/requirements.txt"))?;
    let mut python = Command::new(programs.join("python"));
    python
        .arg(source("benchmarks/promote/measure.py"))
        .arg(setup.program("badday").get_program())
        .arg(source("target/promote"))
        .args(words)
        .env("PYTHONDONTWRITEBYTECODE", "1");
    ensure!(python.status()?.success(), "the measurement broke off");
    Ok(())
}
