//! Prometheus metrics. A label is a name from the file or one of shelter's own words, never a caller's text.

use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

#[derive(Clone, Copy)]
pub enum Count {
    Requests,
    ToolCalls,
    Proposals,
    Rails,
    ModelRequests,
    Deliveries,
}

/// In the order of `Count`: the name, its help, and its two labels.
const COUNTS: [(&str, &str, [&str; 2]); 6] = [
    ("http_requests", "HTTP requests", ["route", "status"]),
    ("tool_calls", "Calls of tools", ["tool", "outcome"]),
    ("proposal_events", "What became of proposals", ["action", "event"]),
    ("rail_checks", "Checks by rails", ["rail", "outcome"]),
    ("model_requests", "Requests to the model", ["purpose", "outcome"]),
    ("deliveries", "Attempts at a webhook or the outbox's receiver", ["kind", "outcome"]),
];

struct Metrics {
    registry: Registry,
    counts: [Family<Labels, Counter>; COUNTS.len()],
    durations: Family<Labels, Histogram>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let mut registry = Registry::with_prefix("shelter");
    let counts = COUNTS.map(|(name, help, _)| {
        let family = Family::default();
        registry.register(name, help, family.clone());
        family
    });
    let durations: Family<Labels, Histogram> =
        Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 9)));
    registry.register("http_request_duration_seconds", "The time until a reply starts", durations.clone());
    Metrics { registry, counts, durations }
});

impl Count {
    pub fn add(self, subject: &str, outcome: &str) {
        let labels = COUNTS[self as usize].2.into_iter().zip([subject, outcome].map(str::to_owned));
        METRICS.counts[self as usize].get_or_create(&labels.collect()).inc();
    }
}

pub fn time_request(route: &str, taken: Duration) {
    METRICS.durations.get_or_create(&vec![("route", route.to_owned())]).observe(taken.as_secs_f64());
}

/// In the OpenMetrics text format.
pub fn text() -> String {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &METRICS.registry).expect("a string takes any text");
    text
}
