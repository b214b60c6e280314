//! The hashes of the audit trail, which let a part of a row be erased and still vouch for the rest.
//!
//! A row's hash covers a salted digest of each part that can hold personal data. An erasure takes away the part and its
//! salt, and leaves the digest. A row of the first format has one hash over all its columns, which an erasure breaks. So
//! a later row, a *seal*, vouches for those rows as if they had been hashed by parts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use badday_files::Fields;
use badday_files::digest::sha256;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::db::FieldsExt;
use crate::keys::new_id;

/// It starts each hash of the second format. A kept head thus says how its row must be checked.
pub(super) const PREFIX: &str = "v2-";
/// The events of the rows that are about the trail itself.
pub const ERASED: &str = "erased";
pub const SEALED: &str = "sealed";

/// In the table's order, up to `hash`.
pub(super) const COLUMNS: [&str; 15] = [
    "seq",
    "at",
    "event",
    "reason",
    "nonce",
    "requester",
    "approver",
    "action",
    "resource",
    "state_before",
    "state_after",
    "policy_context",
    "rationale",
    "payload",
    "previous_hash",
];
const NEVER_ERASED: [&str; 7] = ["seq", "at", "event", "reason", "nonce", "action", "previous_hash"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Request,
    Approver,
    /// It describes both people, so it goes with either.
    Context,
}

type ByPart<T> = BTreeMap<Part, T>;

/// The last row's number and hash, which vouch for every row before it.
#[derive(Debug, Clone, PartialEq)]
pub struct Head {
    pub seq: i64,
    pub hash: String,
}

#[derive(Debug, thiserror::Error)]
#[error("a head is ROW:HASH, as `shelter audit verify` prints it")]
pub struct InvalidHead;

/// How the audit trail is broken. A *kept* head is one that the operator stored elsewhere.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ChainError {
    #[error("row {0} is missing")]
    Missing(i64),
    #[error("row {0} was changed after it was written")]
    Changed(i64),
    #[error("row {row} does not follow from row {previous}, so one of them was rewritten")]
    Unlinked { row: i64, previous: i64 },
    #[error("row {0} seals the rows of an earlier release, and one of those was changed")]
    BrokenSeal(i64),
    #[error("row {0} follows rows of an earlier release that have no seal")]
    Unsealed(i64),
    #[error("row {0} was erased, and no later row records that")]
    UnrecordedErasure(i64),
    #[error("row {0} is not the kept head, so it or an earlier row was rewritten")]
    NotKeptHead(i64),
    #[error("it ends at row {last}, and the kept head is row {kept}")]
    Truncated { last: i64, kept: i64 },
    #[error("it and the proposals disagree on whether {0} was applied")]
    UnmatchedProposal(String),
}

/// The `policy_context` of a `sealed` row: a digest of the rows of the first format since the seal before it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Seal {
    pub(super) rows: u64,
    digest: String,
    /// The first that did not match its own hash, which an erasure must not hide.
    changed: Option<i64>,
}

/// What an `erased` row's `policy_context` has for the chain.
#[derive(Deserialize)]
struct Erasure {
    rows: ByPart<Vec<i64>>,
}

/// Follows the rows from the first on.
pub struct Verifier {
    pub head: Head,
    pub erased_rows: usize,
    /// The last erased row of the first format. A head of that format vouches for nothing up to it.
    pub last_erased_early: Option<i64>,
    seal: Seal,
    first_unsealed: Option<i64>,
    unrecorded: BTreeSet<(i64, Part)>,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Request, Self::Approver, Self::Context];

    /// With what an erasure leaves in each. JSON stays JSON, for the user's own views.
    pub(super) fn columns(self) -> &'static [(&'static str, Option<&'static str>)] {
        match self {
            Self::Request => &[
                ("requester", Some("")),
                ("resource", Some("")),
                ("state_before", Some("{}")),
                ("state_after", None),
                ("rationale", None),
                ("payload", Some("{}")),
            ],
            Self::Approver => &[("approver", None)],
            Self::Context => &[("policy_context", Some("{}"))],
        }
    }

    pub fn is_erased_in(self, row: &Fields) -> bool {
        by_part(row, "erased").contains_key(&self)
    }

    /// None if it counts as erased, and holds something.
    fn digest(self, row: &Fields) -> Option<String> {
        if let Some(kept) = by_part(row, "erased").remove(&self) {
            return self.columns().iter().all(|(column, blank)| row[*column] == json!(blank)).then_some(kept);
        }
        let salt = Value::from(by_part(row, "salts").remove(&self).unwrap_or_default());
        let values = self.columns().iter().map(|(column, _)| row[*column].clone());
        Some(sha256(Value::from_iter([salt].into_iter().chain(values)).to_string()))
    }

    /// False if it was erased already.
    pub(super) fn erase(self, row: &mut Fields) -> bool {
        let (mut salts, mut erased) = (by_part(row, "salts"), by_part(row, "erased"));
        let Some(digest) = self.digest(row).filter(|_| !erased.contains_key(&self)) else { return false };
        erased.insert(self, digest);
        salts.remove(&self);
        row.extend(self.columns().iter().map(|(column, blank)| ((*column).to_owned(), json!(blank))));
        row.extend(
            [("salts", salts), ("erased", erased)]
                .map(|(name, map)| (name.to_owned(), json!(map).to_string().into())),
        );
        true
    }
}

