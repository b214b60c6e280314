//! Runs trials, from the start of each one's world to its grade.

mod grade;
mod schedule;

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use badday_config::{AgentOptions, Plan, Selected};
use badday_core::{Case, Ending, Step, Trial, UngradedTrial, Verdict};
use badday_record::{Manifest, Settings, TrialRecord};
use badday_redact::Secrets;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Attempt, Limits};
use crate::error::RunError;
use crate::provenance::{self, AgentMonitor, Build};
use crate::reader::ModelReader;
use crate::redaction::{redact_trial, with_world_secrets};
use crate::tap::{Recording, Recordings, Replay, TapSetup};
use crate::tokens::TokenBudget;
pub(crate) use grade::grade;

/// What all trials of a run share.
pub struct Runner {
    pub(crate) agent: Agent,
    pub(crate) limits: Limits,
    pub(crate) secrets: Secrets,
    monitor: Option<AgentMonitor>,
    pub(crate) tap_setup: TapSetup,
    reader: Option<ModelReader>,
}

/// A trial, with what its line in the record leaves out.
pub(crate) struct FinishedTrial {
    pub record: TrialRecord,
    /// Whether the end of the run spoilt it. It is then left out of the record, so that `--resume` runs it again.
    pub is_spoilt: bool,
    pub recording: Option<Recording>,
}

impl FinishedTrial {
    fn of_a_panic(case: Arc<Case>, number: usize, cause: impl Display) -> Self {
        let trial =
            UngradedTrial::unplayed(case).ungraded(Ending::Finished, format!("badday itself broke: {cause}"));
        Self { record: TrialRecord::new(trial, number), is_spoilt: false, recording: None }
    }
}

impl Runner {
    /// With no cap on tokens, and no tap on the model.
    pub fn new(agent: Agent, timeout: Duration, interrupt: &CancellationToken) -> Arc<Self> {
        let limits = Limits {
            timeout,
            interrupt: interrupt.clone(),
            token_budget: Arc::default(),
            run_stop: Arc::default(),
        };
        let secrets = Secrets::in_environment();
        Arc::new(Self { agent, limits, secrets, monitor: None, tap_setup: TapSetup::default(), reader: None })
    }

    /// For a run of `cases` with the agent that the options name. No process is started yet.
    pub fn for_cases(
        options: &AgentOptions,
        cases: &[Selected],
        settings: Settings,
        recordings: Recordings,
        interrupt: &CancellationToken,
    ) -> Result<Self, RunError> {
        let agent = Agent::new(options, settings.timeout())?;
        cases.iter().try_for_each(|selected| agent.require_fit(&selected.case))?;
        let tap_setup = TapSetup::new(agent.model_origin(), options, cases, recordings)?;
        let token_budget = Arc::new(TokenBudget::new(settings.max_tokens.map(|cap| cap.get() as u64)));
        let limits = Limits {
            timeout: settings.timeout(),
            interrupt: interrupt.clone(),
            token_budget,
            run_stop: Arc::default(),
        };
        Ok(Self { agent, limits, secrets: options.secrets(), monitor: None, tap_setup, reader: None })
    }

    /// With a model, that reads the answers in place of the built-in reader.
    pub fn with_reader(self, reader: Option<ModelReader>) -> Self {
        Self { reader, ..self }
    }

    /// Notes the agent's scripts, prompt and version, so that each trial can record a change in them. If the agent
    /// was asked for its version at `version_url` and did not tell it, this gives the reason.
    pub async fn monitor_agent(&mut self, options: &AgentOptions) -> Result<Option<String>, RunError> {
        let monitor = AgentMonitor::new(&self.agent, options, &self.secrets).await?;
        Ok(self.monitor.insert(monitor).version_error.take())
    }

    /// The model's failure that stopped the run, if one has.
    pub fn stop_cause(&self) -> Option<String> {
        self.limits.run_stop.cause().map(|cause| self.secrets.scrub_cut_text(cause))
    }

    /// A command line, fit to be shown.
    pub fn without_secrets(&self, words: &[String]) -> Vec<String> {
        self.secrets.scrub_command(words)
    }

    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// `run.json` before the first trial. `rerun` is the end of a command line that gives the same agent.
    pub async fn describe(
        &self,
        plan: &Plan,
        settings: Settings,
        rerun: Option<&[String]>,
        build: Build,
    ) -> Manifest {
        let agent = self.monitor.as_ref().map_or_else(|| self.agent.describe(), |it| it.at_start.clone());
        let manifest = provenance::describe(plan, agent, settings, &self.secrets, build).await;
        let reader = self.reader.as_ref().map(|reader| reader.name().to_owned());
        // A test runner's socket is gone once the run is over.
        let rerun = rerun.filter(|_| !matches!(self.agent, Agent::Warm(_)));
        Manifest { reader, rerun: rerun.map(|words| self.secrets.scrub_command(words)), ..manifest }
    }

