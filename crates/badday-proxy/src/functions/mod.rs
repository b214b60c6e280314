//! Serves the hooks that wrap an agent's functions. `docs/hook-protocol.md` has the messages.

mod call;
mod reply;
mod server;

pub(crate) use server::HookServer;

pub use crate::agent_side::connection::{Connection, VERSION};
