//! The `badday` binary, as a user and an agent meet it. These tests need only Rust and `sh`.

mod authoring;
mod bad_agents;
mod bad_input;
mod bridge;
mod command_agents;
mod comparing;
mod exploring;
mod formats;
mod fuzzing;
mod gates;
mod killed;
mod limits;
mod live;
mod long_runs;
mod model_agents;
mod output;
mod parity;
mod project;
mod promoting;
mod provenance;
mod reading;
mod regrading;
mod secrets;
mod test_edits;
mod tokens;
mod tool_server;
