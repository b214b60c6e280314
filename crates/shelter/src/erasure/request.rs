//! Erases one user's data, or one proposal's, as the database's owner.

use std::time::Duration;

use badday_files::Fields;
use serde_json::{Value, json};

use super::{
    IS_UNFINISHED, PROPOSALS_AT_ONCE, column, delete_conversations, delete_proposals, erase_rows_of, lock,
};
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::protocol::Status;
use crate::sql::{Engine, SqlValue};
use crate::store::audit::{self, Entry, Event};
use crate::store::chain::Part;
use crate::store::credentials::{self, Revoked, pseudonym};
use crate::store::proposals::{self, Decision};
use crate::user::User;

/// For a message or a read that was let in just before the revocation to store its row.
const LAST_REQUESTS: Duration = Duration::from_secs(1);
const ROWS_AT_ONCE: usize = 1000;
const MAX_LISTED: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum EraseError {
    /// With the ids of the proposals.
    #[error("something may still come of {}", .0.join(", "))]
    Unfinished(Vec<String>),
    #[error("there is no proposal {0}")]
    NoProposal(String),
    #[error(transparent)]
    Database(#[from] DbError),
}

#[derive(Default)]
pub struct Erased {
    pub conversations: usize,
    pub proposals: usize,
    pub reads: usize,
    pub audit_rows: usize,
    /// Other people's proposals that still hold the user's id, name or address.
    pub mentioned_in: Vec<String>,
}

pub async fn user(database: &Database, id: &str, reference: Option<&str>) -> Result<Erased, EraseError> {
    // Asked before they are revoked too, so that a refusal changes nothing.
    let mut transaction = database.begin(Access::Migrate).await?;
    let finished = refuse_unfinished_of(&mut transaction, id).await;
    transaction.finish(finished).await?;
    credentials::revoke(database, Revoked::User(&pseudonym(id))).await?;
    tokio::time::sleep(LAST_REQUESTS).await;
    // Waits for an answer of theirs that is being committed. Any later one finds the revocation.
    let mut transaction = database.begin(Access::Migrate).await?;
    let waited = audit::lock(&mut transaction).await;
    transaction.finish(waited).await?;
    as_erasure(database, reference, async |transaction, mut context| {
        context["user"] = pseudonym(id).into();
        erase_user(transaction, id, context).await
    })
    .await
}

pub async fn proposals(
    database: &Database,
    ids: &[String],
    reference: Option<&str>,
) -> Result<Erased, EraseError> {
    as_erasure(database, reference, async |transaction, context| {
        let among = transaction.engine().among("$1");
        let known = column(
            transaction,
            &format!("SELECT nonce FROM shelter.audit WHERE nonce <> '' AND nonce {among}"),
            &[SqlValue::texts(ids)],
        )
        .await?;
        if let Some(id) = ids.iter().find(|id| !known.contains(id)) {
            return Err(EraseError::NoProposal(id.clone()));
        }
        refuse_unfinished(transaction, &format!("p.id {among}"), SqlValue::texts(ids)).await?;
        // A conversation repeats the arguments of its proposals.
        let linked =
            format!("id IN (SELECT conversation FROM shelter.turn_proposals WHERE proposal {among})");
        let conversations = delete_conversations(transaction, &linked, SqlValue::texts(ids)).await?;
        delete_proposals(transaction, ids).await?;
        for some in ids.chunks(PROPOSALS_AT_ONCE) {
            erase_rows_of(transaction, some, ("proposal", context.clone())).await?;
        }
        Ok(Erased { conversations, proposals: ids.len(), audit_rows: known.len(), ..Erased::default() })
    })
    .await
}

/// Runs `work` in one transaction that the triggers let erase anything. No other transaction ever sees that right.
async fn as_erasure(
    database: &Database,
    reference: Option<&str>,
    work: impl AsyncFnOnce(&mut Transaction, Value) -> Result<Erased, EraseError>,
) -> Result<Erased, EraseError> {
    let mut transaction = database.begin(Access::Migrate).await?;
    let erased = async {
        lock(&mut transaction).await?;
        transaction.rows("INSERT INTO shelter.retention VALUES ('erasure', 0)", &[]).await?;
        let mut context = json!({"reference": reference});
        if transaction.engine() == Engine::Postgres {
            context["by"] = column(&mut transaction, "SELECT session_user::text", &[]).await?.pop().into();
        }
        let erased = work(&mut transaction, context).await?;
        transaction.rows("DELETE FROM shelter.retention WHERE kind = 'erasure'", &[]).await?;
        Ok(erased)
    };
    let erased: Result<_, EraseError> = erased.await;
    let erased = transaction.finish(erased).await?;
    database.empty_log().await;
    Ok(erased)
}

async fn refuse_unfinished(
    transaction: &mut Transaction,
    condition: &str,
    value: SqlValue,
) -> Result<(), EraseError> {
    let sql = format!(
        "SELECT id FROM shelter.proposals p WHERE {condition} AND {IS_UNFINISHED} LIMIT {MAX_LISTED}"
    );
    let ids = column(transaction, &sql, &[value]).await?;
    if ids.is_empty() { Ok(()) } else { Err(EraseError::Unfinished(ids)) }
}

/// Their pending proposals are no obstacle, since the erasure ends those.
async fn refuse_unfinished_of(transaction: &mut Transaction, user: &str) -> Result<(), EraseError> {
    let theirs =
        "((p.requester_id = $1 AND p.status <> 'pending') OR (p.decided_by = $1 AND p.status = 'applying'))";
    refuse_unfinished(transaction, theirs, user.into()).await
}

async fn erase_user(
    transaction: &mut Transaction,
    id: &str,
    mut context: Value,
) -> Result<Erased, EraseError> {
    let (user, mut erased) = (&[id.into()], Erased::default());
    transaction.advisory_lock(&format!("shelter proposals of {id}")).await?;
    let mut ended = Vec::new();
    for pending in column(
        transaction,
        "SELECT id FROM shelter.proposals WHERE requester_id = $1 AND status = 'pending'",
        user,
    )
    .await?
    {
        ended.extend(
            proposals::decide(transaction, &pending, Status::Refused, Decision::ByShelter { detail: None })
                .await?,
        );
    }
    refuse_unfinished_of(transaction, id).await?;
    let profile = transaction.rows("DELETE FROM shelter.users WHERE id = $1 RETURNING profile", user).await?;
    erased.conversations = delete_conversations(transaction, "owner = $1", id.into()).await?;
    let own = column(transaction, "SELECT id FROM shelter.proposals WHERE requester_id = $1", user).await?;
    delete_proposals(transaction, &own).await?;
    erased.proposals = own.len();
    let reads =
        transaction.rows("SELECT count(*) AS count FROM shelter.reads WHERE user_id = $1", user).await?;
    erased.reads = reads[0].integer("count").unwrap_or_default() as usize;
    for sql in [
        "DELETE FROM shelter.reads WHERE user_id = $1",
        "DELETE FROM shelter.answers WHERE person_id = $1",
        "UPDATE shelter.proposals SET decided_by = NULL, decider = NULL, note = NULL WHERE decided_by = $1",
        "DELETE FROM shelter.client_tokens WHERE owner = $1",
        "DELETE FROM shelter.usage WHERE user_id = $1",
        "DELETE FROM shelter.revocations WHERE kind = 'user' AND id = $1",
    ] {
        transaction.rows(sql, user).await?;
    }
    for proposal in &ended {
        let entry = Entry {
            reason: Some("requester_revoked"),
            ..Entry::new(Event::Became(Status::Refused), proposal)
        };
        audit::append(transaction, entry).await?;
    }
    context["deleted"] =
        json!({"conversations": erased.conversations, "proposals": erased.proposals, "reads": erased.reads});
    erased.audit_rows = erase_audit_rows(transaction, id, &context).await?;
    let profile = profile.first().map(|row| row.json::<User>("profile")).transpose()?.unwrap_or_default();
    erased.mentioned_in = mentions(transaction, [Some(id.to_owned()), profile.name, profile.email]).await?;
    Ok(erased)
}

/// It appends an `erased` row even if it finds none.
async fn erase_audit_rows(
    transaction: &mut Transaction,
    user: &str,
    context: &Value,
) -> Result<usize, DbError> {
    let sql = format!(
        "SELECT * FROM shelter.audit WHERE requester = $1 OR approver = $1 ORDER BY seq LIMIT {ROWS_AT_ONCE}"
    );
    let parts = |row: &Fields| {
        let theirs = [(Part::Request, "requester"), (Part::Approver, "approver")]
            .into_iter()
            .filter(|(_, column)| row[*column] == user);
        theirs.map(|(part, _)| part).chain([Part::Context]).collect()
    };
    audit::lock(transaction).await?;
    let mut count = 0;
    loop {
        let rows = transaction.rows(&sql, &[user.into()]).await?;
        let found = rows.len();
        audit::erase(transaction, rows, parts, ("user", context.clone())).await?;
        count += found;
        if found < ROWS_AT_ONCE {
            return Ok(count);
        }
    }
}

/// The proposals that have one of `texts` as a whole value. They are other people's, so a person must decide on them.
async fn mentions(transaction: &mut Transaction, texts: [Option<String>; 3]) -> Result<Vec<String>, DbError> {
    let find = if transaction.engine() == Engine::Postgres { "strpos" } else { "instr" };
    let sql = format!(
        "SELECT id FROM shelter.proposals p WHERE {find}(arguments || state || coalesce(state_after, '') || coalesce(state_found, '') \
        || coalesce(returned, '') || coalesce((SELECT payload FROM shelter.outbox WHERE nonce = p.id), ''), $1) > 0"
    );
    let mut found = Vec::new();
    for text in texts.iter().flatten() {
        let as_number = [",", "}"]
            .into_iter()
            .filter(|_| text.parse::<u128>().is_ok())
            .map(|end| format!(":{text}{end}"));
        for written in as_number.chain([json!(text).to_string()]) {
            found.extend(column(transaction, &sql, &[(&written).into()]).await?);
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}
