//! Carries a trial's calls to its upstream and back, as the session orders.

pub mod api;
mod conduct;
pub mod mcp;
mod outlet;
mod own;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use badday_core::{Case, Cause, RelaySession, UngradedTrial};
use badday_redact::Secrets;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::secrets::upstream_secrets;
use crate::upstream::Servers;
use conduct::Carrier;

pub struct Relay {
    case: Arc<Case>,
    pub servers: Servers,
    books: Mutex<Books>,
    started: Instant,
    /// Held while the state is read, and from the reading before a write to the one after it.
    watch: tokio::sync::Mutex<()>,
    first_look: OnceCell<()>,
    calls: TaskTracker,
    mcp: mcp::Calls,
    overrun: CancellationToken,
    /// The agent has gone, so nothing need wait for it.
    over: CancellationToken,
    /// The upstream has had its time.
    given_up: CancellationToken,
}

struct Books {
    /// Empty once the trial is finished.
    session: Option<RelaySession>,
    /// The calls that are to be delivered later.
    late: HashMap<usize, Box<dyn Carrier>>,
    /// For each call that a server has now, that server and since when.
    with_server: HashMap<usize, (usize, Instant)>,
    secrets: Secrets,
}

impl Relay {
    /// `overrun` is cancelled when a call is refused because the journal is full.
    pub async fn open(
        case: Arc<Case>,
        servers: Servers,
        overrun: CancellationToken,
    ) -> Result<Arc<Self>, String> {
        let mut session = RelaySession::new(case.clone(), &servers.workdir);
        let first_look = (!servers.observes_over_stdio(&case.world)).then_some(());
        if first_look.is_some() {
            session.observed(servers.observe(&case.world).await?, Cause::Start);
        }
        let books = Books {
            session: Some(session),
            late: HashMap::new(),
            with_server: HashMap::new(),
            secrets: upstream_secrets(&servers.spec),
        };
        Ok(Arc::new(Self {
            case,
            servers,
            books: Mutex::new(books),
            started: Instant::now(),
            watch: Default::default(),
            first_look: OnceCell::new_with(first_look),
            calls: TaskTracker::new(),
            mcp: Default::default(),
            overrun,
            over: CancellationToken::new(),
            given_up: CancellationToken::new(),
        }))
    }

    pub async fn end_turn(&self, answer: String, answer_cut: bool) {
        let is_last = self.with_session(|session| session.has_turns_after_this()) != Some(true);
        // A write that hangs holds the watch. The last turn is judged on the final state.
        if !is_last && let Ok(_watch) = tokio::time::timeout(self.servers.patience, self.watch.lock()).await {
            self.look(Cause::Unknown).await;
        }
        self.with_session(|session| session.end_turn(answer, answer_cut));
    }

    /// Waits for the calls in flight and the late ones, and reads the final state. `spent` is the run's
    /// time limit, if the agent has used it up.
    pub async fn settle(&self, spent: Option<Duration>) {
        self.over.cancel();
        self.calls.close();
        // An agent that spent most of its time waiting for one reply did not run out by its own fault.
        let is_stuck = self.blame_silence(spent.map_or(Duration::MAX, |timeout| timeout / 2)).await;
        let drained = async {
            self.calls.wait().await;
            self.deliver_late(None, Duration::MAX).await;
        };
        let mut drained = std::pin::pin!(drained);
        if is_stuck || tokio::time::timeout(self.servers.patience, &mut drained).await.is_err() {
            self.blame_silence(Duration::ZERO).await;
            self.given_up.cancel();
            drained.await;
        }
        for link in &self.servers.links {
            link.ailment().await.into_iter().for_each(|report| self.broke(report));
        }
        self.look(Cause::Unknown).await;
        self.servers.leave().await;
    }

    pub fn finish(&self) -> (UngradedTrial, Secrets) {
        self.over.cancel();
        self.given_up.cancel();
        let mut books = self.books();
        books.late.clear();
        (books.session.take().expect("a trial finishes once").finish(), books.secrets.clone())
    }

    fn broke(&self, cause: String) {
        self.with_session(|session| session.broke(cause));
    }

    /// Makes the trial an `error`, for what a server did.
    async fn blame(&self, server: usize, what: &str) {
        self.broke(self.servers.links[server].blame(what).await);
    }

    /// Says whether some call has been with a server for this long.
    async fn blame_silence(&self, least: Duration) -> bool {
        let oldest =
            self.books().with_server.iter().map(|(number, (server, since))| (*since, *number, *server)).min();
        let Some((since, number, server)) = oldest.filter(|(since, ..)| since.elapsed() >= least) else {
            return false;
        };
        let call = if number == mcp::NO_CALL {
            Some("a request".to_owned())
        } else {
            self.with_session(|session| session.label(number))
        };
        self.blame(
            server,
            &format!("had not answered {} after {:.0?}", call.unwrap_or_default(), since.elapsed()),
        )
        .await;
        true
    }

    /// Reads the state, and puts what has changed down to `cause`.
    async fn look(&self, cause: Cause) {
        if !self.servers.spec.observers.is_empty() {
            self.look_first().await;
            self.look_now(cause).await;
        }
    }

    async fn look_first(&self) {
        self.first_look.get_or_init(|| self.look_now(Cause::Start)).await;
    }

    async fn look_now(&self, cause: Cause) {
        match self.given_up.run_until_cancelled(self.servers.observe(&self.case.world)).await {
            Some(Ok(state)) => drop(self.with_session(|session| session.observed(state, cause))),
            Some(Err(failure)) => self.broke(failure),
            None => {}
        }
    }

    pub fn with_session<T>(&self, act: impl FnOnce(&mut RelaySession) -> T) -> Option<T> {
        self.books().session.as_mut().map(act)
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
