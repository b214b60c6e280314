//! Reads the audit trail for the page: what its filters need of every row, and whole rows by their numbers.

use badday_files::Fields;
use serde::Deserialize;

use super::chain::{Head, Part};
use crate::db::{Access, Database, DbError, FieldsExt};
use crate::exact::Record;
use crate::sql::SqlValue;
use crate::user::User;

const BATCH: i64 = 1000;

/// What a filter can ask of a row, and what decides who may see it.
pub struct Summary {
    pub head: Head,
    pub at: Option<i64>,
    pub outcome: String,
    pub action: String,
    pub resource: String,
    pub people: People,
    /// The state and the arguments. None if either cannot be read, or if the people are no longer known.
    pub records: Option<(Record, Record)>,
    /// About how large the whole row is.
    pub bytes: usize,
}

/// As they were when the row was written.
#[derive(Deserialize)]
pub struct People {
    pub requester: User,
    pub approver: Option<User>,
}

impl People {
    /// A row whose context is damaged still has their ids, and an auditor must still find it.
    pub fn of(row: &Fields) -> Self {
        let user = |id| User { id, ..User::default() };
        row.json("policy_context").unwrap_or_else(|_| Self {
            requester: user(row.text("requester")),
            approver: row.optional_text("approver").map(user),
        })
    }
}

/// The row's event, except that older releases wrote a withdrawal as a rejection by the requester.
pub fn outcome(row: &Fields) -> String {
    let event = row.text("event");
    if event == "rejected" && row["approver"] == row["requester"] { "withdrawn".to_owned() } else { event }
}

/// The next rows from `seq` on, oldest first.
pub async fn summaries_from(database: &Database, seq: i64) -> Result<Vec<Summary>, DbError> {
    // A row whose approver was erased has lost its context, and its proposal still describes the requester.
    let sql = "SELECT a.*, CASE WHEN erased IS NOT NULL THEN (SELECT requester FROM shelter.proposals WHERE id = a.nonce) END AS proposer \
        FROM shelter.audit a WHERE seq >= $1 ORDER BY seq LIMIT $2";
    let summary = |row: &Fields| {
        let record = |column| row.record(column).ok().flatten();
        let (people, proposer) = (People::of(row), row.json::<User>("proposer").ok());
        let is_known = proposer.is_some() || !Part::Context.is_erased_in(row);
        Summary {
            head: Head { seq: row.integer("seq").unwrap_or_default(), hash: row.text("hash") },
            at: row.text("at").parse().ok().map(jiff::Timestamp::as_millisecond),
            outcome: outcome(row),
            action: row.text("action"),
            resource: row.text("resource"),
            people: People { requester: proposer.unwrap_or(people.requester), ..people },
            records: record("state_before").zip(record("payload")).filter(|_| is_known),
            bytes: row.values().filter_map(|value| value.as_str()).map(str::len).sum(),
        }
    };
    let rows = database.rows(Access::Read, sql, &[seq.max(1).into(), BATCH.into()]).await?;
    Ok(rows.iter().map(summary).collect())
}

/// Oldest first, as they are stored.
pub async fn numbered(database: &Database, numbers: &[i64]) -> Result<Vec<Fields>, DbError> {
    let sql = format!("SELECT * FROM shelter.audit WHERE seq {} ORDER BY seq", database.engine().among("$1"));
    Ok(super::audit::as_written(database.rows(Access::Read, &sql, &[SqlValue::integers(numbers)]).await?))
}

pub async fn last_number(database: &Database) -> Result<i64, DbError> {
    let rows = database.rows(Access::Read, "SELECT max(seq) AS seq FROM shelter.audit", &[]).await?;
    Ok(rows.first().and_then(|row| row.integer("seq")).unwrap_or(0))
}
