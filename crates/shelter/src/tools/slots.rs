//! Shares out the database's connections, so that no one user, and no one kind of work, can take them all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::db::{CONNECTIONS, DbError, QUEUE_TIMEOUT};

const CALLS: usize = 10;
const APPROVALS: usize = 4;
// One more reads the records of cards. The rest are for shelter's own short statements, such as the check that a
// caller is not revoked.
const _: () = assert!(CALLS + APPROVALS + 1 < CONNECTIONS);
const MAX_TRACKED_USERS: usize = 1000;

pub struct Slots {
    all: Semaphore,
    for_each_user: usize,
    users: Mutex<HashMap<String, Weak<Semaphore>>>,
}

/// The right to one connection, until it is dropped.
pub struct Slot<'a> {
    _own: OwnedSemaphorePermit,
    _shared: SemaphorePermit<'a>,
}

impl Slots {
    pub fn for_calls() -> Self {
        Self { all: Semaphore::new(CALLS), for_each_user: 6, users: Mutex::default() }
    }

    pub fn for_approvals() -> Self {
        Self { all: Semaphore::new(APPROVALS), for_each_user: 2, users: Mutex::default() }
    }

    /// For requests to upstreams, which hold no connection while they wait.
    pub fn for_upstreams() -> Self {
        Self { all: Semaphore::new(64), for_each_user: 6, users: Mutex::default() }
    }

    /// A user's further calls wait behind their own, and so hold up no one else.
    pub async fn take(&self, user: &str) -> Result<Slot<'_>, DbError> {
        let own = self.of(user);
        let taken = async {
            Some(Slot { _own: own.acquire_owned().await.ok()?, _shared: self.all.acquire().await.ok()? })
        };
        tokio::time::timeout(QUEUE_TIMEOUT, taken).await.ok().flatten().ok_or(DbError::Busy)
    }

    fn of(&self, user: &str) -> Arc<Semaphore> {
        let mut users = self.users.lock().unwrap_or_else(PoisonError::into_inner);
        users.get(user).and_then(Weak::upgrade).unwrap_or_else(|| {
            if users.len() >= MAX_TRACKED_USERS {
                users.retain(|_, own| own.strong_count() > 0);
            }
            let own = Arc::new(Semaphore::new(self.for_each_user));
            users.insert(user.to_owned(), Arc::downgrade(&own));
            own
        })
    }
}
