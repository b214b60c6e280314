//! A run's folder: `trials.jsonl`, which grows as trials end, and `run.json`.
//!
//! These are the stored formats, with their reader and writer. The runner fills a [`Record`], and every report is
//! made from one.

pub mod conditions;
mod error;
pub mod exploration;
mod facts;
mod files;
mod folder;
mod manifest;
mod reason;
mod record;
mod repeated_calls;
mod rerun;
mod results;
mod shard;
mod summary;
pub mod text;
mod trial;

pub use error::{LineError, MergeError, RecordError};
pub use facts::facts;
pub use files::{FORMAT, FOUND, HTML, JUNIT, MARKDOWN, RUN, TRIALS, is_part};
pub use folder::{is_in, newest};
pub use manifest::{
    AgentEntry, AgentKind, CaseEntry, Checkout, Manifest, PromptEntry, Regraded, RunDigests, Settings,
    SuiteEntry, WorldEntry, WorldKind, now,
};
pub use reason::{short_reason, split_output};
pub use record::{Contents, Record};
pub use repeated_calls::RepeatedCalls;
pub use results::{CaseResults, Costs, Results, TrialEntry};
pub use shard::Shard;
pub use summary::{
    CategorySummary, GateCondition, GateResult, Latency, Statistics, Summary, Tally, TokenTotals,
};
pub use trial::{ModelRequests, TrialRecord};
