//! Revocations of sessions, tokens and users.

use std::collections::{BTreeMap, BTreeSet};

use badday_files::digest::sha256;

use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::sql::SqlValue;
use crate::token::Identity;
use crate::user::User;

#[derive(Clone, Copy)]
pub enum Revoked<'a> {
    /// Or a client token.
    Session(&'a str),
    /// Every session, token and pending proposal that they have now.
    User(&'a str),
}

/// What stands for an erased user's id, so that their sessions and tokens stay refused.
pub fn pseudonym(user: &str) -> String {
    format!("sha256:{}", sha256(user))
}

pub async fn revoke(database: &Database, revoked: Revoked<'_>) -> Result<(), DbError> {
    let (kind, id) = match revoked {
        Revoked::Session(id) => ("session", id),
        Revoked::User(id) => ("user", id),
    };
    let sql = "INSERT INTO shelter.revocations VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    database.rows(Access::Write, sql, &[kind.into(), id.into(), clock::now().into()]).await.map(drop)
}

/// Each caller as their newest sign-in describes them, or None if they are revoked. It takes one statement.
pub async fn current_users(
    database: &Database,
    identities: &[Identity],
) -> Result<Vec<Option<User>>, DbError> {
    let among = database.engine().among("$1");
    let sql = format!(
        "SELECT kind, id, revoked_at AS at, NULL AS profile FROM shelter.revocations \
            WHERE kind IN ('session', 'user') AND id {among} \
        UNION ALL SELECT 'sign-in', id, signed_in_at, profile FROM shelter.users WHERE id {among}"
    );
    // PostgreSQL stores no NUL, and would refuse everyone's ids over one.
    let pseudonyms: BTreeMap<&String, String> = identities
        .iter()
        .map(|it| &it.user.id)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|id| (id, pseudonym(id)))
        .collect();
    let ids = identities
        .iter()
        .flat_map(|it| [&it.session, &it.user.id])
        .chain(pseudonyms.values())
        .filter(|id| !id.contains('\0'));
    let ids: Vec<&String> = ids.collect::<BTreeSet<_>>().into_iter().collect();
    let rows = database.run_alone(Access::Read, &sql, &[SqlValue::texts(&ids)]).await?;
    let current = |identity: &Identity| {
        let since = |kind: &str, id: &str, time: i64| {
            rows.iter().find(|row| row["id"] == id && row["kind"] == kind && row.integer("at") >= Some(time))
        };
        let of_user = [&identity.user.id, &pseudonyms[&identity.user.id]]
            .into_iter()
            .find_map(|id| since("user", id, identity.signed_in_at));
        let revocation = since("session", &identity.session, i64::MIN).or(of_user);
        match (revocation, since("sign-in", &identity.user.id, identity.user_as_of())) {
            (Some(_), _) => Ok(None),
            (None, Some(sign_in)) => sign_in.json("profile"),
            (None, None) => Ok((!identity.is_id_only).then(|| identity.user.clone())),
        }
    };
    identities.iter().map(current).collect()
}

pub async fn was_user_revoked(
    transaction: &mut Transaction,
    user: &str,
    since: i64,
) -> Result<bool, DbError> {
    let sql = "SELECT kind FROM shelter.revocations WHERE kind = 'user' AND id IN ($1, $3) AND revoked_at >= $2 LIMIT 1";
    Ok(!transaction.rows(sql, &[user.into(), since.into(), (&pseudonym(user)).into()]).await?.is_empty())
}
