//! One line of `trials.jsonl`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use badday_core::Trial;
use badday_model::Tokens;
use serde::{Deserialize, Serialize};

use crate::error::LineError;
use crate::files::FORMAT;

/// An agent's arguments may be nested as deep as the parser's own limit of 128, and lie deeper still in a line.
const DEEPEST: usize = 160;

/// A trial of the usual size goes to the file in one write.
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Serialize)]
pub struct TrialRecord {
    format: u32,
    /// Counted from 1 within the case.
    #[serde(rename = "trial")]
    pub number: usize,
    #[serde(flatten)]
    pub trial: Trial,
    pub duration_ms: u64,
    pub stderr: String,
    pub tokens: Option<Tokens>,
    /// Missing where the model was not tapped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_requests: Option<ModelRequests>,
    /// The facts about the agent that were no longer as at the start of the run, when this trial ended.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub drift: BTreeMap<String, Option<String>>,
}

/// A line is read once for these and once for its `Trial`. To flatten that would hold the whole line in parsed form.
#[derive(Deserialize)]
struct OwnFields {
    format: u32,
    trial: usize,
    duration_ms: u64,
    stderr: String,
    tokens: Option<Tokens>,
    model_requests: Option<ModelRequests>,
    #[serde(default)]
    drift: BTreeMap<String, Option<String>>,
}

/// A trial's requests to its model.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct ModelRequests {
    /// Those that went to the model.
    pub live: usize,
    /// Those that a recording answered. A trial with any is not independent of the recorded one.
    pub replayed: usize,
    /// Those that a replay had no answer to.
    #[serde(default)]
    pub missed: usize,
    pub tokens_saved: Tokens,
}

impl ModelRequests {
    pub fn plus(self, other: Self) -> Self {
        Self {
            live: self.live.saturating_add(other.live),
            replayed: self.replayed.saturating_add(other.replayed),
            missed: self.missed.saturating_add(other.missed),
            tokens_saved: self.tokens_saved.plus(other.tokens_saved),
        }
    }

    pub fn is_none(self) -> bool {
        [self.live, self.replayed, self.missed] == [0; 3]
    }
}

impl TrialRecord {
    pub fn new(trial: Trial, number: usize) -> Self {
        Self {
            format: FORMAT,
            number,
            trial,
            duration_ms: 0,
            stderr: String::new(),
            tokens: None,
            model_requests: None,
            drift: BTreeMap::new(),
        }
    }

    /// Whether some of its model's replies were another trial's, so that it is not an independent sample.
    pub fn uses_replay(&self) -> bool {
        self.model_requests.is_some_and(|requests| requests.replayed > 0)
    }

    /// Gives the line's length. A large reply is written from where it lies, with no copy.
    pub(crate) fn write_line(&self, out: impl Write) -> io::Result<usize> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, CountingWriter { out, bytes: 0 });
        serde_json::to_writer(&mut out, self)?;
        out.write_all(b"\n")?;
        Ok(out.into_inner()?.bytes)
    }

    pub fn parse(line: &[u8]) -> Result<Self, LineError> {
        if depth(line) > DEEPEST {
            return Err(LineError::TooDeep(DEEPEST));
        }
        let OwnFields { format, trial: number, duration_ms, stderr, tokens, model_requests, drift } =
            read(line)?;
        if format > FORMAT {
            return Err(LineError::NewerFormat(format));
        }
        let record =
            Self { format, number, trial: read(line)?, duration_ms, stderr, tokens, model_requests, drift };
        // Checks and reports find a call by its number.
        let Trial { journal, checks, .. } = &record.trial;
        let mut cited = checks
            .iter()
            .flat_map(|check| &check.calls)
            .chain(journal.iter().flat_map(|call| &call.during_delay_of));
        let is_valid = journal.iter().zip(1..).all(|(call, number)| call.number == number)
            && cited.all(|number| (1..=journal.len()).contains(number));
        is_valid.then_some(record).ok_or(LineError::MissingCall)
    }
}

fn read<'a, T: Deserialize<'a>>(line: &'a [u8]) -> serde_json::Result<T> {
    let mut parser = serde_json::Deserializer::from_slice(line);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value))
}

fn depth(json: &[u8]) -> usize {
    let (mut depth, mut deepest, mut is_in_text, mut bytes) = (0usize, 0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match (byte, is_in_text) {
            (b'\\', true) => drop(bytes.next()),
            (b'"', _) => is_in_text = !is_in_text,
            (b'[' | b'{', false) => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

struct CountingWriter<W> {
    out: W,
    bytes: usize,
}

impl<W: Write> Write for CountingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|written| self.bytes += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
