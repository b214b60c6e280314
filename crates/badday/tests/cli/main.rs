//! The `badday` binary, as a user and an agent meet it. These tests need only Rust and `sh`.

mod authoring;
mod bad_agents;
mod bad_input;
mod boundary;
mod bridge;
mod command_agents;
mod formats;
mod live;
mod model_agents;
mod output;
mod project;
mod suite;