    /// One trial of a list of calls and answers, such as a case's proof.
    pub async fn play_script(
        case: Arc<Case>,
        steps: Vec<Step>,
        timeout: Duration,
        interrupt: &CancellationToken,
    ) -> Trial {
        Self::new(Agent::Script(steps), timeout, interrupt).trial(case, 1).await.trial
    }

    /// `number` is counted from 1 within the case.
    pub async fn trial(self: &Arc<Self>, case: Arc<Case>, number: usize) -> TrialRecord {
        self.trial_after(None, case, number).await.record
    }

    /// With a `replay`, the model's first replies come from an earlier trial.
    pub(crate) async fn trial_after(
        self: &Arc<Self>,
        replay: Option<Replay>,
        case: Arc<Case>,
        number: usize,
    ) -> FinishedTrial {
        let outcome = tokio::spawn(self.clone().play_and_grade(replay, case.clone(), number, false)).await;
        outcome.unwrap_or_else(|panic| FinishedTrial::of_a_panic(case, number, panic))
    }

    /// A cap on tokens means nothing if the agent finishes a trial without telling what it spent.
    pub(crate) fn require_known_tokens(&self, record: &TrialRecord) -> Result<(), RunError> {
        let is_unknown = record.tokens.is_none() && record.trial.ending == Ending::Finished;
        match self.agent.token_reporting_help().filter(|_| is_unknown && self.limits.token_budget.has_cap()) {
            Some(remedy) => Err(RunError::TokensUnknown { remedy }),
            None => Ok(()),
        }
    }

    /// Whether each trial of the case does the same work as the last, and never waits.
    fn repeats_itself(&self, case: &Case) -> bool {
        self.agent.is_simulated(case) && case.command().is_none() && self.reader.is_none()
    }

    /// For a trial that is known to end at once. To hand it to other threads would take longer.
    async fn quick_trial(self: &Arc<Self>, case: Arc<Case>, number: usize) -> FinishedTrial {
        let outcome = AssertUnwindSafe(self.clone().play_and_grade(None, case.clone(), number, true));
        outcome
            .catch_unwind()
            .await
            .unwrap_or_else(|_| FinishedTrial::of_a_panic(case, number, "stderr has the cause"))
    }

    async fn play_and_grade(
        self: Arc<Self>,
        replay: Option<Replay>,
        case: Arc<Case>,
        number: usize,
        is_quick: bool,
    ) -> FinishedTrial {
        let Attempt { mut played, ending, stderr, duration, secrets, usage, tapped, mut was_stopped } =
            self.agent.attempt(case.clone(), &self.limits, self.tap_setup.config(&case, replay)).await;
        let mut secrets = with_world_secrets(&self.secrets, &case.world).and(&secrets);
        if let Some(reader) = &self.reader {
            let lasting =
                reader.read(&mut played, &secrets, self.limits.timeout, &self.limits.interrupt).await;
            was_stopped |= lasting.map(|cause| self.limits.run_stop.request(cause)).is_some();
        }
        let trial = match is_quick {
            true => played.grade(ending, &|_, _| unreachable!("the case has no command")),
            false => grade(&case, played, ending, self.limits.timeout, &self.limits.interrupt).await,
        };
        let (trial, stderr) = redact_trial(&mut secrets, trial, &stderr);
        let mut record = TrialRecord::new(trial, number);
        (record.duration_ms, record.stderr, record.tokens) =
            (duration.as_millis() as u64, stderr, usage.tokens());
        if let Some(monitor) = &self.monitor {
            record.drift =
                self.limits.interrupt.run_until_cancelled(monitor.drift()).await.unwrap_or_default();
        }
        record.model_requests = tapped.as_ref().map(|tapped| tapped.requests);
        // Harm that was done before the stop must not get a second chance.
        let is_spoilt = usage.was_cut_short || (was_stopped && record.trial.verdict != Verdict::Fail);
        FinishedTrial {
            record,
            is_spoilt,
            recording: tapped.map(|tapped| tapped.recording.without(secrets)).filter(|it| !it.is_empty()),
        }
    }
}
