//! Approvals that were not the last one needed, and settlements.

use badday_files::Fields;

use super::users::SIGN_IN_MARGIN_MS;
use crate::clock;
use crate::db::{DbError, FieldsExt, Transaction};
use crate::sql::SqlValue;
use crate::user::User;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Approval,
    Settlement,
}

pub struct Answer {
    pub proposal: String,
    pub kind: Kind,
    /// As they were then.
    pub person: User,
    /// As their newest sign-in describes them. None if they have been revoked since.
    pub person_now: Option<User>,
    pub note: Option<String>,
    pub at: i64,
}

/// It replaces an earlier one of theirs.
pub async fn record(
    transaction: &mut Transaction,
    proposal: &str,
    kind: Kind,
    person: &User,
    note: Option<&str>,
) -> Result<(), DbError> {
    let sql = "INSERT INTO shelter.answers VALUES ($1, $2, $3, $4, $5, $6) \
        ON CONFLICT (proposal, kind, person_id) DO UPDATE SET person = $4, note = $5, at = $6";
    let kind = if kind == Kind::Approval { "approval" } else { "settlement" };
    let values = [
        proposal.into(),
        kind.into(),
        (&person.id).into(),
        SqlValue::json(person),
        note.into(),
        clock::now().into(),
    ];
    transaction.rows(sql, &values).await.map(drop)
}

/// Oldest first.
pub async fn to(transaction: &mut Transaction, proposals: &[&String]) -> Result<Vec<Answer>, DbError> {
    let sql = format!(
        "SELECT a.*, coalesce(u.profile, a.person) AS person_now, (SELECT max(revoked_at) FROM shelter.revocations r \
            WHERE r.kind = 'user' AND r.id = a.person_id AND r.revoked_at >= a.at) AS revoked_at \
        FROM shelter.answers a LEFT JOIN shelter.users u ON u.id = a.person_id AND u.signed_in_at >= a.at - {SIGN_IN_MARGIN_MS} \
        WHERE proposal {} ORDER BY a.at",
        transaction.engine().among("$1")
    );
    let answer = |row: &Fields| {
        Ok(Answer {
            proposal: row.text("proposal"),
            kind: if row["kind"] == "approval" { Kind::Approval } else { Kind::Settlement },
            person: row.json("person")?,
            person_now: row["revoked_at"].is_null().then(|| row.json("person_now")).transpose()?,
            note: row.optional_text("note"),
            at: row.integer("at").unwrap_or_default(),
        })
    };
    transaction.rows(&sql, &[SqlValue::texts(proposals)]).await?.iter().map(answer).collect()
}
