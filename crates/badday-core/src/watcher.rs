//! Reads an upstream's state around each write, without keeping the agent waiting.
//!
//! Each observer reads on its own. A reading counts only if no write was under way during it, and is taken again
//! otherwise. So every write lies between two readings. A call is held for readings, and for the write ahead of it, only
//! until its [`Patience`] ends. Quick observers thus see each write alone, and slow ones may see several at once.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either, Shared, join_all, select};
use tokio::sync::watch;

use crate::backend::{Backend, Outage};
use crate::clock::Clock;
use crate::session::SharedSession;

/// From a call's arrival. It stays below the shortest usual timeout of a client, which is one second.
const PATIENCE: Duration = Duration::from_millis(750);
/// What observers get after a reply, where the server itself has used up the patience.
const GRACE: Duration = Duration::from_millis(150);
const BETWEEN_POLLS: Duration = Duration::from_millis(150);

/// It ends once a reading that no write disturbed is in the session.
type Reading = Shared<BoxFuture<'static, Result<(), Outage>>>;

pub(crate) struct Watcher {
    backend: Arc<dyn Backend>,
    clock: Arc<dyn Clock>,
    session: SharedSession,
    observers: Mutex<Vec<Observer>>,
    /// It changes only while `observers` is locked.
    writes: watch::Sender<Writes>,
    /// Held by a write from the reading before it to the one after it.
    turn: tokio::sync::Mutex<()>,
    holds: Mutex<Holds>,
}

#[derive(Default, Clone)]
struct Observer {
    /// With the time at which it last began.
    running: Option<(Reading, Duration)>,
    /// When its latest reading ended.
    ended: Option<Duration>,
    /// Its least time so far, since one slow reading says little of the next.
    takes: Option<Duration>,
}

#[derive(Default, Clone, Copy)]
struct Writes {
    begun: usize,
    open: usize,
}

/// The time in which the agent was waiting for the watcher, with any number of calls.
#[derive(Default)]
struct Holds {
    open: usize,
    since: Duration,
    total: Duration,
}

/// How long one call may still be held.
pub(crate) struct Patience {
    arrived: Duration,
    pub(crate) spent: Duration,
}

impl Patience {
    pub(crate) fn new(now: Duration) -> Self {
        Self { arrived: now, spent: Duration::ZERO }
    }

    fn end(&self) -> Duration {
        self.arrived + PATIENCE
    }
}

