//! Proposals. One leaves `pending` once, by an update that only one transaction can win.

use std::collections::HashMap;

use badday_files::Fields;
use badday_files::digest::digest;
use serde_json::json;

use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::exact::Record;
use crate::protocol::{Delivery, Moved, Proposal, Status};
use crate::sql::SqlValue;
use crate::token::Terms;
use crate::user::User;

/// The columns of a proposal `p`, with those that other rows decide. A change repeats another user's only if it finds
/// the row as that one left it, since two users' scopes may each hold a resource of one name.
pub(super) const SHOWN: &str = "p.*, \
    (SELECT attempts FROM shelter.outbox WHERE nonce = p.id) AS attempts, \
    (SELECT delivered_at FROM shelter.outbox WHERE nonce = p.id) AS delivered_at, \
    (SELECT max(e.decided_at) FROM shelter.proposals e \
        WHERE e.status = 'applied' AND substr(e.resource, 1, 200) = substr(p.resource, 1, 200) AND e.id <> p.id \
        AND e.decided_at BETWEEN p.created_at - 86400000 AND coalesce(p.decided_at, p.expires_at) \
        AND e.action = p.action AND e.resource = p.resource AND e.arguments = p.arguments \
        AND (e.requester_id = p.requester_id OR e.state_after = p.state)) AS repeats_at";

pub const UNENDED: &str = "status IN ('pending', 'applying', 'unknown')";

/// In `state_found`, where the `lock` gave no row.
const GONE: &str = "null";

/// The same for the same call by the same user.
pub fn fingerprint(terms: &Terms) -> String {
    digest(json!([terms.requester.id, terms.action, terms.arguments]))
}

/// A pending one whose time has passed reads as expired, even before that is stored.
pub(super) fn read(row: &Fields) -> Result<Proposal, DbError> {
    let stored = serde_json::from_value(row["status"].clone());
    let stored = stored.map_err(|_| DbError::Unusable("a stored `status` cannot be read".to_owned()))?;
    let expires_at = row.integer("expires_at").unwrap_or_default();
    Ok(Proposal {
        terms: Terms {
            nonce: row.text("id"),
            action: row.text("action"),
            resource: row.text("resource"),
            arguments: row.record("arguments")?.unwrap_or_default(),
            state: row.record("state")?.unwrap_or_default(),
            policy_version: row.text("policy_version"),
            requester: row.json("requester")?,
        },
        summary: row.text("summary"),
        rationale: row.optional_text("rationale"),
        status: if stored == Status::Pending && expires_at <= clock::now() {
            Status::Expired
        } else {
            stored
        },
        approvals_needed: row.integer("approvals_needed").unwrap_or(1),
        created_at: row.integer("created_at").unwrap_or_default(),
        expires_at,
        decided_at: row.integer("decided_at"),
        decided_by: row.optional_text("decided_by"),
        decider: row.json("decider")?,
        note: row.optional_text("note"),
        origin: row.json("origin")?,
        replaces: row.optional_text("replaces"),
        replaced_by: row.optional_text("replaced_by"),
        moved: match row.optional_text("state_found").as_deref() {
            None => None,
            Some(GONE) => Some(Moved::Gone),
            Some(_) => Some(Moved::to(row.record("state_found")?)),
        },
        state_after: row.record("state_after")?,
        returned: row.json::<Option<_>>("returned")?.unwrap_or_default(),
        detail: row.optional_text("detail"),
        raised: row.optional_text("raised"),
        delivery: row
            .integer("attempts")
            .map(|attempts| Delivery { delivered_at: row.integer("delivered_at"), attempts }),
        repeats_at: row.integer("repeats_at"),
    })
}

pub(super) fn first(rows: &[Fields]) -> Result<Option<Proposal>, DbError> {
    rows.first().map(read).transpose()
}

pub async fn find(database: &Database, id: &str) -> Result<Option<Proposal>, DbError> {
    Ok(find_all(database, &[id]).await?.pop())
}

