//! Packs a run's trials for the page. Trials that went alike are stored once.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;

use badday_core::{Verdict, sha256};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::{overview, view};
use crate::exit::Failure;
use crate::phrase::brief;
use crate::record::{Entry, Record};

/// Before compression. A browser unpacks this much at once, with no wait that a person would notice.
const BUNDLE_BYTES: usize = 256 << 10;
/// So that the page can still be attached to a bug report, where 25 MB is a usual limit.
const MOST_PACKED_BYTES: usize = 20 << 20;
const REASON_CHARS: usize = 160;

#[derive(Default)]
pub(super) struct Bundles {
    /// Each is lines of JSON, in gzip, in base64.
    pub(super) packed: Vec<String>,
    /// For each case, its trials in order.
    pub(super) rows: Vec<Vec<Row>>,
    pub(super) reasons: Vec<String>,
    reason_at: HashMap<String, usize>,
    /// By the digest of a trial.
    known: HashMap<String, Location>,
    open: Vec<String>,
    open_bytes: usize,
    packed_bytes: usize,
}

/// A bundle, and a line of it.
type Location = (usize, usize);

/// A trial's number, verdict, milliseconds, tokens, reason and place. An array keeps the index small.
#[derive(Serialize)]
pub(super) struct Row(usize, Verdict, u64, Option<u64>, Option<usize>, Option<Location>);

impl Bundles {
    pub(super) fn pack(record: &Record) -> Result<Self, Failure> {
        let mut bundles =
            Self { rows: record.ledger.cases.iter().map(|_| Vec::new()).collect(), ..Self::default() };
        for (case, number, entry) in most_telling_first(record) {
            let (reason, location) = if bundles.packed_bytes < MOST_PACKED_BYTES {
                bundles.add(record, case, entry)?
            } else {
                (None, None)
            };
            let tokens = entry.tokens.map(|tokens| tokens.total());
            bundles.rows[case].push(Row(number, entry.verdict, entry.duration_ms, tokens, reason, location));
        }
        bundles.seal();
        bundles.rows.iter_mut().for_each(|rows| rows.sort_by_key(|row| row.0));
        Ok(bundles)
    }

    fn add(
        &mut self,
        record: &Record,
        case: usize,
        entry: &Entry,
    ) -> Result<(Option<usize>, Option<Location>), Failure> {
        let stored = record.read(entry)?;
        let reason = overview::reason(&stored.trial).map(|reason| {
            *self.reason_at.entry(brief(&reason, REASON_CHARS)).or_insert_with_key(|reason| {
                self.reasons.push(reason.clone());
                self.reasons.len() - 1
            })
        });
        let digest =
            sha256(serde_json::to_vec(&(&stored.trial, &stored.stderr)).expect("it was read from JSON"));
        let location = *self.known.entry(digest).or_insert_with(|| {
            let line = view::trial(&stored, record.manifest.is_on_upstream(&record.manifest.cases[case]))
                .to_string();
            self.open_bytes += line.len();
            self.open.push(line);
            (self.packed.len(), self.open.len() - 1)
        });
        if self.open_bytes >= BUNDLE_BYTES {
            self.seal();
        }
        Ok((reason, Some(location)))
    }

    fn seal(&mut self) {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let packed = encoder
            .write_all(std::mem::take(&mut self.open).join("\n").as_bytes())
            .and_then(|()| encoder.finish());
        let text = BASE64_STANDARD.encode(packed.expect("memory can be written to"));
        (self.open_bytes, self.packed_bytes) = (0, self.packed_bytes + text.len());
        self.packed.push(text);
    }
}

/// Each case's first trial of each verdict, then the others that did not pass, then the rest.
fn most_telling_first(record: &Record) -> Vec<(usize, usize, &Entry)> {
    let of_cases = record.ledger.cases.iter().enumerate();
    let all = of_cases.flat_map(|(case, standing)| {
        standing.entries.iter().map(move |(number, entry)| (case, *number, entry))
    });
    let mut met = BTreeSet::new();
    let (mut first, mut others): (Vec<_>, Vec<_>) =
        all.partition(|(case, _, entry)| met.insert((*case, entry.verdict)));
    others.sort_by_key(|(.., entry)| entry.verdict == Verdict::Pass);
    first.append(&mut others);
    first
}
