//! Runs agents through cases. A [`Runner`] starts each trial's world and agent, grades what happened, takes the
//! secrets out, and appends the trial to a record. It prints nothing: a caller follows it through [`Progress`].
//!
//! [`explore`], [`regrade`] and [`validate`] are built on the same trials.

mod agent;
mod error;
pub mod explore;
mod model_message;
mod model_settings;
mod progress;
mod provenance;
mod reader;
mod redaction;
pub mod regrade;
mod runner;
mod stop;
mod tap;
mod tokens;
pub mod validate;

pub use agent::{Agent, ClientEvent, ExternalClient};
pub use error::RunError;
pub use progress::Progress;
pub use provenance::Build;
pub use reader::ModelReader;
pub use runner::Runner;
pub use tap::Recordings;
