//! Revocations of sessions, tokens and users.

use std::collections::{BTreeMap, BTreeSet};

use badday_files::digest::sha256;

use super::reads::{self, Read};
use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::sql::{Engine, SqlValue};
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

pub struct Lookup {
    pub identity: Identity,
    /// To be recorded, unless they are revoked.
    pub read: Option<Read>,
}

/// Each caller as their newest sign-in describes them, or None if they are revoked. On PostgreSQL it takes one statement.
pub async fn current_users(database: &Database, lookups: &[Lookup]) -> Result<Vec<Option<User>>, DbError> {
    let (engine, identities) = (database.engine(), || lookups.iter().map(|lookup| &lookup.identity));
    let among = engine.among(if engine == Engine::Postgres { "(SELECT $1)::text[]" } else { "$1" });
    let found = format!(
        "SELECT kind, id, revoked_at AS at, NULL AS profile FROM shelter.revocations \
        WHERE kind IN ('session', 'user') AND id {among} \
        UNION ALL SELECT 'sign-in', id, signed_in_at, profile FROM shelter.users WHERE id {among}"
    );
    let users: BTreeSet<&String> = identities().map(|it| &it.user.id).collect();
    let pseudonyms: BTreeMap<&String, String> = users.into_iter().map(|id| (id, pseudonym(id))).collect();
    let ids = identities().flat_map(|it| [&it.session, &it.user.id]).chain(pseudonyms.values());
    let ids = SqlValue::texts(&Vec::from_iter(ids.collect::<BTreeSet<_>>()));
    let reads: Vec<_> = lookups
        .iter()
        .filter_map(|it| Some((it.read.as_ref()?, &it.identity, &pseudonyms[&it.identity.user.id])))
        .collect();
    let rows = if reads.is_empty() {
        database.run_alone(Access::Read, &found, &[ids]).await?
    } else {
        let (insert, values) = reads::insertion(engine, &reads);
        let values: Vec<SqlValue> = [ids].into_iter().chain(values).collect();
        if engine == Engine::Postgres {
            let both = format!("WITH found AS ({found}), recorded AS ({insert}) SELECT * FROM found");
            database.run_alone(Access::Write, &both, &values).await?
        } else {
            database.rows(Access::Write, &format!("WITH found AS ({found}) {insert}"), &values).await?;
            database.rows(Access::Read, &found, &values[..1]).await?
        }
    };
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
    identities().map(current).collect()
}

pub async fn was_user_revoked(
    transaction: &mut Transaction,
    user: &str,
    since: i64,
) -> Result<bool, DbError> {
    let sql = "SELECT kind FROM shelter.revocations WHERE kind = 'user' AND id IN ($1, $3) AND revoked_at >= $2 LIMIT 1";
    Ok(!transaction.rows(sql, &[user.into(), since.into(), (&pseudonym(user)).into()]).await?.is_empty())
}
