//! A run in a throwaway folder.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use badday_config::{AgentOptions, Config, Plan, Reference, RunOptions};
use badday_core::Trial;
use badday_proxy::upstream::LiveDiscovery;
use badday_record::Record;
use badday_runner::{Build, Progress, Recordings, RunError, Runner};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub const BUILD: Build = Build { version: "0.0.0", commit: None };

/// A case that an agent with no tools can pass, by answering `ok`.
pub const SAYS_OK: &str = "world: billing\ntask: Say ok.\nexpected: {assert: [answer == 'ok']}";

pub struct Fixture {
    folder: TempDir,
    /// With none, the built-in suite is run.
    pub cases: Vec<PathBuf>,
    pub agent: AgentOptions,
    pub options: RunOptions,
    pub interrupt: CancellationToken,
}

impl Fixture {
    pub fn reference(reference: Reference) -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            cases: Vec::new(),
            agent: AgentOptions { reference: Some(reference), ..AgentOptions::default() },
            options: RunOptions::default(),
            interrupt: CancellationToken::new(),
        }
    }

    /// The script starts in the fixture's folder.
    pub fn shell(script: &str) -> Self {
        let fixture = Self::reference(Reference::Idle);
        let command = ["sh", "-c", script].map(str::to_owned).into();
        Self {
            agent: AgentOptions { command, cwd: Some(fixture.path("")), ..AgentOptions::default() },
            ..fixture
        }
    }

    pub fn built_in(mut self, name: &str) -> Self {
        self.cases.push(name.into());
        self
    }

    pub fn case(mut self, name: &str, text: &str) -> Self {
        let path = self.path(&format!("{name}.yaml"));
        fs::write(&path, text).unwrap();
        self.cases.push(path);
        self
    }

    pub fn trials(mut self, trials: usize) -> Self {
        self.options.trials = NonZeroUsize::new(trials);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn plan(&self) -> Plan {
        let discovery = LiveDiscovery::new(false, self.options.settings().timeout(), &self.interrupt);
        Plan::make(&Config::default(), &self.cases, &[], self.options, discovery).unwrap()
    }

    /// Runs into `out`, and resumes a record that is there.
    pub async fn try_run(&self, progress: &dyn Progress) -> Result<Record, RunError> {
        let (plan, settings, out) = (self.plan(), self.options.settings(), self.path("out"));
        let runner =
            Runner::for_cases(&self.agent, &plan.cases, settings, Recordings::Discard, &self.interrupt)?;
        let manifest = runner.describe(&plan, settings, None, BUILD).await;
        let mut record = match badday_record::is_in(&out) {
            true => Record::resume(&out, &manifest)?,
            false => Record::create(Some(&out), manifest)?,
        };
        Arc::new(runner).complete(&plan.cases, &mut record, progress).await?;
        Ok(record)
    }

    /// The trials as they are read back from the folder, case by case.
    pub async fn run(&self) -> Vec<Trial> {
        let record = Record::open(&self.try_run(&()).await.unwrap().folder).unwrap();
        record.results.entries().map(|entry| record.read(entry).unwrap().trial).collect()
    }
}