/// Newest first.
pub async fn find_all(database: &Database, ids: &[impl AsRef<str>]) -> Result<Vec<Proposal>, DbError> {
    let among = database.engine().among("$1");
    let sql =
        format!("SELECT {SHOWN} FROM shelter.proposals p WHERE id {among} ORDER BY created_at DESC, id DESC");
    database.rows(Access::Read, &sql, &[SqlValue::texts(ids)]).await?.iter().map(read).collect()
}

/// The one for the same call that has not ended.
pub async fn duplicate(transaction: &mut Transaction, terms: &Terms) -> Result<Option<Proposal>, DbError> {
    let sql = format!(
        "SELECT {SHOWN} FROM shelter.proposals p WHERE fingerprint = $1 AND replaced_by IS NULL AND {UNENDED}"
    );
    first(&transaction.rows(&sql, &[(&fingerprint(terms)).into()]).await?)
}

pub async fn reread(transaction: &mut Transaction, id: &str) -> Result<Option<Proposal>, DbError> {
    first(&transaction.rows("SELECT * FROM shelter.proposals WHERE id = $1", &[id.into()]).await?)
}

pub async fn count_pending(transaction: &mut Transaction, requester: &str) -> Result<i64, DbError> {
    let sql = "SELECT count(*) AS pending FROM shelter.proposals \
        WHERE requester_id = $1 AND status = 'pending' AND expires_at > $2";
    let rows = transaction.rows(sql, &[requester.into(), clock::now().into()]).await?;
    Ok(rows.first().and_then(|row| row.integer("pending")).unwrap_or_default())
}

pub async fn insert(transaction: &mut Transaction, proposal: &Proposal) -> Result<(), DbError> {
    let sql = "INSERT INTO shelter.proposals (id, fingerprint, action, resource, summary, arguments, state, \
            policy_version, requester_id, requester, rationale, status, created_at, expires_at, announce_at, \
            origin, replaces, approvals_needed) \
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 'pending', $12, $13, $12, $14, $15, $16)";
    let terms = &proposal.terms;
    let values = [
        (&terms.nonce).into(),
        (&fingerprint(terms)).into(),
        (&terms.action).into(),
        (&terms.resource).into(),
        (&proposal.summary).into(),
        terms.arguments.text().into(),
        terms.state.text().into(),
        (&terms.policy_version).into(),
        (&terms.requester.id).into(),
        SqlValue::json(&terms.requester),
        proposal.rationale.as_deref().into(),
        proposal.created_at.into(),
        proposal.expires_at.into(),
        optional_json(proposal.origin.as_ref()),
        proposal.replaces.as_deref().into(),
        proposal.approvals_needed.into(),
    ];
    transaction.rows(sql, &values).await.map(drop)
}

fn optional_json(value: Option<&impl serde::Serialize>) -> SqlValue {
    value.map_or(None.into(), SqlValue::json)
}

pub enum Decision<'a> {
    ByPerson { user: &'a User, note: Option<&'a str> },
    ByShelter { detail: Option<&'a str> },
}

/// Locks it, if it has this status.
pub async fn hold(
    transaction: &mut Transaction,
    id: &str,
    status: Status,
) -> Result<Option<Proposal>, DbError> {
    let sql = "UPDATE shelter.proposals SET status = status WHERE id = $1 AND status = $2 RETURNING *";
    first(&transaction.rows(sql, &[id.into(), status.as_str().into()]).await?)
}

/// None if it was decided already.
pub async fn decide(
    transaction: &mut Transaction,
    id: &str,
    status: Status,
    decision: Decision<'_>,
) -> Result<Option<Proposal>, DbError> {
    let (user, note, detail) = match decision {
        Decision::ByPerson { user, note } => (Some(user), note, None),
        Decision::ByShelter { detail } => (None, None, detail),
    };
    let sql = "UPDATE shelter.proposals \
        SET status = $2, decided_at = $3, decided_by = $4, decider = $5, note = $6, detail = $7 \
        WHERE id = $1 AND status = 'pending' RETURNING *";
    let values = [
        id.into(),
        status.as_str().into(),
        clock::now().into(),
        user.map(|user| user.id.as_str()).into(),
        optional_json(user),
        note.into(),
        detail.into(),
    ];
    first(&transaction.rows(sql, &values).await?)
}