/// Runs when it is dropped, also with a future that is given up.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Watcher {
    pub(crate) fn new(
        backend: Arc<dyn Backend>,
        clock: Arc<dyn Clock>,
        session: SharedSession,
        observers: usize,
    ) -> Arc<Self> {
        Arc::new(Self {
            backend,
            clock,
            session,
            observers: Mutex::new(vec![Observer::default(); observers]),
            writes: watch::Sender::default(),
            turn: tokio::sync::Mutex::default(),
            holds: Mutex::default(),
        })
    }

    /// Starts the first reading of each observer that is wanted and has had none.
    pub(crate) fn begin<F: Fn(usize) -> bool>(
        self: &Arc<Self>,
        is_wanted: F,
    ) -> impl Future<Output = Result<(), Outage>> + use<F> {
        let readings = self.readings(|index, observer| observer.ended.is_none() && is_wanted(index));
        join_all(readings).map(|outcomes| outcomes.into_iter().collect())
    }

    /// A call that should change nothing may do so all the same, so the first state is better read before it.
    pub(crate) async fn before_any_call(self: &Arc<Self>, patience: &mut Patience) {
        let first = self.readings(|_, observer| observer.ended.is_none());
        if !first.is_empty() {
            let end = patience.end();
            self.hold(patience, self.until(end, join_all(first))).await;
        }
    }

    /// `is_faulty` says that a fault may need to know what the write changed, before the reply goes back.
    pub(crate) async fn around<T>(
        self: &Arc<Self>,
        write: impl Future<Output = T>,
        is_faulty: bool,
        patience: &mut Patience,
    ) -> T {
        let (asked, end) = (self.clock.now(), patience.end());
        let before = async {
            // Without the first state nothing could be graded, so this wait alone has no bound.
            let _ = self.begin(|_| true).await;
            let turn = self.until(end, self.turn.lock()).await;
            let (now, readings_to_fit) = (self.clock.now(), if is_faulty { 2 } else { 1 });
            let is_worth_it = |observer: &Observer| {
                let fits = now + observer.takes.unwrap_or_default() * readings_to_fit <= end;
                observer.running.is_some() || (turn.is_some() && fits && observer.ended <= Some(asked))
            };
            self.readings(|_, observer| is_worth_it(observer));
            self.await_readings_by(end).await;
            turn
        };
        let _turn = self.hold(patience, before).await;

        self.count(|writes| (writes.begun, writes.open) = (writes.begun + 1, writes.open + 1));
        let open = OnDrop(|| self.count(|writes| writes.open -= 1));
        let outcome = write.await;
        drop(open);

        self.readings(|_, _| true);
        if self.writes.borrow().open == 0 {
            self.hold(patience, self.await_readings_by(end.max(self.clock.now() + GRACE))).await;
        }
        outcome
    }

    /// Reads the state as it is once queued writes have landed, or have had their time. It gives up if a write is still
    /// under way when `give_up` completes.
    pub(crate) async fn read_settled(self: &Arc<Self>, give_up: impl Future) {
        let settled = async {
            if let Either::Right(_) = select(pin!(self.no_write_is_open()), pin!(give_up)).await {
                return;
            }
            // A reading that is under way may have begun before the agent's last step.
            let earlier = self.readings(|_, observer| observer.running.is_some() || observer.ended.is_none());
            if join_all(earlier).await.iter().any(Result::is_err) {
                return;
            }
            loop {
                let began = self.clock.now();
                join_all(self.readings(|_, _| true)).await;
                match self.session.with(|session| session.settles_at()).flatten() {
                    Some(time) if time > began => {
                        self.clock.sleep(BETWEEN_POLLS.min(time - began)).await;
                    }
                    _ => return,
                }
            }
        };
        self.hold(&mut Patience::new(self.clock.now()), settled).await;
    }

    /// For how long the agent has been kept waiting.
    pub(crate) fn time_held(&self) -> Duration {
        let holds = lock(&self.holds);
        holds.total + if holds.open > 0 { self.clock.now() - holds.since } else { Duration::ZERO }
    }

    /// The running reading of each observer that is wanted, or else a new one.
    fn readings(self: &Arc<Self>, is_wanted: impl Fn(usize, &Observer) -> bool) -> Vec<Reading> {
        let mut observers = lock(&self.observers);
        let wanted = observers.iter_mut().enumerate().filter(|(index, observer)| is_wanted(*index, observer));
        let readings = wanted.map(|(index, observer)| {
            let (reading, _) = observer.running.get_or_insert_with(|| {
                let reading = self.clone().read(index).boxed().shared();
                self.clock.spawn(reading.clone().map(drop).boxed());
                (reading, self.clock.now())
            });
            reading.clone()
        });
        readings.collect()
    }

    async fn read(self: Arc<Self>, index: usize) -> Result<(), Outage> {
        loop {
            let (writes_before, began) = (self.no_write_is_open().await, self.clock.now());
            lock(&self.observers)[index].running.iter_mut().for_each(|(_, since)| *since = began);
            let seen = self.backend.observe(index).await;
            let (mut observers, now) = (lock(&self.observers), self.clock.now());
            let observer = &mut observers[index];
            if seen.is_ok() {
                observer.takes = Some(observer.takes.unwrap_or(Duration::MAX).min(now - began));
            }
            if self.writes.borrow().begun == writes_before {
                (observer.running, observer.ended) = (None, Some(now));
                let outcome = seen.as_ref().map(drop).map_err(Outage::clone);
                self.session.with(|session| match seen {
                    Ok(state) => session.observed(index, state, now),
                    Err(outage) => session.broke(outage),
                });
                return outcome;
            }
        }
    }

    /// Gives the number of writes so far.
    async fn no_write_is_open(&self) -> usize {
        let mut writes = self.writes.subscribe();
        writes.wait_for(|writes| writes.open == 0).await.expect("the watcher has the sender").begun
    }

    /// To wait for a reading that will not be done by `end` would only cost the agent time.
    async fn await_readings_by(self: &Arc<Self>, end: Duration) {
        let readings = self.readings(|_, observer| {
            let takes = observer.takes.unwrap_or_default();
            observer.running.as_ref().is_some_and(|(_, began)| *began + takes <= end)
        });
        self.until(end, join_all(readings)).await;
    }

    async fn until<T>(&self, end: Duration, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), self.clock.sleep(end.saturating_sub(self.clock.now()))).await {
            Either::Left((outcome, _)) => Some(outcome),
            Either::Right(_) => None,
        }
    }

    /// Counts the time of `wait` as the watcher's.
    async fn hold<T>(&self, patience: &mut Patience, wait: impl Future<Output = T>) -> T {
        let count = |is_opening: bool| {
            let mut holds = lock(&self.holds);
            let now = self.clock.now();
            let held = if holds.open > 0 { now - holds.since } else { Duration::ZERO };
            let open = if is_opening { holds.open + 1 } else { holds.open - 1 };
            *holds = Holds { open, since: now, total: holds.total + held };
            now
        };
        let began = count(true);
        let _held = OnDrop(|| patience.spent += count(false) - began);
        wait.await
    }

    fn count(&self, change: impl FnOnce(&mut Writes)) {
        let _observers = lock(&self.observers);
        self.writes.send_modify(change);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
