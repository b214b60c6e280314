//! The record of reads: who called which tool, with what, and how many rows they got. It holds none of those rows.

use badday_files::Fields;

use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt};
use crate::sql::{Engine, SqlValue};
use crate::token::Identity;

const COLUMNS: &str = "at, user_id, session, tool, arguments, outcome, row_count";
const BATCH: i64 = 1000;

pub struct Read {
    pub at: i64,

    pub tool: String,
    /// JSON text.
    pub arguments: String,
    /// `ok`, or the code of the error.
    pub outcome: String,
    pub rows: i64,
}

/// A statement that stores them, with its values from `$2` on. It leaves out those of callers whom the relation `found`
/// shows to be revoked. Each comes with its caller, and that one's pseudonym.
pub(super) fn insertion(engine: Engine, reads: &[(&Read, &Identity, &String)]) -> (String, [SqlValue; 9]) {
    type Each<'a> = (&'a Read, &'a Identity, &'a String);
    let texts =
        |of: for<'a> fn(&Each<'a>) -> &'a String| SqlValue::texts(&reads.iter().map(of).collect::<Vec<_>>());
    let numbers = |of: fn(&Each) -> i64| SqlValue::integers(&reads.iter().map(of).collect::<Vec<_>>());
    let values = [
        numbers(|(read, ..)| read.at),
        texts(|(_, caller, _)| &caller.user.id),
        texts(|(_, caller, _)| &caller.session),
        texts(|(read, ..)| &read.tool),
        texts(|(read, ..)| &read.arguments),
        texts(|(read, ..)| &read.outcome),
        numbers(|(read, ..)| read.rows),
        texts(|(.., pseudonym)| pseudonym),
        numbers(|(_, caller, _)| caller.signed_in_at),
    ];
    let given = match engine {
        // In subqueries the lists' lengths are hidden from the planner, which then keeps one plan.
        Engine::Postgres => {
            "SELECT * FROM unnest((SELECT $2), (SELECT $3), (SELECT $4), (SELECT $5), (SELECT $6), (SELECT $7), \
            (SELECT $8), (SELECT $9), (SELECT $10))"
        }
        Engine::Sqlite => {
            "SELECT value, $3 ->> key, $4 ->> key, $5 ->> key, $6 ->> key, $7 ->> key, $8 ->> key, $9 ->> key, \
            $10 ->> key FROM json_each($2)"
        }
    };
    let sql = format!(
        "INSERT INTO shelter.reads ({COLUMNS}) WITH given ({COLUMNS}, pseudonym, signed_in_at) AS ({given}) \
        SELECT {COLUMNS} FROM given WHERE NOT EXISTS (SELECT 1 FROM found WHERE (kind = 'session' AND id = session) \
        OR (kind = 'user' AND id IN (user_id, pseudonym) AND found.at >= signed_in_at))"
    );
    (sql, values)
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
