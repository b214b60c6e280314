//! Erases what is past its retention period. The database's triggers let `tools` erase nothing younger.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{
    IS_UNFINISHED, PROPOSALS_AT_ONCE, column, delete_conversations, delete_proposals, erase_rows_of, lock,
};
use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::store::usage;
use crate::web::serve::{STOPPING, pause};

const SHORTEST_WAIT: Duration = Duration::from_secs(1);
/// Each erasure of audit rows has every replica build its index again.
const LONGEST_WAIT: Duration = Duration::from_hours(1);
const CONVERSATIONS_AT_ONCE: usize = 100;
const READS_AT_ONCE: usize = 10_000;

pub async fn enforce_forever(database: Arc<Database>) {
    loop {
        let wait = enforce(&database).await.unwrap_or_else(|error| {
            tracing::error!(cause = error.for_log(), "what is past its retention period could not be erased");
            Duration::from_mins(1)
        });
        if !pause(wait).await {
            return;
        }
    }
}

/// Gives the time until it is due again, which is a tenth of the shortest period.
async fn enforce(database: &Database) -> Result<Duration, DbError> {
    usage::delete_past(database).await?;
    let sql =
        format!("SELECT kind, period, {} - period AS cutoff FROM shelter.retention", database.engine().now());
    let mut wait = LONGEST_WAIT;
    for row in database.rows(Access::Read, &sql, &[]).await? {
        let [period, cutoff] = ["period", "cutoff"].map(|column| row.integer(column).unwrap_or_default());
        wait = wait.min(Duration::from_millis(period.unsigned_abs() / 10));
        while !STOPPING.is_cancelled() {
            let mut transaction = database.begin(Access::Write).await?;
            let erased = erase_some(&mut transaction, &row.text("kind"), cutoff).await;
            if transaction.finish(erased).await? == 0 {
                break;
            }
            database.empty_log().await;
        }
    }
    Ok(wait.max(SHORTEST_WAIT))
}

/// Gives how many it found.
async fn erase_some(transaction: &mut Transaction, kind: &str, cutoff: i64) -> Result<usize, DbError> {
    lock(transaction).await?;
    match kind {
        "conversations" => {
            let old = format!(
                "updated_at < $1 AND id IN (SELECT id FROM shelter.conversations WHERE updated_at < $1 LIMIT {CONVERSATIONS_AT_ONCE})"
            );
            delete_conversations(transaction, &old, cutoff.into()).await
        }
        "reads" => {
            let sql = format!(
                "DELETE FROM shelter.reads WHERE id IN (SELECT id FROM shelter.reads WHERE at < $1 LIMIT {READS_AT_ONCE}) RETURNING id"
            );
            Ok(transaction.rows(&sql, &[cutoff.into()]).await?.len())
        }
        _ => {
            let sql = format!(
                "SELECT DISTINCT nonce FROM shelter.audit a WHERE (requester <> '' OR approver IS NOT NULL) AND at < $1 \
                AND NOT EXISTS (SELECT 1 FROM shelter.audit later WHERE later.nonce = a.nonce AND later.at >= $1) \
                AND NOT EXISTS (SELECT 1 FROM shelter.proposals p WHERE p.id = a.nonce AND {IS_UNFINISHED}) LIMIT {PROPOSALS_AT_ONCE}"
            );
            let ids = column(transaction, &sql, &[(&clock::text(cutoff)).into()]).await?;
            if !ids.is_empty() {
                delete_proposals(transaction, &ids).await?;
                erase_rows_of(transaction, &ids, ("retention", json!({"before": clock::text(cutoff)})))
                    .await?;
            }
            Ok(ids.len())
        }
    }
}
