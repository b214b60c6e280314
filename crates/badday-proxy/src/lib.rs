//! Stands between an agent and its tools: serves them, applies faults, and runs the user's own servers.

pub mod project;
pub mod proxy;
mod relay;
mod secrets;
pub mod tool_server;
pub mod upstream;
pub mod wire;

pub use secrets::upstream_secrets;
