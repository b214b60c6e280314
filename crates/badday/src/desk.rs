//! A trial's session on the real clock, shared by everything that brings it calls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use badday_core::{Case, Played, Session, Told};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub struct Desk {
    pub case: Arc<Case>,
    /// Empty once the trial is over.
    session: Mutex<Option<Session>>,
    started: Instant,
    overrun: CancellationToken,
}

/// A call that has been applied and not yet answered. Dropping it means that the agent hung up.
pub struct Pending {
    desk: Arc<Desk>,
    number: usize,
    due: Instant,
    told: Option<Told>,
}

impl Desk {
    pub fn new(case: Arc<Case>) -> Arc<Self> {
        let session = Mutex::new(Some(Session::new(case.clone())));
        Arc::new(Self { case, session, started: Instant::now(), overrun: CancellationToken::new() })
    }

    /// Applies a call, unless the trial is over or its journal is full.
    pub fn receive(self: &Arc<Self>, tool: &str, args: Value) -> Option<Pending> {
        let mut session = self.session();
        let call = session.as_mut()?.call(tool, args, self.started.elapsed());
        let call = call.inspect_err(|_| self.overrun.cancel()).ok()?;
        let due = Instant::now() + Duration::from_millis(call.told.delay_ms.unwrap_or_default());
        Some(Pending { desk: self.clone(), number: call.number, due, told: Some(call.told.clone()) })
    }

    /// Completes when a call is refused because the journal is full.
    pub async fn overrun(&self) {
        self.overrun.cancelled().await;
    }

    pub fn has_overrun(&self) -> bool {
        self.overrun.is_cancelled()
    }

    pub fn end_turn(&self, answer: String, answer_cut: bool) {
        self.with_session(|session| session.end_turn(answer, answer_cut));
    }

    pub fn finish(&self) -> Played {
        self.session().take().expect("a trial finishes once").finish()
    }

    fn with_session(&self, act: impl FnOnce(&mut Session)) {
        self.session().as_mut().map(act);
    }

    fn session(&self) -> MutexGuard<'_, Option<Session>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pending {
    /// Waits out any delay, and gives what the caller must now send.
    pub async fn reply(mut self) -> Told {
        if self.due > Instant::now() {
            tokio::time::sleep_until(self.due.into()).await;
        }
        self.desk.with_session(|session| session.answered(self.number));
        self.told.take().expect("only this method takes it")
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.told.is_some() {
            self.desk.with_session(|session| session.abandoned(self.number));
        }
    }
}
