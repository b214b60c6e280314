//! The audit trail as people read it: filtered, in pages, or exported.

mod csv;
pub mod export;
mod filter;
mod index;
pub mod page;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use badday_files::Fields;
use tokio::sync::Mutex;

pub use filter::Filter;
use index::{Index, Match, Search};

use super::Tools;
use crate::db::{Database, DbError, FieldsExt};
use crate::store::chain::ERASED;
use crate::store::{audit_rows, users};

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct AuditIndex(Mutex<Index>);

/// So that a request finds little left to read. A failure is left for that request to report.
pub async fn follow_forever(tools: Arc<Tools>) {
    loop {
        let _ = catch_up(&tools).await;
        tokio::time::sleep(INTERVAL).await;
    }
}

/// Oldest first. It takes in every row that was committed before the call.
async fn find(tools: &Tools, search: &Search<'_>) -> Result<Vec<Match>, DbError> {
    catch_up(tools).await?;
    let mut names = HashMap::new();
    if !search.filter.person.is_empty() {
        let ids = tools.audit_index.0.lock().await.ids();
        names = users::current_names(&tools.database, ids).await?;
    }
    Ok(tools.audit_index.0.lock().await.find(&tools.config, search, &names))
}

/// Reads the rows that were added since the last call.
async fn catch_up(tools: &Tools) -> Result<(), DbError> {
    loop {
        let mut index = tools.audit_index.0.lock().await;
        let rows = audit_rows::summaries_from(&tools.database, index.last.seq).await?;
        let is_stale = rows.iter().any(|row| row.outcome == ERASED && row.head.seq > index.begun_at);
        let mut rows = rows.into_iter();
        if is_stale || (index.last.seq > 0 && rows.next().is_none_or(|row| row.head != index.last)) {
            *index = Index::default();
            index.begun_at = audit_rows::last_number(&tools.database).await?;
            continue;
        }
        if rows.len() == 0 {
            return Ok(());
        }
        rows.for_each(|row| index.add(&tools.config, row));
    }
}

/// The rows as they are stored, oldest first.
async fn read(database: &Database, found: &[Match]) -> Result<Vec<Fields>, DbError> {
    audit_rows::numbered(database, &found.iter().map(|row| row.seq).collect::<Vec<_>>()).await
}

/// What the people in these rows are called now, by id.
async fn names_in(database: &Database, rows: &[Fields]) -> Result<HashMap<String, String>, DbError> {
    let ids = rows.iter().flat_map(|row| ["requester", "approver"].map(|role| row.optional_text(role)));
    users::current_names(database, ids.flatten().collect()).await
}
