//! The tokens that users made on the page, and how each one ended. No token itself is stored.

use badday_files::Fields;

use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::protocol::tokens::{ClientToken, ListedToken, TokenEnd, TokenEndCause};
use crate::signing::PublicKeys;
use crate::sql::SqlValue;

pub const MAX_LIVE: usize = 20;
/// The live ones, and those that ended last.
pub const MAX_LISTED: usize = 50;

/// Whose tokens, and the keys with which a token is accepted.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub id: &'a str,
    pub keys: Option<&'a PublicKeys>,
}

pub enum Registered {
    /// By this request, or by an earlier one with the same id.
    Stored(ListedToken),
    NameTaken,
    TooMany,
}

/// One user's requests take turns, so two at once can neither pass the limit nor share a name.
pub async fn register(
    database: &Database,
    owner: Owner<'_>,
    token: &ClientToken,
) -> Result<Registered, DbError> {
    let mut transaction = database.begin(Access::Write).await?;
    let registered = async {
        transaction.advisory_lock(&format!("shelter tokens {}", owner.id)).await?;
        if let Some(earlier) = select(&mut transaction, owner, Some(&token.id)).await?.pop() {
            return Ok(Registered::Stored(earlier));
        }
        let mut live = select(&mut transaction, owner, None).await?;
        live.retain(|listed| listed.ended.is_none());
        if live.iter().any(|listed| listed.token.label == token.label) {
            return Ok(Registered::NameTaken);
        } else if live.len() >= MAX_LIVE {
            return Ok(Registered::TooMany);
        }
        let sql = "INSERT INTO shelter.client_tokens (id, owner, label, created_at, expires_at, key_id) \
            VALUES ($1, $2, $3, $4, $5, $6)";
        let values = [
            (&token.id).into(),
            owner.id.into(),
            (&token.label).into(),
            token.created_at.into(),
            token.expires_at.into(),
            token.key_id.as_deref().into(),
        ];
        transaction.rows(sql, &values).await?;
        Ok(Registered::Stored(ListedToken { token: token.clone(), ended: None }))
    };
    let registered = registered.await;
    transaction.finish(registered).await
}

/// The live ones first, and one more than `MAX_LISTED` if there are more. With `id`, only that one.
pub async fn list(
    database: &Database,
    owner: Owner<'_>,
    id: Option<&str>,
) -> Result<Vec<ListedToken>, DbError> {
    let mut transaction = database.begin(Access::Read).await?;
    let tokens = select(&mut transaction, owner, id).await;
    transaction.finish(tokens).await
}

async fn select(
    transaction: &mut Transaction,
    owner: Owner<'_>,
    id: Option<&str>,
) -> Result<Vec<ListedToken>, DbError> {
    let sql = format!(
        "SELECT * FROM (SELECT t.*, \
            (SELECT min(revoked_at) FROM shelter.revocations WHERE kind = 'session' AND id = t.id) AS revoked_at, \
            (SELECT min(revoked_at) FROM shelter.revocations \
                WHERE kind = 'user' AND id = t.owner AND revoked_at >= t.created_at) AS user_revoked_at, \
            CASE WHEN key_id {} THEN 'kept' ELSE 'removed' END AS key_state \
            FROM shelter.client_tokens t WHERE owner = $1 AND ($2 IS NULL OR id = $2)) AS tokens \
        ORDER BY CASE WHEN coalesce(revoked_at, user_revoked_at) IS NULL AND expires_at > $4 AND key_state = 'kept' \
                THEN 0 ELSE 1 END, \
            coalesce(revoked_at, user_revoked_at, CASE WHEN expires_at > $4 THEN created_at ELSE expires_at END) DESC, id \
        LIMIT $5",
        transaction.engine().among("$3")
    );
    let (now, key_ids) =
        (clock::now(), SqlValue::texts(&owner.keys.map(PublicKeys::ids).unwrap_or_default()));
    let values = [owner.id.into(), id.into(), key_ids, now.into(), (MAX_LISTED as i64 + 1).into()];
    Ok(transaction.rows(&sql, &values).await?.iter().map(|row| listed(row, now)).collect())
}

fn listed(row: &Fields, now: i64) -> ListedToken {
    let token = ClientToken {
        id: row.text("id"),
        label: row.text("label"),
        created_at: row.integer("created_at").unwrap_or_default(),
        expires_at: row.integer("expires_at").unwrap_or_default(),
        key_id: row.optional_text("key_id"),
    };
    let ends = [
        (TokenEndCause::Expired, Some(token.expires_at).filter(|at| *at <= now)),
        (TokenEndCause::Revoked, row.integer("revoked_at")),
        (TokenEndCause::UserRevoked, row.integer("user_revoked_at")),
    ];
    let first = ends.into_iter().filter(|(_, at)| at.is_some()).min_by_key(|(_, at)| *at);
    let end = first.or((row.text("key_state") == "removed").then_some((TokenEndCause::KeyRemoved, None)));
    ListedToken { token, ended: end.map(|(cause, at)| TokenEnd { cause, at }) }
}

/// None for a token that `shelter token` made.
pub async fn label_of(transaction: &mut Transaction, token: &str) -> Result<Option<String>, DbError> {
    let rows =
        transaction.rows("SELECT label FROM shelter.client_tokens WHERE id = $1", &[token.into()]).await?;
    Ok(rows.first().map(|row| row.text("label")))
}
