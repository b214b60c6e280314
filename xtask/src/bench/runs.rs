//! A measured `badday run`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Measured, measure};
use crate::setup::Setup;

pub const NAIVE: &[&str] = &["--reference", "naive"];

pub struct Run<'a> {
    pub case: &'a Path,
    pub flags: &'a [&'a str],
    /// What each trial must come to.
    pub verdict: &'a str,
    pub calls: usize,
}

impl Run<'_> {
    pub fn measure(&self, setup: &Setup, trials: usize) -> Result<Measured> {
        let (out, mut command) = (TempDir::new_in(setup.scratch(""))?, setup.program("badday"));
        command.arg("run").arg(self.case).args(["--trials", &trials.to_string()]);
        let measured = measure(command.arg("--out").arg(out.path()).args(self.flags))?;
        let mut stored = 0;
        for line in BufReader::new(File::open(out.path().join("trials.jsonl"))?).lines() {
            let trial: Value = serde_json::from_str(&line?)?;
            let calls = trial["journal"].as_array().map_or(0, Vec::len);
            let is_as_planned = trial["verdict"] == self.verdict && calls == self.calls;
            ensure!(is_as_planned, "a trial of {calls} calls did not go as planned:\n{}", measured.printed);
            stored += 1;
        }
        ensure!(stored == trials, "{stored} of {trials} trials were stored");
        Ok(measured)
    }
}
