//! The model tokens that each user has spent in a day.

use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt};

const DAY_MS: i64 = 86_400_000;

/// Gives their total for today, in UTC.
pub async fn add(database: &Database, user: &str, tokens: i64) -> Result<i64, DbError> {
    let sql = "INSERT INTO shelter.usage AS spent VALUES ($1, $2, $3) \
        ON CONFLICT (user_id, day) DO UPDATE SET tokens = spent.tokens + $3 RETURNING tokens";
    let rows = database
        .rows(Access::Write, sql, &[user.into(), (clock::now() / DAY_MS).into(), tokens.into()])
        .await?;
    Ok(rows[0].integer("tokens").unwrap_or_default())
}

/// Yesterday's stay, for a replica whose clock is behind.
pub async fn delete_past(database: &Database) -> Result<(), DbError> {
    database
        .rows(
            Access::Write,
            "DELETE FROM shelter.usage WHERE day < $1",
            &[(clock::now() / DAY_MS - 1).into()],
        )
        .await
        .map(drop)
}
