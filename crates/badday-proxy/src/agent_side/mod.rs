//! What a trial knows of the agent's own processes, where its tools are functions.
//!
//! The real functions, and any state in memory, can be reached only while one of the agent's threads waits on a
//! connection. So what badday wants of them is a job that such a connection takes.

mod catalog;
pub(crate) mod connection;
pub(crate) mod message;
pub(crate) mod processes;

use std::sync::{Mutex, MutexGuard, PoisonError};

use badday_core::{Outage, World};
use catalog::Catalog;
use processes::Processes;

#[derive(Default)]
pub(crate) struct AgentSide {
    catalog: Mutex<Catalog>,
    pub(crate) processes: Processes,
}

impl AgentSide {
    pub(crate) fn catalog(&self) -> MutexGuard<'_, Catalog> {
        self.catalog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Why the functions that the world names were not all within reach, once the agent has finished.
    pub(crate) fn unreached(&self, world: &World) -> Option<Outage> {
        self.catalog().mistake(world).map(Outage)
    }
}
