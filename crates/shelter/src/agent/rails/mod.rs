//! Checks on what goes into the model and what comes out. They are one layer, and nothing else relies on them.

pub mod input;
mod output;

pub use output::OutputFilter;

use crate::telemetry::Span;
use crate::telemetry::metrics::Count;

fn record_outcome(span: &Span, rail: &str, outcome: &'static str) {
    span.set("shelter.rail.outcome", outcome);
    Count::Rails.add(rail, outcome);
}
