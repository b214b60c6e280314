//! The session of a fake world, which answers at once unless it has to run a project's tests.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use badday_core::{Backing, Case, Project, Session, Told, UngradedTrial};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Pending;
use crate::project;

pub(super) struct Fake {
    case: Arc<Case>,
    /// Empty once the trial is over.
    session: Mutex<Option<Session>>,
    /// Calls to a project wait here, so that no file changes while its tests run.
    queue: tokio::sync::Mutex<()>,
    started: Instant,
    overrun: CancellationToken,
    over: CancellationToken,
}

/// A call that has been applied and not yet answered. Dropping it means that the agent hung up.
struct Applied {
    fake: Arc<Fake>,
    number: usize,
    due: Instant,
    told: Option<Told>,
}

impl Fake {
    pub(super) fn new(case: Arc<Case>, overrun: CancellationToken) -> Arc<Self> {
        let session = Mutex::new(Some(Session::new(case.clone())));
        Arc::new(Self {
            case,
            session,
            queue: Default::default(),
            started: Instant::now(),
            overrun,
            over: CancellationToken::new(),
        })
    }

    pub(super) async fn receive(self: &Arc<Self>, tool: &str, args: Value) -> Option<Pending> {
        let applied = match &self.case.world.backing {
            // In a task of its own, so that the call takes effect even if the agent stops waiting.
            Backing::Project(project) => {
                tokio::spawn(self.clone().apply_to_project(project.clone(), tool.to_owned(), args))
                    .await
                    .ok()??
            }
            _ => self.apply(tool, args)?,
        };
        Some(Box::pin(applied.reply()))
    }

    pub(super) fn end_turn(&self, answer: String, answer_cut: bool) {
        self.with_session(|session| session.end_turn(answer, answer_cut));
    }

    pub(super) async fn finish(&self, interrupt: &CancellationToken) -> UngradedTrial {
        self.over.cancel();
        let _turn = self.queue.lock().await;
        let mut played = self.session().take().expect("a trial finishes once").finish();
        if let Backing::Project(project) = &self.case.world.backing
            && self.case.needs_final_tests()
        {
            match project::run_tests(project, &self.case.world, played.final_state(), interrupt.cancelled())
                .await
            {
                Ok(run) => played.note_final_tests(run),
                Err(cause) => played.broke(cause),
            }
        }
        played
    }

    fn apply(self: &Arc<Self>, tool: &str, args: Value) -> Option<Applied> {
        let mut session = self.session();
        let call = session.as_mut()?.call(tool, args, self.started.elapsed());
        let call = call.inspect_err(|_| self.overrun.cancel()).ok()?;
        let due = Instant::now() + Duration::from_millis(call.told.delay_ms.unwrap_or_default());
        Some(Applied { fake: self.clone(), number: call.number, due, told: Some(call.told.clone()) })
    }

    async fn apply_to_project(
        self: Arc<Self>,
        project: Arc<Project>,
        tool: String,
        args: Value,
    ) -> Option<Applied> {
        let _turn = self.queue.lock().await;
        if tool == Project::TEST_TOOL {
            let state = self.with_session(|session| session.state().clone())?;
            match project::run_tests(&project, &self.case.world, &state, self.over.cancelled()).await {
                Ok(run) => self.with_session(|session| session.provide(run)),
                Err(cause) => self.with_session(|session| session.broke(cause)),
            };
        }
        self.apply(&tool, args)
    }

    pub(super) fn with_session<T>(&self, act: impl FnOnce(&mut Session) -> T) -> Option<T> {
        self.session().as_mut().map(act)
    }

    fn session(&self) -> MutexGuard<'_, Option<Session>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Applied {
    async fn reply(mut self) -> Option<Told> {
        if self.due > Instant::now() {
            tokio::time::sleep_until(self.due.into()).await;
        }
        // A call that was sent beside this one must arrive first, or it would count as following the reply.
        tokio::task::yield_now().await;
        self.fake.with_session(|session| session.answered(self.number));
        self.told.take()
    }
}

impl Drop for Applied {
    fn drop(&mut self) {
        if self.told.is_some() {
            self.fake.with_session(|session| session.abandoned(self.number));
        }
    }
}
