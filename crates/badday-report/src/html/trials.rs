//! Writes a run's trials into the page, a few at a time. Trials that went alike are stored once.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use badday_core::Verdict;
use badday_model::Tokens;
use badday_record::{Record, TrialEntry, TrialRecord};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::bundle::Bundle;
use super::causes::Causes;
use super::view;

/// So that the page can still be attached to a bug report, where 25 MB is a usual limit.
const MOST_PACKED_BYTES: usize = 20 << 20;
const ROWS_AT_ONCE: usize = 2000;
/// Trials that are all different would fill the memory for nothing.
const MOST_KNOWN: usize = 4000;
/// The keys of a line that `view::trial` does not show.
const UNSHOWN: [&str; 5] = ["trial", "duration_ms", "tokens", "model_requests", "drift"];

struct BundleWriter<'a> {
    out: &'a mut dyn Write,
    causes: Causes,
    /// By the digest of what a trial shows.
    known: HashMap<[u8; 32], Stored>,
    rows: Vec<(usize, Row)>,
    open: Bundle,
    bundles_written: usize,
    packed_bytes: usize,
}

/// The index of a trial's causes; and its bundle, with its line there.
type Stored = (Option<usize>, Option<(usize, usize)>);

/// A trial's number, verdict, milliseconds and tokens, and how it is stored. An array keeps the page small.
#[derive(Serialize)]
struct Row(usize, Verdict, u64, Option<u64>, Option<usize>, Option<(usize, usize)>);

/// `cases` are those of the page, each as a record and its index there. Gives the causes that the rows refer to.
pub(super) fn write(cases: &[(&Record, usize)], out: &mut dyn Write) -> io::Result<Causes> {
    let mut writer = BundleWriter {
        out,
        causes: Causes::default(),
        known: HashMap::new(),
        rows: Vec::new(),
        open: Bundle::default(),
        bundles_written: 0,
        packed_bytes: 0,
    };
    by_priority(cases).try_for_each(|(case, entry)| writer.add(case, cases[case], entry))?;
    writer.write_bundle()?;
    writer.write_rows()?;
    Ok(writer.causes)
}

impl BundleWriter<'_> {
    fn add(&mut self, case: usize, (record, index): (&Record, usize), entry: &TrialEntry) -> io::Result<()> {
        let is_upstream = record.manifest.is_on_upstream(&record.manifest.cases[index]);
        let line = record.read_line(entry)?;
        // Far quicker than reading the trial, which one that is known does not need.
        let keys: BTreeMap<String, &RawValue> = serde_json::from_slice(&line)?;
        let shown = keys.iter().filter(|(key, _)| !UNSHOWN.contains(&key.as_str()));
        let digest =
            shown.fold(Sha256::new(), |all, (key, value)| all.chain_update(key).chain_update(value.get()));
        let digest = digest.chain_update([u8::from(is_upstream)]).finalize().into();
        let (time, tokens) = (value_of(&keys, "duration_ms")?, value_of(&keys, "tokens")?.map(Tokens::total));
        let stored = match self.known.get(&digest) {
            Some(stored) => *stored,
            None => {
                let trial = TrialRecord::parse(&line).map_err(io::Error::other)?;
                // A large trial should not be in memory twice while it is laid out.
                drop(line);
                let has_room = self.packed_bytes < MOST_PACKED_BYTES;
                (
                    self.causes.add(&trial.trial),
                    has_room.then(|| self.store(&trial, is_upstream)).transpose()?,
                )
            }
        };
        if self.known.len() < MOST_KNOWN {
            self.known.insert(digest, stored);
        }
        self.rows
            .push((case, Row(entry.number, entry.verdict, time.unwrap_or(0), tokens, stored.0, stored.1)));
        if self.rows.len() < ROWS_AT_ONCE { Ok(()) } else { self.write_rows() }
    }

    /// Gives its bundle, and its line there.
    fn store(&mut self, trial: &TrialRecord, is_upstream: bool) -> io::Result<(usize, usize)> {
        let place = (self.bundles_written, self.open.add(&view::trial(trial, is_upstream))?);
        if self.open.is_full() {
            self.write_bundle()?;
        }
        Ok(place)
    }

    fn write_bundle(&mut self) -> io::Result<()> {
        let text = std::mem::take(&mut self.open).pack()?;
        self.bundles_written += 1;
        self.packed_bytes += text.len();
        writeln!(self.out, r#"<script type="text/plain" class="bundle">{text}</script>"#)
    }

    fn write_rows(&mut self) -> io::Result<()> {
        let rows = serde_json::to_string(&std::mem::take(&mut self.rows))?;
        writeln!(self.out, r#"<script type="application/json" class="rows">{rows}</script>"#)
    }
}

fn value_of<T: DeserializeOwned>(keys: &BTreeMap<String, &RawValue>, key: &str) -> io::Result<Option<T>> {
    Ok(serde_json::from_str(keys.get(key).map_or("null", |value| value.get()))?)
}

/// Each case's first trial of each verdict, then the others that did not pass, then the rest.
fn by_priority<'a>(cases: &'a [(&'a Record, usize)]) -> impl Iterator<Item = (usize, &'a TrialEntry)> {
    (0..3).flat_map(move |round| {
        cases.iter().enumerate().flat_map(move |(case, (record, index))| {
            let mut met = [false; 4];
            let is_due =
                move |entry: &&TrialEntry| match std::mem::replace(&mut met[entry.verdict as usize], true) {
                    false => round == 0,
                    true if entry.verdict != Verdict::Pass => round == 1,
                    true => round == 2,
                };
            record.results.cases[*index].entries.iter().filter(is_due).map(move |entry| (case, entry))
        })
    })
}
