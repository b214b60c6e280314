//! Writes the audit trail, and reads it as it is stored. Each row holds the [hash](super::chain) of the one before.

use std::collections::BTreeMap;

use badday_files::Fields;
use serde::Serialize;
use serde_json::{Value, json};

use super::chain::{self, COLUMNS, ERASED, Head, PREFIX, Part, SEALED, Seal};
use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::exact::Record;
use crate::protocol::{Origin, Proposal, Status};
use crate::sql::SqlValue;
use crate::user::User;

const BATCH: i64 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Proposed,
    /// By one of several who must, and not the last.
    PartlyApproved,
    /// The proposal took this status.
    Became(Status),
    ApprovalRefused,
}

impl Event {
    /// As it is stored.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proposed => "proposed",
            Self::PartlyApproved => "partly_approved",
            Self::Became(status) => status.as_str(),
            Self::ApprovalRefused => "approval_refused",
        }
    }
}

pub struct Entry<'a> {
    pub event: Event,
    pub reason: Option<&'a str>,
    pub proposal: &'a Proposal,
    /// Who answered, or tried to.
    pub approver: Option<&'a User>,
    /// What they wrote.
    pub note: Option<&'a str>,
    /// Those that held when it was approved.
    pub rules: Vec<&'a str>,
}

impl<'a> Entry<'a> {
    pub fn new(event: Event, proposal: &'a Proposal) -> Self {
        Self { event, reason: None, proposal, approver: None, note: None, rules: Vec::new() }
    }
}

#[derive(Serialize)]
struct PolicyContext<'a> {
    policy_version: &'a str,
    requester: &'a User,
    approver: Option<&'a User>,
    rules: &'a [&'a str],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    returned: &'a [Record],
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'a Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replaces: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approvals_needed: Option<i64>,
}

/// It takes the chain's lock until the transaction ends, so it comes after every other lock.
pub async fn append(transaction: &mut Transaction, entry: Entry<'_>) -> Result<(), DbError> {
    let (proposal, terms) = (entry.proposal, &entry.proposal.terms);
    let context = PolicyContext {
        policy_version: &terms.policy_version,
        requester: &terms.requester,
        approver: entry.approver,
        rules: &entry.rules,
        returned: &proposal.returned,
        note: entry.note,
        origin: proposal.origin.as_ref(),
        replaces: proposal.replaces.as_deref(),
        approvals_needed: Some(proposal.approvals_needed).filter(|count| *count > 1),
    };
    let state_after = proposal.state_after.as_ref().filter(|_| entry.event == Event::Became(Status::Applied));
    let columns = json!({
        "event": entry.event.as_str(),
        "reason": entry.reason,
        "nonce": terms.nonce,
        "requester": terms.requester.id,
        "approver": entry.approver.map(|approver| &approver.id),
        "action": terms.action,
        "resource": terms.resource,
        "state_before": terms.state.text(),
        "state_after": state_after.map(Record::text),
        "policy_context": json!(context).to_string(),
        "rationale": proposal.rationale,
        "payload": terms.arguments.text(),
    });
    insert(transaction, columns).await
}

/// A row that is about the trail itself, and names no person.
async fn append_own(
    transaction: &mut Transaction,
    event: &str,
    reason: Option<&str>,
    context: Value,
) -> Result<(), DbError> {
    let mut columns = json!({"event": event, "reason": reason, "nonce": "", "action": "", "policy_context": context.to_string()});
    Part::Request.columns().iter().for_each(|(column, blank)| columns[column] = json!(blank));
    insert(transaction, columns).await
}

/// Whoever holds it sees every row, and no one else adds one.
pub async fn lock(transaction: &mut Transaction) -> Result<(), DbError> {
    transaction.advisory_lock("shelter audit").await
}

async fn insert(transaction: &mut Transaction, mut columns: Value) -> Result<(), DbError> {
    lock(transaction).await?;
    let mut head = last_head(transaction).await?;
    // An earlier release may have gone on writing after the migration.
    if head.seq > 0 && head.is_of_first_format() && columns["event"] != SEALED {
        Box::pin(seal_earlier_rows(transaction)).await?;
        head = last_head(transaction).await?;
    }
    (columns["seq"], columns["previous_hash"]) = ((head.seq + 1).into(), head.hash.into());
    columns["at"] = clock::text(clock::now()).into();
    let row =
        chain::complete(COLUMNS.map(|name| (name.to_owned(), columns[name].take())).into_iter().collect());
    let names: Vec<&str> = row.keys().map(String::as_str).collect();
    let places: Vec<String> = (1..=row.len()).map(|at| format!("${at}")).collect();
    let sql = format!("INSERT INTO shelter.audit ({}) VALUES ({})", names.join(", "), places.join(", "));
    transaction.rows(&sql, &row.values().map(bound).collect::<Vec<_>>()).await.map(drop)
}

