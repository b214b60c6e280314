//! Which trials of a run get a tap, and where their recordings come from and go.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use badday_core::Case;

use super::{Endpoint, Past, Recording, TapOrders};
use crate::agent::Agent;
use crate::cli::AgentArgs;
use crate::exit::Failure;
use crate::selection::Selected;

#[derive(Default)]
pub struct Tapping {
    endpoint: Option<Arc<Endpoint>>,
    /// By the name of a case.
    replays: HashMap<String, Arc<Recording>>,
    record_to: Option<PathBuf>,
    /// The built-in loop counts its own tokens, so it is tapped only where there is more to do.
    is_optional: bool,
    keeps_recordings: bool,
}

impl Tapping {
    pub fn new(agent: &Agent, args: &AgentArgs, cases: &[Selected]) -> Result<Self, Failure> {
        let mut tapping = Self { is_optional: args.tap_model.is_none(), ..Self::default() };
        if let Some(folder) = &args.replay_model {
            for Selected { case, .. } in cases {
                let path = Recording::path(folder, &case.name);
                if !path.exists() {
                    let message = format!("there is no recording `{}`", path.display());
                    return Err(Failure::usage(message, "make one with --record-model"));
                }
                tapping.replays.insert(case.name.clone(), Arc::new(Recording::read(&path)?));
            }
            return Ok(tapping);
        }
        let endpoint =
            agent.model_origin().or(args.tap_model.clone()).map(|url| Endpoint::parse(&url)).transpose();
        let help = "give the base URL that the agent uses now, such as https://api.openai.com/v1";
        let endpoint = endpoint.map_err(|cause| Failure::usage(format!("the model's URL {cause}"), help))?;
        tapping.endpoint = endpoint.map(Arc::new);
        let help = "add --tap-model URL to a command, or use --model";
        if let Some(fault) =
            cases.iter().find_map(|it| it.case.first_model_fault()).filter(|_| !tapping.is_live())
        {
            return Err(fault.place.problem("this fault needs a tap on the model").help(help).into());
        }
        Ok(tapping)
    }

    /// Has each trial's recording kept, and written to `folder` if there is one.
    pub fn recording(mut self, folder: Option<PathBuf>) -> Result<Self, Failure> {
        if let Some(folder) = &folder {
            if !self.is_live() {
                let help = "add --tap-model URL to a command, or use --model; and leave out --replay-model";
                return Err(Failure::usage("--record-model needs a tap on a live model", help));
            }
            fs::create_dir_all(folder).map_err(|error| {
                let message = format!("recordings cannot go in `{}`: {error}", folder.display());
                Failure::usage(message, "give --record-model a folder that you can write to")
            })?;
        }
        (self.record_to, self.keeps_recordings, self.is_optional) = (folder, true, false);
        Ok(self)
    }

    pub fn is_live(&self) -> bool {
        self.endpoint.is_some()
    }

    /// `past` is a trial whose start this one is to share.
    pub fn orders(&self, case: &Case, past: Option<Past>) -> Option<TapOrders> {
        let whole = self.replays.get(&case.name).map(|it| Past { recording: it.clone(), faults: usize::MAX });
        let is_wanted = self.is_live() && (!self.is_optional || case.first_model_fault().is_some());
        (is_wanted || whole.is_some()).then(|| TapOrders {
            endpoint: self.endpoint.clone(),
            past: whole.or(past),
            keeps_recording: self.keeps_recordings,
        })
    }

    pub fn store(&self, case: &str, recording: &Recording) -> Result<(), Failure> {
        let Some(path) = self.record_to.as_ref().map(|folder| Recording::path(folder, case)) else {
            return Ok(());
        };
        recording.write(&path).map_err(Failure::harness(format!("could not write `{}`", path.display())))
    }
}
