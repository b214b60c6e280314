//! Which trials of a run get a tap, and where their recordings come from and go.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use badday_config::{AgentOptions, Selected};
use badday_core::Case;

use super::{Endpoint, Recording, Replay, TapConfig};
use crate::error::RunError;

#[derive(Default)]
pub struct TapSetup {
    endpoint: Option<Arc<Endpoint>>,
    /// By the name of a case.
    replays: HashMap<String, Arc<Recording>>,
    record_to: Option<PathBuf>,
    /// The built-in loop counts its own tokens, so it is tapped only where there is more to do.
    is_optional: bool,
    keeps_recordings: bool,
}

/// What becomes of each trial's requests to the model, and their replies.
#[derive(PartialEq)]
pub enum Recordings {
    Discard,
    /// Kept in memory, so that an exploration can start later trials as an earlier one went.
    Explore,
    /// That of one trial of each case is written to this folder.
    WriteTo(PathBuf),
}

impl TapSetup {
    /// `model_origin` is the endpoint of the built-in tool loop, if that is the agent.
    pub fn new(
        model_origin: Option<String>,
        options: &AgentOptions,
        cases: &[Selected],
        recordings: Recordings,
    ) -> Result<Self, RunError> {
        let keeps_recordings = recordings != Recordings::Discard;
        let is_optional = options.tap_model.is_none() && !keeps_recordings;
        let mut tap_setup = Self { is_optional, keeps_recordings, ..Self::default() };
        match &options.replay_model {
            Some(_) if recordings == Recordings::Explore => return Err(RunError::ExploringReplay),
            Some(folder) => tap_setup.read_replays(folder, cases)?,
            None => tap_setup.set_endpoint(model_origin.or(options.tap_model.clone()), cases)?,
        }
        if let Recordings::WriteTo(folder) = recordings {
            if !tap_setup.is_live() {
                return Err(RunError::RecordingNeedsTap);
            }
            fs::create_dir_all(&folder)
                .map_err(|source| RunError::RecordingFolder { folder: folder.clone(), source })?;
            tap_setup.record_to = Some(folder);
        }
        Ok(tap_setup)
    }

    fn read_replays(&mut self, folder: &Path, cases: &[Selected]) -> Result<(), RunError> {
        for Selected { case, .. } in cases {
            let path = Recording::path(folder, &case.name);
            if !path.exists() {
                return Err(RunError::NoRecording(path));
            }
            self.replays.insert(case.name.clone(), Arc::new(Recording::read(&path)?));
        }
        Ok(())
    }

    fn set_endpoint(&mut self, url: Option<String>, cases: &[Selected]) -> Result<(), RunError> {
        self.endpoint = url.map(|url| Endpoint::parse(&url)).transpose()?.map(Arc::new);
        match cases.iter().find_map(|it| it.case.first_model_fault()).filter(|_| !self.is_live()) {
            Some(fault) => {
                let help = "add --tap-model URL to a command, or use --model";
                Err(fault.place.problem("this fault needs a tap on the model").help(help).into())
            }
            None => Ok(()),
        }
    }

    pub fn is_live(&self) -> bool {
        self.endpoint.is_some()
    }

    /// With a `replay`, the model's first replies come from an earlier trial.
    pub fn config(&self, case: &Case, replay: Option<Replay>) -> Option<TapConfig> {
        let whole =
            self.replays.get(&case.name).map(|it| Replay { recording: it.clone(), faults: usize::MAX });
        let is_wanted = self.is_live() && (!self.is_optional || case.first_model_fault().is_some());
        (is_wanted || whole.is_some()).then(|| TapConfig {
            endpoint: self.endpoint.clone(),
            replay: whole.or(replay),
            keeps_recording: self.keeps_recordings,
        })
    }

    pub fn store(&self, case: &str, recording: &Recording) -> Result<(), RunError> {
        let Some(path) = self.record_to.as_ref().map(|folder| Recording::path(folder, case)) else {
            return Ok(());
        };
        recording.write(&path).map_err(|source| RunError::Write { path, source })
    }
}
