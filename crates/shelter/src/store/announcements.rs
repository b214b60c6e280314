//! Which proposals the webhook has still to hear of.

use badday_files::Fields;

use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt};
use crate::protocol::Announcement;

/// How long a gateway has to deliver an announcement before it is offered again.
const ANNOUNCEMENT_LEASE_MS: i64 = 30_000;

/// Those that wait for a person, and that no webhook has taken. Each is offered to one caller at a time.
pub async fn lease_announcements(database: &Database) -> Result<Vec<Announcement>, DbError> {
    let sql = "UPDATE shelter.proposals SET announce_at = $2 WHERE announce_at <= $1 AND id IN (\
            SELECT id FROM shelter.proposals WHERE status IN ('pending', 'applying', 'unknown') AND announce_at <= $1 \
        AND (status = 'unknown' OR (status = 'pending' AND expires_at > $1)) \
            ORDER BY created_at LIMIT 20) \
        RETURNING id, action, resource, requester_id, expires_at, status";
    let now = clock::now();
    let rows = database.rows(Access::Write, sql, &[now.into(), (now + ANNOUNCEMENT_LEASE_MS).into()]).await?;
    let announcement = |row: &Fields| Announcement {
        id: row.text("id"),
        action: row.text("action"),
        resource: row.text("resource"),
        requester: row.text("requester_id"),
        is_unknown: row["status"] == "unknown",
        expires_at: clock::text(row.integer("expires_at").unwrap_or_default()),
    };
    Ok(rows.iter().map(announcement).collect())
}

pub async fn mark_announced(database: &Database, id: &str) -> Result<(), DbError> {
    let sql = "UPDATE shelter.proposals SET announce_at = NULL WHERE id = $1";
    database.rows(Access::Write, sql, &[id.into()]).await.map(drop)
}
