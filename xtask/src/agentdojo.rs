//! Explores AgentDojo's tasks on its own functions. `benchmarks/agentdojo` has the scripts.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::setup::{Setup, python_environment, source};

/// `words` go to `measure.py`.
pub fn measure(setup: &Setup, words: &[String]) -> Result<()> {
    let programs = python_environment("agentdojo", &source("benchmarks/agentdojo/requirements.txt"))?;
    let mut python = Command::new(programs.join("python"));
    python
        .arg(source("benchmarks/agentdojo/measure.py"))
        .arg("--out")
        .arg(setup.scratch("records"))
        .args(words)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("PYTHONPATH", source("crates/badday-hooks/python"))
        .env("BADDAY_BINARY", Path::new(setup.program("badday").get_program()));
    ensure!(python.status()?.success(), "some verdict is wrong");
    Ok(())
}
