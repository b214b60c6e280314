//! Each user as the newest sign-in described them. That holds for all their sessions, tokens and pending proposals.

use std::collections::{BTreeSet, HashMap};

use badday_files::Fields;

use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::protocol::Proposal;
use crate::sql::SqlValue;
use crate::user::User;

/// A call that was admitted before a sign-in may be stored after it, and clocks differ.
pub(super) const SIGN_IN_MARGIN_MS: i64 = 120_000;

pub struct Known {
    pub user: User,
    pub has_access: bool,
}

/// The time never goes back, whatever the clock of the gateway that tells it.
pub async fn record_sign_in(database: &Database, user: &User, at: i64) -> Result<(), DbError> {
    let sql = "INSERT INTO shelter.users AS known VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET profile = $2, \
        signed_in_at = CASE WHEN known.signed_in_at > $3 THEN known.signed_in_at ELSE $3 END";
    database.rows(Access::Write, sql, &[(&user.id).into(), SqlValue::json(user), at.into()]).await.map(drop)
}

/// As a sign-in since the proposal describes them, or else as they were.
pub async fn requester_now(transaction: &mut Transaction, proposal: &Proposal) -> Result<User, DbError> {
    let (requester, since) = (&proposal.terms.requester, proposal.created_at - SIGN_IN_MARGIN_MS);
    let sql = "SELECT profile FROM shelter.users WHERE id = $1 AND signed_in_at >= $2";
    let rows = transaction.rows(sql, &[(&requester.id).into(), since.into()]).await?;
    rows.first().map_or_else(|| Ok(requester.clone()), |row| row.json("profile"))
}

/// Those who signed in last. One who was revoked since has no access.
pub async fn latest(database: &Database, count: usize) -> Result<Vec<Known>, DbError> {
    let sql = "SELECT profile, (SELECT max(revoked_at) FROM shelter.revocations r \
            WHERE r.kind = 'user' AND r.id = u.id AND r.revoked_at >= u.signed_in_at) AS revoked_at \
        FROM shelter.users u ORDER BY signed_in_at DESC, id LIMIT $1";
    let known =
        |row: &Fields| Ok(Known { user: row.json("profile")?, has_access: row["revoked_at"].is_null() });
    database.rows(Access::Read, sql, &[(count as i64).into()]).await?.iter().map(known).collect()
}

/// It changes when someone signs in or is revoked.
pub async fn version(database: &Database) -> Result<Vec<Fields>, DbError> {
    let sql = "SELECT count(*) AS users, max(signed_in_at) AS latest, \
        (SELECT count(*) FROM shelter.revocations WHERE kind = 'user') AS revocations FROM shelter.users";
    database.rows(Access::Read, sql, &[]).await
}

/// By id, of those who have signed in. The address stands in for a name that is missing.
pub async fn current_names(
    database: &Database,
    ids: BTreeSet<String>,
) -> Result<HashMap<String, String>, DbError> {
    let sql = format!("SELECT profile FROM shelter.users WHERE id {}", database.engine().among("$1"));
    let rows = database.rows(Access::Read, &sql, &[SqlValue::texts(&Vec::from_iter(ids))]).await?;
    let users = rows.iter().filter_map(|row| row.json::<User>("profile").ok());
    Ok(users.filter_map(|user| Some((user.id, user.name.or(user.email)?))).collect())
}

/// Whether they have signed in, or have left any other trace.
pub async fn knows(database: &Database, id: &str) -> Result<bool, DbError> {
    let sql = "SELECT id FROM shelter.users WHERE id = $1 \
        UNION ALL SELECT id FROM shelter.conversations WHERE owner = $1 \
        UNION ALL SELECT id FROM shelter.client_tokens WHERE owner = $1 \
        UNION ALL SELECT tool FROM shelter.reads WHERE user_id = $1 \
        UNION ALL SELECT user_id FROM shelter.usage WHERE user_id = $1 \
        UNION ALL SELECT nonce FROM shelter.audit WHERE requester = $1 \
        UNION ALL SELECT nonce FROM shelter.audit WHERE approver = $1 LIMIT 1";
    Ok(!database.rows(Access::Read, sql, &[id.into()]).await?.is_empty())
}
