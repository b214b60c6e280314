//! Erases personal data, on request or when its retention period ends. The audit trail records each erasure.

pub mod request;
pub mod retention;

use serde_json::Value;

use crate::db::{DbError, Transaction};
use crate::sql::SqlValue;
use crate::store::audit;
use crate::store::chain::Part;

/// So that one `erased` row stays small.
const PROPOSALS_AT_ONCE: usize = 200;
/// Of a proposal `p`: something may still come of it, so it must stay.
const IS_UNFINISHED: &str = "(p.status IN ('pending', 'applying', 'unknown') \
    OR EXISTS (SELECT 1 FROM shelter.outbox o WHERE o.nonce = p.id AND o.delivered_at IS NULL))";

/// Erasures take turns, since each writes back the audit rows that it has read.
async fn lock(transaction: &mut Transaction) -> Result<(), DbError> {
    transaction.advisory_lock("shelter erasure").await
}

async fn delete_proposals(transaction: &mut Transaction, ids: &[String]) -> Result<(), DbError> {
    let tables =
        [("answers", "proposal"), ("turn_proposals", "proposal"), ("outbox", "nonce"), ("proposals", "id")];
    delete_from(transaction, &tables, ids).await
}

/// Each table comes with the column that holds the ids.
async fn delete_from(
    transaction: &mut Transaction,
    tables: &[(&str, &str)],
    ids: &[String],
) -> Result<(), DbError> {
    let among = transaction.engine().among("$1");
    for (table, column) in tables {
        transaction
            .rows(&format!("DELETE FROM shelter.{table} WHERE {column} {among}"), &[SqlValue::texts(ids)])
            .await?;
    }
    Ok(())
}

/// All that the audit rows of these proposals say of anyone.
async fn erase_rows_of(
    transaction: &mut Transaction,
    ids: &[String],
    cause: (&str, Value),
) -> Result<(), DbError> {
    audit::lock(transaction).await?;
    let sql =
        format!("SELECT * FROM shelter.audit WHERE nonce {} ORDER BY seq", transaction.engine().among("$1"));
    let rows = transaction.rows(&sql, &[SqlValue::texts(ids)]).await?;
    audit::erase(transaction, rows, |_| Part::ALL.to_vec(), cause).await
}

/// `condition` is about a row of `shelter.conversations`, and has one parameter. Gives how many there were.
async fn delete_conversations(
    transaction: &mut Transaction,
    condition: &str,
    value: SqlValue,
) -> Result<usize, DbError> {
    // Takes their locks first, as a new question does, so that no turn is added meanwhile.
    let sql = format!("UPDATE shelter.conversations SET turns = 0 WHERE {condition} RETURNING id");
    let ids = column(transaction, &sql, &[value]).await?;
    delete_from(transaction, &[("turns", "conversation"), ("conversations", "id")], &ids).await?;
    Ok(ids.len())
}

/// The one column of text that a statement gives.
async fn column(
    transaction: &mut Transaction,
    sql: &str,
    values: &[SqlValue],
) -> Result<Vec<String>, DbError> {
    let rows = transaction.rows(sql, values).await?;
    Ok(rows.iter().filter_map(|row| Some(row.values().next()?.as_str()?.to_owned())).collect())
}
