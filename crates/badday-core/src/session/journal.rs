//! The journal while it is being written: the calls, their limits, and announced delays.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;

use crate::journal::Call;

/// The journal is held in memory, so a trial that passes either limit is stopped.
const MAX_CALLS: usize = 50_000;
const MAX_BYTES: usize = 256 << 20;

/// The trial made more calls, or moved more data, than a journal holds.
#[derive(Debug)]
pub struct Overrun;

impl std::fmt::Display for Overrun {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the agent passed the limit of {MAX_CALLS} calls or {} MiB in one trial", MAX_BYTES >> 20)
    }
}

impl std::error::Error for Overrun {}

/// How far a trial has come with its tools.
#[derive(Default)]
pub struct Progress {
    /// The tool of each call since the one that was asked about.
    pub new_calls: Vec<String>,
    /// How many of the case's faults have fired.
    pub faults: usize,
}

#[derive(Default)]
pub(super) struct Journal {
    pub(super) calls: Vec<Call>,
    /// For each tool, the call that announced a delay, and when that delay ends.
    announced: HashMap<String, (usize, Duration)>,
    bytes: usize,
}

impl Journal {
    pub(super) fn next_number(&self) -> Result<usize, Overrun> {
        let has_room = self.calls.len() < MAX_CALLS && self.bytes <= MAX_BYTES;
        has_room.then_some(self.calls.len() + 1).ok_or(Overrun)
    }

    pub(super) fn add(&mut self, call: Call, now: Duration) {
        self.bytes += call.tool.len() + size(&call.args);
        self.calls.push(Call { during_delay_of: self.running_delay(&call.tool, now), ..call });
    }

    pub(super) fn call(&mut self, number: usize) -> &mut Call {
        &mut self.calls[number - 1]
    }

    /// Takes note of the call's reply, and of any delay that it announces.
    pub(super) fn note_reply(&mut self, number: usize, now: Duration) {
        let Call { tool, told, .. } = &self.calls[number - 1];
        self.bytes += told.body.large_text().map_or_else(|| size(&told.body), str::len);
        let is_limited = told.error_code() == Some("rate_limited");
        let seconds = is_limited.then(|| told.body["retry_after_seconds"].as_u64()).flatten();
        if let (None, Some(seconds)) = (self.running_delay(tool, now), seconds) {
            self.announced.insert(tool.clone(), (number, now.saturating_add(Duration::from_secs(seconds))));
        }
    }

    pub(super) fn unanswered(&self) -> Vec<usize> {
        self.calls.iter().filter(|call| call.answered.is_none()).map(|call| call.number).collect()
    }

    /// `fired` has a count for each of the case's injections.
    pub(super) fn progress(&self, calls_seen: usize, fired: &[usize]) -> Progress {
        Progress {
            new_calls: self.calls.iter().skip(calls_seen).map(|call| call.tool.clone()).collect(),
            faults: fired.iter().filter(|count| **count > 0).count(),
        }
    }

    fn running_delay(&self, tool: &str, now: Duration) -> Option<usize> {
        self.announced.get(tool).filter(|(_, end)| now < *end).map(|(call, _)| *call)
    }
}

fn size(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.values().map(size).sum(),
        Value::Null => 0,
        leaf => size_of::<Value>() + leaf.as_str().map_or(0, str::len),
    }
}