fn by_part(row: &Fields, column: &str) -> ByPart<String> {
    row.json(column).unwrap_or_default()
}

pub(super) fn is_first_format(row: &Fields) -> bool {
    !row.text("hash").starts_with(PREFIX)
}

fn hash_by_parts(row: &Fields) -> Option<String> {
    let digests: Vec<Value> =
        Part::ALL.iter().map(|part| part.digest(row).map(Value::from)).collect::<Option<_>>()?;
    let values = NEVER_ERASED.iter().map(|column| row[*column].clone()).chain(digests);
    Some(format!("{PREFIX}{}", sha256(Value::from_iter(values).to_string())))
}

fn hash_of_first_format(row: &Fields) -> String {
    sha256(json!(COLUMNS.map(|column| row.get(column))).to_string())
}

/// Gives a row that has its `COLUMNS` its salts and its hash.
pub(super) fn complete(mut row: Fields) -> Fields {
    row.insert(
        "salts".to_owned(),
        json!(ByPart::from(Part::ALL.map(|part| (part, new_id("salt"))))).to_string().into(),
    );
    row.insert("hash".to_owned(), hash_by_parts(&row).into());
    row
}

impl Seal {
    pub(super) fn add(&mut self, row: &Fields) {
        let is_changed = by_part(row, "erased").is_empty() && hash_of_first_format(row) != row.text("hash");
        self.changed = self.changed.or(row.integer("seq").filter(|_| is_changed));
        self.digest = sha256(json!([self.digest, hash_by_parts(row), row["hash"]]).to_string());
        self.rows += 1;
    }
}

impl Verifier {
    pub fn new() -> Self {
        Self {
            head: Head::empty(),
            erased_rows: 0,
            last_erased_early: None,
            seal: Seal::default(),
            first_unsealed: None,
            unrecorded: BTreeSet::new(),
        }
    }

    pub fn follow(&mut self, row: &Fields) -> Result<(), ChainError> {
        let (next, erased, is_early) = (Head::of(row), by_part(row, "erased"), is_first_format(row));
        let is_intact = match hash_by_parts(row) {
            Some(hash) if !is_early => hash == next.hash,
            Some(_) => !erased.is_empty() || hash_of_first_format(row) == next.hash,
            None => false,
        };
        if next.seq != self.head.seq + 1 {
            return Err(ChainError::Missing(self.head.seq + 1));
        } else if !is_intact {
            return Err(ChainError::Changed(next.seq));
        } else if row.text("previous_hash") != self.head.hash {
            return Err(ChainError::Unlinked { row: next.seq, previous: self.head.seq });
        }
        self.erased_rows += usize::from(!erased.is_empty());
        self.unrecorded.extend(erased.keys().map(|part| (next.seq, *part)));
        if is_early {
            self.seal.add(row);
            if !erased.is_empty() {
                (self.last_erased_early, self.first_unsealed) =
                    (Some(next.seq), self.first_unsealed.or(Some(next.seq)));
            }
        } else if row["event"] == SEALED {
            if row.json::<Seal>("policy_context").ok() != Some(std::mem::take(&mut self.seal)) {
                return Err(ChainError::BrokenSeal(next.seq));
            }
            self.first_unsealed = None;
        } else if self.seal.rows > 0 {
            // Its hash would not vouch for those rows, once they were erased.
            return Err(ChainError::Unsealed(next.seq));
        } else if row["event"] == ERASED {
            let Erasure { rows } = row.json("policy_context").map_err(|_| ChainError::Changed(next.seq))?;
            for (part, numbers) in rows {
                numbers.into_iter().for_each(|seq| _ = self.unrecorded.remove(&(seq, part)));
            }
        }
        self.head = next;
        Ok(())
    }