async fn last_head(transaction: &mut Transaction) -> Result<Head, DbError> {
    let last = transaction.rows("SELECT seq, hash FROM shelter.audit ORDER BY seq DESC LIMIT 1", &[]).await?;
    Ok(last.first().map_or_else(Head::empty, Head::of))
}

fn bound(value: &Value) -> SqlValue {
    value.as_i64().map_or_else(|| value.as_str().into(), SqlValue::from)
}

/// Adds a seal if there are rows of the first format that have none, and says whether it did.
pub async fn seal_earlier_rows(transaction: &mut Transaction) -> Result<bool, DbError> {
    lock(transaction).await?;
    let sql = "SELECT max(seq) AS seq FROM shelter.audit WHERE nonce = '' AND event = $1";
    let mut after = transaction.rows(sql, &[SEALED.into()]).await?[0].integer("seq").unwrap_or(0);
    let (mut seal, sql) = (
        Seal::default(),
        format!(
            "SELECT * FROM shelter.audit WHERE seq > $1 AND hash NOT LIKE '{PREFIX}%' ORDER BY seq LIMIT $2"
        ),
    );
    loop {
        let rows = transaction.rows(&sql, &[after.into(), BATCH.into()]).await?;
        let Some(last) = rows.last() else { break };
        after = Head::of(last).seq;
        rows.iter().for_each(|row| seal.add(row));
    }
    if seal.rows > 0 {
        append_own(transaction, SEALED, None, json!(seal)).await?;
    }
    Ok(seal.rows > 0)
}

/// Erases the parts that `parts_of` names in each of `rows`, and appends a row that lists them beside `context`.
pub async fn erase(
    transaction: &mut Transaction,
    rows: Vec<Fields>,
    parts_of: impl Fn(&Fields) -> Vec<Part>,
    (reason, mut context): (&str, Value),
) -> Result<(), DbError> {
    if rows.iter().any(chain::is_first_format) {
        seal_earlier_rows(transaction).await?;
    }
    let columns =
        Part::ALL.iter().flat_map(|part| part.columns()).map(|(name, _)| *name).chain(["salts", "erased"]);
    let columns: Vec<&str> = columns.collect();
    let changes: Vec<String> = columns.iter().zip(2..).map(|(name, at)| format!("{name} = ${at}")).collect();
    let sql = format!("UPDATE shelter.audit SET {} WHERE seq = $1", changes.join(", "));
    let mut listed: BTreeMap<Part, Vec<i64>> = BTreeMap::new();
    for mut row in rows {
        let seq = Head::of(&row).seq;
        for part in parts_of(&row).into_iter().filter(|part| part.erase(&mut row)) {
            listed.entry(part).or_default().push(seq);
        }
        let values = ["seq"].iter().chain(&columns).map(|name| bound(&row[*name]));
        transaction.rows(&sql, &values.collect::<Vec<_>>()).await?;
    }
    context["rows"] = json!(listed);
    append_own(transaction, ERASED, Some(reason), context).await
}

/// The next rows, oldest first, as they are stored.
pub async fn after(database: &Database, seq: i64) -> Result<Vec<Fields>, DbError> {
    let sql = "SELECT * FROM shelter.audit WHERE seq > $1 ORDER BY seq LIMIT $2";
    Ok(as_written(database.rows(Access::Inspect, sql, &[seq.into(), BATCH.into()]).await?))
}

/// A row of the first format has only the columns that its hash covers, until it is erased.
pub(super) fn as_written(mut rows: Vec<Fields>) -> Vec<Fields> {
    rows.iter_mut().filter(|row| row["salts"].is_null() && row["erased"].is_null()).for_each(|row| {
        row.retain(|column, _| !matches!(column.as_str(), "salts" | "erased"));
    });
    rows
}

/// A proposal that is applied with no row that says so, or the reverse. An erased request has no proposal.
pub async fn unmatched_proposal(database: &Database) -> Result<Option<String>, DbError> {
    let sql = "SELECT id FROM (\
        SELECT id FROM shelter.proposals WHERE status = 'applied' \
        UNION ALL SELECT nonce FROM shelter.audit WHERE event = 'applied' AND requester <> '') AS both_sides \
        GROUP BY id HAVING count(*) <> 2 LIMIT 1";
    Ok(database.rows(Access::Inspect, sql, &[]).await?.first().map(|row| row.text("id")))
}
