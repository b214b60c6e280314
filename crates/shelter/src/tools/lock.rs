//! Locks the row that an action is about, and reads its state.

use badday_files::Fields;
use serde_json::Value;

use super::Tools;
use crate::config::action::{Action, SqlEffect};
use crate::config::statement::Bindings;
use crate::db::{DbError, Transaction, Window};
use crate::exact::Record;
use crate::sql::Engine;

/// The state goes into a token, a card and the audit trail.
const MAX_STATE_BYTES: usize = 32 << 10;
const MAX_STATE_DEPTH: usize = 32;

/// None if there is no such row for this user.
pub async fn lock(
    tools: &Tools,
    transaction: &mut Transaction,
    (action, effect): (&Action, &SqlEffect),
    bindings: Bindings<'_>,
) -> Result<Option<Record>, DbError> {
    if transaction.engine() == Engine::Postgres {
        // A statement that waited for the lock still sees other tables as they were before it waited.
        read_state(tools, transaction, (action, effect), bindings).await?;
    }
    read_state(tools, transaction, (action, effect), bindings).await
}

/// For a row that is locked already.
pub async fn read_state(
    tools: &Tools,
    transaction: &mut Transaction,
    (action, effect): (&Action, &SqlEffect),
    bindings: Bindings<'_>,
) -> Result<Option<Record>, DbError> {
    let sql = effect.lock.on(transaction.engine());
    let window = Window { count: 2, locks: !sql.locks_rows() };
    let rows = transaction.select(sql.text(), &sql.bind(bindings), window).await?;
    only_row(tools, action, rows)
}

/// It neither waits for an approval of the row, nor holds one up.
pub async fn read_without_lock(
    tools: &Tools,
    transaction: &mut Transaction,
    (action, effect): (&Action, &SqlEffect),
    bindings: Bindings<'_>,
) -> Result<Option<Record>, DbError> {
    let sql = effect.lock.on(transaction.engine());
    let text = sql.scanned.without_locks();
    let text = text.ok_or_else(|| DbError::Unusable("its `lock` takes an advisory lock".to_owned()))?;
    let rows = transaction.select(&text, &sql.bind(bindings), Window { count: 2, locks: false }).await?;
    only_row(tools, action, rows)
}

fn only_row(tools: &Tools, action: &Action, mut rows: Vec<Record>) -> Result<Option<Record>, DbError> {
    match unfit_as_state(&rows) {
        Some(mistake) => Err(DbError::Unusable(format!("the `lock` of `{}` gave {mistake}", action.name))),
        None => Ok(rows.pop().map(|row| row.with_decimals(&tools.validated.decimal_columns[&action.name]))),
    }
}

/// What is wrong with them, if anything.
pub fn unfit_as_state(rows: &[Record]) -> Option<&'static str> {
    match rows {
        [_, _, ..] => Some("several rows"),
        [row] if serde_json::to_string(row).is_ok_and(|text| text.len() > MAX_STATE_BYTES) => {
            Some("over 32 KiB")
        }
        [row] if row.values().any(|value| is_deeper(value, MAX_STATE_DEPTH)) => {
            Some("JSON that is nested over 32 deep")
        }
        _ => None,
    }
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    let mut inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Fields::values));
    inner.any(|each| levels == 0 || is_deeper(each, levels - 1))
}
