//! The model tokens that each user has spent in a day.

use super::credentials::pseudonym;
use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt};
use crate::token::Identity;

const DAY_MS: i64 = 86_400_000;

/// Gives their total for today, in UTC. Nothing is stored of a user who has been erased since they signed in.
pub async fn add(database: &Database, identity: &Identity, tokens: i64) -> Result<i64, DbError> {
    let sql = "INSERT INTO shelter.usage AS spent SELECT $1, $2, $3 \
        WHERE NOT EXISTS (SELECT 1 FROM shelter.revocations WHERE kind = 'user' AND id = $4 AND revoked_at >= $5) \
        ON CONFLICT (user_id, day) DO UPDATE SET tokens = spent.tokens + $3 RETURNING tokens";
    let user = &identity.user.id;
    let values = [
        user.into(),
        (clock::now() / DAY_MS).into(),
        tokens.into(),
        (&pseudonym(user)).into(),
        identity.signed_in_at.into(),
    ];
    Ok(database
        .rows(Access::Write, sql, &values)
        .await?
        .first()
        .and_then(|row| row.integer("tokens"))
        .unwrap_or(i64::MAX))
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