    /// After the last row.
    pub fn finish(&self) -> Result<(), ChainError> {
        let unrecorded = self.unrecorded.first().map(|(seq, _)| *seq).or(self.first_unsealed);
        unrecorded.map_or(Ok(()), |seq| Err(ChainError::UnrecordedErasure(seq)))
    }
}

impl Head {
    pub fn empty() -> Self {
        Self { seq: 0, hash: "0".repeat(64) }
    }

    pub(super) fn of(row: &Fields) -> Self {
        Self { seq: row.integer("seq").unwrap_or_default(), hash: row.text("hash") }
    }

    pub fn is_of_first_format(&self) -> bool {
        !self.hash.starts_with(PREFIX)
    }
}

impl fmt::Display for Head {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.seq, self.hash)
    }
}

impl FromStr for Head {
    type Err = InvalidHead;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_hash = |hash: &str| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        let text = text.trim().to_lowercase();
        let parts =
            text.split_once(':').filter(|(_, hash)| is_hash(hash.strip_prefix(PREFIX).unwrap_or(hash)));
        let head = parts.and_then(|(seq, hash)| Some(Self { seq: seq.parse().ok()?, hash: hash.to_owned() }));
        head.filter(|head| head.seq >= 0).ok_or(InvalidHead)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn push(rows: &mut Vec<Fields>, event: &str, text: &str, is_early: bool) {
        let head = rows.last().map_or_else(Head::empty, Head::of);
        let mut row: Fields = COLUMNS.map(|column| (column.to_owned(), text.into())).into_iter().collect();
        (row["seq"], row["event"], row["previous_hash"]) =
            ((head.seq + 1).into(), event.into(), head.hash.into());
        if is_early {
            row.insert("hash".to_owned(), hash_of_first_format(&row).into());
        }
        rows.push(if is_early { row } else { complete(row) });
    }

    /// Two rows of the first format, their seal, and two of the second.
    fn chain(text: &str) -> Vec<Fields> {
        let (mut rows, mut seal) = (Vec::new(), Seal::default());
        (0..2).for_each(|_| push(&mut rows, "proposed", text, true));
        rows.iter().for_each(|row| seal.add(row));
        push(&mut rows, SEALED, &json!(seal).to_string(), false);
        (0..2).for_each(|_| push(&mut rows, "proposed", text, false));
        rows
    }

    /// Whether it is whole, and still has the kept head.
    fn verifies(rows: &[Fields], kept: &Head) -> bool {
        let mut verifier = Verifier::new();
        rows.iter().try_for_each(|row| verifier.follow(row)).and(verifier.finish()).is_ok()
            && rows.iter().any(|row| Head::of(row) == *kept)
    }

    #[test]
    fn no_row_of_the_second_format_follows_the_first_with_no_seal() {
        let mut rows = chain("text");
        push(&mut rows, "proposed", "text", true);
        assert!(verifies(&rows, &Head::of(&rows[5])));
        push(&mut rows, "proposed", "text", false);
        assert!(!verifies(&rows, &Head::of(&rows[6])));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_recorded_erasure_keeps_the_chain_and_hides_no_edit(
            text in "x.{0,12}",
            erased in prop::collection::btree_set((prop::sample::select(&[0, 1, 3, 4][..]), prop::sample::select(&Part::ALL[..])), 0..9),
            at in 0..5usize,
            column in prop::sample::select(&COLUMNS[..]),
        ) {
            let mut rows = chain(&text);
            let (kept, mut listed) = (Head::of(&rows[4]), ByPart::<Vec<usize>>::new());
            for (at, part) in &erased {
                prop_assert!(part.erase(&mut rows[*at]) && !part.erase(&mut rows[*at]));
                prop_assert!(part.columns().iter().all(|(column, _)| rows[*at][*column] != text));
                listed.entry(*part).or_default().push(at + 1);
            }
            prop_assert_eq!(verifies(&rows, &kept), erased.is_empty());
            push(&mut rows, ERASED, &json!({"rows": listed}).to_string(), false);
            prop_assert!(verifies(&rows, &kept));

            let mut without = rows.clone();
            without.remove(at);
            prop_assert!(!verifies(&without, &kept));

            rows[at][column] = format!("{}!", rows[at][column]).into();
            prop_assert!(!verifies(&rows, &kept));
            let hash = if is_first_format(&rows[at]) { Some(hash_of_first_format(&rows[at])) } else { hash_by_parts(&rows[at]) };
            rows[at]["hash"] = hash.into();
            prop_assert!(!verifies(&rows, &kept));
        }
    }
}
