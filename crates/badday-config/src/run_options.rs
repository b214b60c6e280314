//! The options that say how often and how long to try.

use std::num::NonZeroUsize;

use badday_record::Settings;

use crate::agent_options::AgentOptions;

/// What the flags set, or a project file under `defaults`.
#[derive(Clone, Copy, Default)]
pub struct RunOptions {
    pub trials: Option<NonZeroUsize>,
    pub min_pass_rate: Option<f64>,
    pub jobs: Option<NonZeroUsize>,
    pub timeout: Option<f64>,
    pub stop_early: Option<bool>,
    pub max_tokens: Option<NonZeroUsize>,
}

impl RunOptions {
    pub fn or(self, other: Self) -> Self {
        Self {
            trials: self.trials.or(other.trials),
            min_pass_rate: self.min_pass_rate.or(other.min_pass_rate),
            jobs: self.jobs.or(other.jobs),
            timeout: self.timeout.or(other.timeout),
            stop_early: self.stop_early.or(other.stop_early),
            max_tokens: self.max_tokens.or(other.max_tokens),
        }
    }

    /// With a default for each option that is not set.
    pub fn settings(self) -> Settings {
        let default = Settings::DEFAULT;
        Settings {
            trials: self.trials.unwrap_or(default.trials),
            min_pass_rate: self.min_pass_rate.unwrap_or(default.min_pass_rate),
            jobs: self.jobs.unwrap_or(default.jobs),
            timeout_seconds: self.timeout.unwrap_or(default.timeout_seconds),
            stop_early: self.stop_early.unwrap_or(default.stop_early),
            max_tokens: self.max_tokens,
        }
    }

    /// As `settings`, but an agent at a fixed address gets one trial at a time: nothing there tells one trial's
    /// calls from another's.
    pub fn settings_for(self, agent: &AgentOptions) -> Settings {
        Self { jobs: self.jobs.filter(|_| agent.listen.is_none() && agent.agent_socket.is_none()), ..self }
            .settings()
    }
}
