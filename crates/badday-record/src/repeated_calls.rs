//! Notices when a model makes the same calls in every trial of a case.

use badday_core::{Call, Trial, digest};
use serde_json::json;

/// Whether a model has made the same calls in every trial of a case.
#[derive(Default)]
pub enum RepeatedCalls {
    #[default]
    Unseen,
    Same {
        digest: String,
        tools: Vec<String>,
        trials: usize,
    },
    Varies,
}

impl RepeatedCalls {
    /// One more name is kept, to tell that there were more.
    pub const MOST_TOOLS_NAMED: usize = 8;

    pub(crate) fn observe(&mut self, trial: &Trial) {
        match self {
            Self::Varies => {}
            Self::Unseen => {
                let tools = trial
                    .journal
                    .iter()
                    .map(|call| call.tool.clone())
                    .take(Self::MOST_TOOLS_NAMED + 1)
                    .collect();
                *self = Self::Same { digest: digest_of_calls(trial), tools, trials: 1 };
            }
            Self::Same { digest, trials, .. } if *digest == digest_of_calls(trial) => *trials += 1,
            Self::Same { .. } => *self = Self::Varies,
        }
    }
}

/// A fresh key and the trial's folder differ each time, as they would in plain code.
fn digest_of_calls(trial: &Trial) -> String {
    let workdir = &trial.circumstances.workdir;
    let describe = |call: &Call| {
        let mut args = call.args.clone();
        args.sort_all_objects();
        let key = call.idempotency_key.as_ref().map(|key| json!(key).to_string());
        let varying = key.iter().chain(Some(workdir).filter(|folder| !folder.is_empty()));
        json!([call.tool, varying.fold(args.to_string(), |args, text| args.replace(text, ""))])
    };
    digest(trial.journal.iter().map(describe).collect())
}
