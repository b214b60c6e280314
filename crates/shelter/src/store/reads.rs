//! The record of reads: who called which tool, with what, and how many rows they got. It holds none of those rows.

use badday_files::Fields;

use super::credentials::pseudonym;
use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt};
use crate::sql::{Engine, SqlValue};

const COLUMNS: &str = "at, user_id, session, tool, arguments, outcome, row_count";
const BATCH: i64 = 1000;

pub struct Read {
    pub at: i64,
    pub user: String,
    /// Or the token.
    pub session: String,
    pub tool: String,
    /// JSON text.
    pub arguments: String,
    /// `ok`, or the code of the error.
    pub outcome: String,
    pub rows: i64,
}

/// It leaves out those of a user who was erased while they ran.
pub async fn insert(database: &Database, reads: &[Read]) -> Result<(), DbError> {
    let texts = |of: fn(&Read) -> &String| SqlValue::texts(&reads.iter().map(of).collect::<Vec<_>>());
    let numbers = |of: fn(&Read) -> i64| SqlValue::integers(&reads.iter().map(of).collect::<Vec<_>>());
    let values = [
        numbers(|read| read.at),
        texts(|read| &read.user),
        texts(|read| &read.session),
        texts(|read| &read.tool),
        texts(|read| &read.arguments),
        texts(|read| &read.outcome),
        numbers(|read| read.rows),
        SqlValue::texts(&reads.iter().map(|read| pseudonym(&read.user)).collect::<Vec<_>>()),
    ];
    let given = match database.engine() {
        Engine::Postgres => "SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8)",
        Engine::Sqlite => {
            "SELECT value, $2 ->> key, $3 ->> key, $4 ->> key, $5 ->> key, $6 ->> key, $7 ->> key, $8 ->> key FROM json_each($1)"
        }
    };
    let sql = format!(
        "WITH given ({COLUMNS}, pseudonym) AS ({given}) INSERT INTO shelter.reads ({COLUMNS}) SELECT {COLUMNS} FROM given \
        WHERE NOT EXISTS (SELECT 1 FROM shelter.revocations r WHERE r.kind = 'user' AND r.id = pseudonym AND r.revoked_at >= given.at)"
    );
    database.run_alone(Access::Write, &sql, &values).await.map(drop)
}

/// The next ones, oldest first.
pub async fn after(database: &Database, id: i64) -> Result<Vec<Fields>, DbError> {
    let sql = "SELECT * FROM shelter.reads WHERE id > $1 ORDER BY id LIMIT $2";
    database.rows(Access::Inspect, sql, &[id.into(), BATCH.into()]).await?.into_iter().map(readable).collect()
}

/// Newest first: one user's, or everyone's.
pub async fn before(
    database: &Database,
    id: i64,
    user: Option<&str>,
    count: usize,
) -> Result<Vec<Fields>, DbError> {
    let whose = if user.is_some() { "user_id = $3" } else { "$3 IS NULL" };
    let sql = format!("SELECT * FROM shelter.reads WHERE id < $1 AND {whose} ORDER BY id DESC LIMIT $2");
    database
        .rows(Access::Read, &sql, &[id.into(), (count as i64).into(), user.into()])
        .await?
        .into_iter()
        .map(readable)
        .collect()
}

fn readable(mut row: Fields) -> Result<Fields, DbError> {
    row["at"] = clock::text(row.integer("at").unwrap_or_default()).into();
    row["arguments"] = row.record("arguments")?.unwrap_or_default().into_fields().into();
    Ok(row)
}
