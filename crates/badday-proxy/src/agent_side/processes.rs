//! Jobs for the agent's processes: readings of state in memory, and calls that were kept for later.

use std::collections::{HashMap, HashSet, VecDeque};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use badday_core::Outage;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::sync::{Notify, SetOnce, oneshot};

use super::connection::{Connection, Unreadable};
use super::message::Answer;

const LIKELY_A_LOCK: &str = "it runs inside a tool's call, so it may be waiting for a lock that the tool's decorator \
    or caller holds. Observe the data itself, or make the lock reentrant";

#[derive(Default)]
pub(crate) struct Processes {
    shared: Mutex<Shared>,
    job_added: Notify,
    /// Set once a reading has held up one of the agent's threads for too long.
    pub(crate) stuck: SetOnce<String>,
}

#[derive(Default)]
struct Shared {
    jobs: VecDeque<Job>,
    /// When each job that is still with a hook was taken.
    taken: Vec<(Instant, Weak<()>)>,
    /// The process whose memory holds the state: the one that has made this turn's calls.
    owner: Option<String>,
    /// Those that have said that they end, or whose turn is over.
    ended: HashSet<String>,
    callers: HashSet<String>,
    keepers: HashSet<String>,
    /// The latest reading of each name, and whether a write has run since.
    readings: HashMap<String, (Value, bool)>,
}

pub(crate) struct Job {
    process: String,
    request: Value,
    /// Lives until the hook has answered.
    alive: Arc<()>,
    answer: oneshot::Sender<Result<Answer, Unreadable>>,
}

impl Job {
    /// Gives whether the connection can still be used.
    pub(crate) async fn run(self, connection: &mut Connection) -> bool {
        let answer = connection.ask(&self.request).await;
        let is_open = answer.is_ok();
        let _ = self.answer.send(answer);
        is_open
    }
}

impl Processes {
    /// Gives whether another process had made calls in this turn.
    pub(crate) fn note_call(&self, process: &str) -> bool {
        let mut shared = self.shared();
        shared.ended.remove(process);
        shared.callers.insert(process.to_owned());
        shared.owner.replace(process.to_owned()).is_some_and(|earlier| earlier != process)
    }

    pub(crate) fn has_called(&self, process: &str) -> bool {
        self.shared().callers.contains(process)
    }

    pub(crate) fn note_kept_call(&self, process: &str) {
        self.shared().keepers.insert(process.to_owned());
    }

    pub(crate) fn has_kept_calls(&self, process: &str) -> bool {
        self.shared().keepers.contains(process)
    }

    pub(crate) fn note_write(&self) {
        self.shared().readings.values_mut().for_each(|(_, is_outdated)| *is_outdated = true);
    }

    pub(crate) fn may_hold_state(&self, process: &str) -> bool {
        self.shared().owner.as_ref().is_none_or(|owner| owner == process)
    }

    pub(crate) fn note_ended(&self, process: &str) {
        let mut shared = self.shared();
        shared.ended.insert(process.to_owned());
        shared.jobs.retain(|job| job.process != process);
    }

    /// No connection will take a job until the next call.
    pub(crate) fn end_turn(&self) {
        let mut shared = self.shared();
        let callers = std::mem::take(&mut shared.callers);
        shared.ended.extend(callers);
        (shared.owner, shared.jobs) = (None, VecDeque::new());
    }

    /// Waits until some connection of the process has sent the request.
    pub(crate) async fn ask(&self, process: &str, request: Value) -> Result<Answer, Unreadable> {
        let (answer, answered) = oneshot::channel();
        {
            let mut shared = self.shared();
            if shared.ended.contains(process) {
                return Err(Unreadable::Closed);
            }
            shared.jobs.push_back(Job {
                process: process.to_owned(),
                request,
                alive: Arc::default(),
                answer,
            });
        }
        self.job_added.notify_waiters();
        answered.await.unwrap_or(Err(Unreadable::Closed))
    }

    /// Completes once a job has been with a hook for this long. To wait for the agent's next call is not to be stuck.
    async fn is_stuck_for(&self, limit: Duration) {
        loop {
            let oldest = self.shared().taken.iter().filter(|it| it.1.strong_count() > 0).map(|it| it.0).min();
            match oldest.map_or(Some(limit), |since| limit.checked_sub(since.elapsed())) {
                Some(left) => tokio::time::sleep(left).await,
                None => return,
            }
        }
    }

    /// The thread of an async caller may be blocked in a second call, whose own connection could answer. So a request
    /// that does no harm twice is offered again.
    async fn ask_until_answered(&self, process: &str, request: Value) -> Result<Answer, Unreadable> {
        let (mut asked, mut patience) = (FuturesUnordered::new(), Duration::from_millis(20));
        loop {
            asked.push(self.ask(process, request.clone()));
            if let Ok(Some(answer)) = tokio::time::timeout(patience, asked.next()).await {
                return answer;
            }
            patience = patience.saturating_mul(2).min(Duration::from_secs(1));
        }
    }

    pub(crate) async fn next_job(&self, process: &str) -> Job {
        loop {
            let mut added = pin!(self.job_added.notified());
            added.as_mut().enable();
            if let Some(job) = self.take_job(process) {
                return job;
            }
            added.await;
        }
    }

    fn take_job(&self, process: &str) -> Option<Job> {
        let mut shared = self.shared();
        shared.jobs.retain(|job| !job.answer.is_closed());
        let at = shared.jobs.iter().position(|job| job.process == process)?;
        let job = shared.jobs.remove(at)?;
        shared.taken.retain(|(_, alive)| alive.strong_count() > 0);
        shared.taken.push((Instant::now(), Arc::downgrade(&job.alive)));
        Some(job)
    }

    /// Once the process has ended, its state is what it last was. It is `None` if no process ever gave it.
    pub(crate) async fn observe(&self, name: &str, limit: Duration) -> Result<Option<Value>, Outage> {
        loop {
            let live = {
                let shared = self.shared();
                shared.owner.clone().filter(|owner| !shared.ended.contains(owner))
            };
            let Some(owner) = live else { break };
            let asking = self.ask_until_answered(&owner, request_for(name));
            let answer = tokio::select! {
                answer = asking => answer,
                () = self.is_stuck_for(limit) => {
                    let cause = format!("`{name}` had not been read after {limit:?}; {LIKELY_A_LOCK}");
                    let _ = self.stuck.set(cause.clone());
                    return Err(Outage(cause));
                }
            };
            match answer {
                // The caller stopped waiting, and another connection may come.
                Err(Unreadable::Closed) => {}
                answer => return self.note_reading(name, answer).map(Some),
            }
        }
        match self.shared().readings.get(name) {
            Some((_, true)) => {
                Err(Outage("the agent's process ended before its state could be read".to_owned()))
            }
            reading => Ok(reading.map(|(value, _)| value.clone())),
        }
    }

    pub(crate) fn note_reading(
        &self,
        name: &str,
        answer: Result<Answer, Unreadable>,
    ) -> Result<Value, Outage> {
        let value = match answer.map_err(|cause| Outage(cause.to_string()))? {
            Answer { raised: Some(raised), .. } => return Err(Outage(format!("`{name}` raised {raised}"))),
            answer => answer.returned.unwrap_or_default(),
        };
        self.shared().readings.insert(name.to_owned(), (value.clone(), false));
        Ok(value)
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn request_for(name: &str) -> Value {
    json!({"observe": name})
}