/// Makes it the successor of `old`, and of each lapsed proposal of the same call that has none.
pub async fn mark_replaced(
    transaction: &mut Transaction,
    new: &Terms,
    old: Option<&str>,
) -> Result<(), DbError> {
    let sql = "UPDATE shelter.proposals SET replaced_by = $1 \
        WHERE (fingerprint = $2 OR id = $3) AND replaced_by IS NULL AND status IN ('expired', 'superseded')";
    transaction.rows(sql, &[(&new.nonce).into(), (&fingerprint(new)).into(), old.into()]).await.map(drop)
}

/// Shows `new` in each turn that shows `old`.
pub async fn copy_links(transaction: &mut Transaction, old: &str, new: &str) -> Result<(), DbError> {
    let sql = "INSERT INTO shelter.turn_proposals \
        SELECT conversation, position, $2 FROM shelter.turn_proposals WHERE proposal = $1 ON CONFLICT DO NOTHING";
    transaction.rows(sql, &[old.into(), new.into()]).await.map(drop)
}

pub async fn set_moved(transaction: &mut Transaction, id: &str, moved: &Moved) -> Result<(), DbError> {
    let found = if let Moved::Changed { state } = moved { state.text() } else { GONE };
    let sql = "UPDATE shelter.proposals SET state_found = $2 WHERE id = $1";
    transaction.rows(sql, &[id.into(), found.into()]).await.map(drop)
}

/// Stores what its steps left and gave back.
pub async fn set_result(transaction: &mut Transaction, proposal: &Proposal) -> Result<(), DbError> {
    let sql = "UPDATE shelter.proposals SET state_after = $2, returned = $3 WHERE id = $1";
    let state = proposal.state_after.as_ref().map(Record::text);
    transaction
        .rows(sql, &[(&proposal.terms.nonce).into(), state.into(), SqlValue::json(&proposal.returned)])
        .await
        .map(drop)
}

pub async fn set_raised(transaction: &mut Transaction, id: &str, message: &str) -> Result<(), DbError> {
    let sql = "UPDATE shelter.proposals SET raised = $2 WHERE id = $1";
    transaction.rows(sql, &[id.into(), message.into()]).await.map(drop)
}

/// Those that are stored as pending, though their time has passed or their requester was revoked.
pub async fn expired_or_revoked(database: &Database) -> Result<Vec<Proposal>, DbError> {
    let sql = "SELECT * FROM shelter.proposals p WHERE status = 'pending' AND (expires_at <= $1 OR EXISTS (\
            SELECT 1 FROM shelter.revocations r \
            WHERE r.kind = 'user' AND r.id = p.requester_id AND r.revoked_at >= p.created_at)) LIMIT 200";
    database.rows(Access::Read, sql, &[clock::now().into()]).await?.iter().map(read).collect()
}

/// Everyone's that have not ended, newest first, from before the given time and id.
pub async fn unended(
    database: &Database,
    before: (i64, &str),
    count: usize,
) -> Result<Vec<Proposal>, DbError> {
    let sql = &format!(
        "SELECT * FROM shelter.proposals WHERE {UNENDED} AND (status <> 'pending' OR expires_at > $4) \
        AND (created_at, id) < ($1, $2) ORDER BY created_at DESC, id DESC LIMIT $3"
    );
    let values = [before.0.into(), before.1.into(), (count as i64).into(), clock::now().into()];
    database.rows(Access::Read, sql, &values).await?.iter().map(read).collect()
}

/// By id, of those that are `owner`'s and were not deleted.
pub async fn conversation_titles(
    database: &Database,
    owner: &str,
    ids: &[&String],
) -> Result<HashMap<String, String>, DbError> {
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let among = database.engine().among("$2");
    let sql = format!("SELECT id, title FROM shelter.conversations WHERE owner = $1 AND id {among}");
    let rows = database.rows(Access::Read, &sql, &[owner.into(), SqlValue::texts(ids)]).await?;
    Ok(rows.iter().map(|row| (row.text("id"), row.text("title"))).collect())
}
