//! Asks the database whether callers are revoked, and what their newest sign-in said of them. Those who arrive together share one
//! statement, which also stores the records of their reads.
//!
//! A caller's statement starts after it has arrived, so a revocation holds from its commit on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::db::{Database, DbError};
use crate::store::credentials::{Lookup, current_users};
use crate::store::reads::Read;
use crate::token::Identity;
use crate::user::User;

const MAX_BATCH: usize = 1000;
/// Then the next statement starts, so that one connection that hangs holds up only its own callers.
const MAX_BATCH_WAIT: Duration = Duration::from_millis(25);
/// How long a statement waits for more callers when several shared the last one. Timers round it up to a millisecond.
const GATHER: Duration = Duration::from_micros(1);
const MAX_REMEMBERED: usize = 2000;

type Waiting = (Lookup, oneshot::Sender<Result<Option<User>, DbError>>);

pub struct Callers {
    queue: mpsc::UnboundedSender<Waiting>,
    /// By the session or the token.
    last_seen: Mutex<HashMap<String, User>>,
}

impl Callers {
    pub fn new(database: Arc<Database>) -> Self {
        let (queue, lookups) = mpsc::unbounded_channel();
        tokio::spawn(batch_lookups(database, lookups));
        Self { queue, last_seen: Mutex::default() }
    }

    /// None if they are revoked. Otherwise `read` is recorded.
    pub async fn current(&self, identity: &Identity, read: Option<Read>) -> Result<Option<User>, DbError> {
        let (reply, answer) = oneshot::channel();
        let _ = self.queue.send((Lookup { identity: identity.clone(), read }, reply));
        let user = answer
            .await
            .unwrap_or_else(|_| Err(DbError::Unreachable("the process is stopping".to_owned())))?;
        let mut last_seen = self.last_seen();
        if last_seen.get(&identity.session) != user.as_ref() {
            if last_seen.len() >= MAX_REMEMBERED {
                last_seen.clear();
            }
            last_seen.remove(&identity.session);
            last_seen.extend(user.clone().map(|user| (identity.session.clone(), user)));
        }
        Ok(user)
    }

    /// What `current` last gave. Nothing may be given to them on the strength of it.
    pub fn guess(&self, identity: &Identity) -> Option<User> {
        self.last_seen().get(&identity.session).filter(|user| user.id == identity.user.id).cloned()
    }

    fn last_seen(&self) -> MutexGuard<'_, HashMap<String, User>> {
        self.last_seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn batch_lookups(database: Arc<Database>, mut lookups: mpsc::UnboundedReceiver<Waiting>) {
    let (mut batch, mut was_shared) = (Vec::new(), false);
    while lookups.recv_many(&mut batch, MAX_BATCH).await > 0 {
        if was_shared {
            tokio::time::sleep(GATHER).await;
            batch.extend(std::iter::from_fn(|| lookups.try_recv().ok()).take(MAX_BATCH));
        }
        was_shared = batch.len() > 1;
        let answering = tokio::spawn(answer(database.clone(), std::mem::take(&mut batch)));
        let _ = tokio::time::timeout(MAX_BATCH_WAIT, answering).await;
    }
}

async fn answer(database: Arc<Database>, batch: Vec<Waiting>) {
    let (lookups, replies): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
    let outcome = current_users(&database, &lookups).await;
    for (at, reply) in replies.into_iter().enumerate() {
        let _ = reply.send(outcome.as_ref().map(|each| each[at].clone()).map_err(DbError::clone));
    }
}
