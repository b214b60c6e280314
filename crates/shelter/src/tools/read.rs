//! Runs a read tool, one page at a time.

use badday_files::Fields;
use badday_files::digest::digest;
use serde_json::{Value, json};

use super::ToolError;
use crate::config::parameter::whole_number;
use crate::config::statement::Bindings;
use crate::config::tool::{ReadTool, Rows};
use crate::db::{Access, Database, DbError, Window};
use crate::user::User;

const MAX_RESULT_BYTES: usize = 256 << 10;
const MAX_SKIPPED_ROWS: usize = 100_000;

pub async fn read(
    database: &Database,
    tool: &ReadTool,
    user: &User,
    mut given: Fields,
) -> Result<Value, ToolError> {
    let Rows::Page { default, max } = tool.rows else {
        let arguments = tool.parameters.accept(&given)?;
        let mut rows = select(database, tool, user, &arguments, 0, 2).await?;
        if rows.len() > 1 {
            return Err(DbError::Unusable(format!(
                "`{}` gave several rows, and says `rows: one`",
                tool.name
            ))
            .into());
        }
        keep_what_fits(&mut rows)?;
        return rows.pop().map(Value::Object).ok_or_else(ToolError::not_found);
    };
    let mut take = |name| given.shift_remove(name).filter(|value| !value.is_null() && *value != "");
    let (limit, cursor) = (take("limit"), take("cursor"));
    let limit = match limit.as_ref().map(whole_number) {
        None => default,
        Some(Some(asked)) => asked.clamp(1, max as i64) as usize,
        Some(None) => return Err(ToolError::invalid("`limit` must be a whole number.")),
    };
    let arguments = tool.parameters.accept(&given)?;
    // A cursor gives no access, since the statement is scoped anyway. The digest catches one from another search.
    let query_digest = digest(json!([tool.name, arguments]))[..8].to_owned();
    let skip = cursor.map_or(Ok(0), |cursor| position(&cursor, &query_digest))?;
    let mut rows = select(database, tool, user, &arguments, skip, limit + 1).await?;
    let found = rows.len();
    rows.truncate(limit);
    keep_what_fits(&mut rows)?;
    let next_cursor = (rows.len() < found).then(|| format!("{query_digest}-{}", skip + rows.len()));
    Ok(json!({"items": rows, "next_cursor": next_cursor}))
}

fn position(cursor: &Value, query_digest: &str) -> Result<usize, ToolError> {
    match cursor.as_str().and_then(|text| text.strip_prefix(query_digest)?.strip_prefix('-')?.parse().ok()) {
        Some(skip) if skip <= MAX_SKIPPED_ROWS => Ok(skip),
        Some(_) => {
            Err(ToolError::invalid(format!("Paging ends after {MAX_SKIPPED_ROWS} rows. Narrow the search.")))
        }
        None => Err(ToolError::invalid(
            "`cursor` must be the `next_cursor` of a call with the same other arguments.",
        )),
    }
}

async fn select(
    database: &Database,
    tool: &ReadTool,
    user: &User,
    arguments: &Fields,
    skip: usize,
    take: usize,
) -> Result<Vec<Fields>, DbError> {
    let sql = tool.statement.on(database.engine());
    let values = sql.bind(Bindings { parameters: &tool.parameters, arguments, user, approval: None });
    let mut transaction = database.begin(Access::ReadTool).await?;
    let rows = transaction.select(&sql.text, &values, Window { skip, take, locks: false }).await;
    // Even a read-only transaction can change a setting of its connection, if it commits.
    transaction.rollback().await;
    rows
}

/// A row is never cut.
fn keep_what_fits(rows: &mut Vec<Fields>) -> Result<(), ToolError> {
    let mut size = 0;
    let fitting = rows.iter().take_while(|row| {
        size += serde_json::to_string(row).map_or(0, |text| text.len());
        size <= MAX_RESULT_BYTES
    });
    match fitting.count() {
        0 if !rows.is_empty() => Err(ToolError::new("too_large", "A row is over the limit of 256 KiB.")),
        count => {
            rows.truncate(count);
            Ok(())
        }
    }
}
