//! Writes a run's trials into the page, a few at a time. Trials that went alike are stored once.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use badday_core::Verdict;
use badday_files::terminal::brief;
use badday_model::Tokens;
use badday_record::{Record, TrialEntry, TrialRecord, short_reason};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::view;

/// Before compression. A browser unpacks this much at once, with no wait that a person would notice.
const BUNDLE_BYTES: usize = 256 << 10;
/// So that the page can still be attached to a bug report, where 25 MB is a usual limit.
const MOST_PACKED_BYTES: usize = 20 << 20;
const ROWS_AT_ONCE: usize = 2000;
/// Trials that are all different would fill the memory for nothing.
const MOST_KNOWN: usize = 4000;
const REASON_CHARS: usize = 160;
/// The keys of a line that `view::trial` does not show.
const UNSHOWN: [&str; 5] = ["trial", "duration_ms", "tokens", "model_requests", "drift"];

struct BundleWriter<'a> {
    record: &'a Record,
    out: &'a mut dyn Write,
    reasons: Vec<String>,
    reason_at: HashMap<String, usize>,
    /// By the digest of what a trial shows.
    known: HashMap<[u8; 32], Stored>,
    rows: Vec<(usize, Row)>,
    open: Vec<String>,
    open_bytes: usize,
    bundles_written: usize,
    packed_bytes: usize,
}

/// The index of a trial's reason; and its bundle, with its line there.
type Stored = (Option<usize>, Option<(usize, usize)>);

/// A trial's number, verdict, milliseconds and tokens, and how it is stored. An array keeps the page small.
#[derive(Serialize)]
struct Row(usize, Verdict, u64, Option<u64>, Option<usize>, Option<(usize, usize)>);

/// Gives the reasons that the rows refer to.
pub(super) fn write(record: &Record, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let mut writer = BundleWriter {
        record,
        out,
        reasons: Vec::new(),
        reason_at: HashMap::new(),
        known: HashMap::new(),
        rows: Vec::new(),
        open: Vec::new(),
        open_bytes: 0,
        bundles_written: 0,
        packed_bytes: 0,
    };
    by_priority(record).try_for_each(|(case, entry)| writer.add(case, entry))?;
    writer.write_bundle()?;
    writer.write_rows()?;
    Ok(writer.reasons)
}

impl BundleWriter<'_> {
    fn add(&mut self, case: usize, entry: &TrialEntry) -> io::Result<()> {
        let line = self.record.read_line(entry)?;
        // Far quicker than reading the trial, which one that is known does not need.
        let keys: BTreeMap<String, &RawValue> = serde_json::from_slice(&line)?;
        let shown = keys.iter().filter(|(key, _)| !UNSHOWN.contains(&key.as_str()));
        let digest =
            shown.fold(Sha256::new(), |all, (key, value)| all.chain_update(key).chain_update(value.get()));
        let digest = digest.finalize().into();
        let (time, tokens) = (value_of(&keys, "duration_ms")?, value_of(&keys, "tokens")?.map(Tokens::total));
        let stored = match self.known.get(&digest) {
            Some(stored) => *stored,
            None if self.packed_bytes >= MOST_PACKED_BYTES => (None, None),
            None => {
                let trial = TrialRecord::parse(&line).map_err(io::Error::other)?;
                // A large trial should not be in memory twice while it is laid out.
                drop(line);
                self.store(case, &trial)?
            }
        };
        if self.known.len() < MOST_KNOWN {
            self.known.insert(digest, stored);
        }
        self.rows
            .push((case, Row(entry.number, entry.verdict, time.unwrap_or(0), tokens, stored.0, stored.1)));
        if self.rows.len() < ROWS_AT_ONCE { Ok(()) } else { self.write_rows() }
    }

    fn store(&mut self, case: usize, trial: &TrialRecord) -> io::Result<Stored> {
        let reason = short_reason(&trial.trial).map(|reason| {
            *self.reason_at.entry(brief(reason, REASON_CHARS)).or_insert_with_key(|reason| {
                self.reasons.push(reason.clone());
                self.reasons.len() - 1
            })
        });
        let run = &self.record.manifest;
        let line = serde_json::to_string(&view::trial(trial, run.is_on_upstream(&run.cases[case])))?;
        let place = (self.bundles_written, self.open.len());
        self.open_bytes += line.len();
        self.open.push(line);
        if self.open_bytes >= BUNDLE_BYTES {
            self.write_bundle()?;
        }
        Ok((reason, Some(place)))
    }

    /// A bundle is lines of JSON, in gzip, in base64.
    fn write_bundle(&mut self) -> io::Result<()> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(std::mem::take(&mut self.open).join("\n").as_bytes())?;
        let text = BASE64_STANDARD.encode(encoder.finish()?);
        (self.open_bytes, self.bundles_written, self.packed_bytes) =
            (0, self.bundles_written + 1, self.packed_bytes + text.len());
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
fn by_priority(record: &Record) -> impl Iterator<Item = (usize, &TrialEntry)> {
    (0..3).flat_map(|round| {
        record.results.cases.iter().enumerate().flat_map(move |(case, case_results)| {
            let mut met = [false; 4];
            let is_due =
                move |entry: &&TrialEntry| match std::mem::replace(&mut met[entry.verdict as usize], true) {
                    false => round == 0,
                    true if entry.verdict != Verdict::Pass => round == 1,
                    true => round == 2,
                };
            case_results.entries.iter().filter(is_due).map(move |entry| (case, entry))
        })
    })
}
