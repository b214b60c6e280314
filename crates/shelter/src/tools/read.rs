//! Runs a read tool, one page at a time.

use badday_files::Fields;
use badday_files::digest::digest;
use serde_json::{Value, json};

use super::paging::{Given, Search};
use super::{ToolError, Tools};
use crate::config::statement::Bindings;
use crate::config::tool::{ReadTool, Rows};
use crate::db::DbError;
use crate::exact::Record;
use crate::keys::is_id;
use crate::store::cursors;
use crate::user::{Actors, User};

const MAX_RESULT_BYTES: usize = 256 << 10;
/// Of all the pages of one search, since each reads those before it again.
const MAX_GIVEN_ROWS: usize = 100_000;
const MAX_GIVEN_BYTES: usize = 64 << 20;

pub async fn read(
    tools: &Tools,
    tool: &ReadTool,
    user: &User,
    mut given: Fields,
) -> Result<Value, ToolError> {
    let Rows::Page { default, max } = tool.rows else { return one_row(tools, tool, user, &given).await };
    let mut take = |name| given.shift_remove(name).filter(|value| !value.is_null() && *value != "");
    let (limit, cursor) = (take("limit"), take("cursor"));
    let limit = match limit.as_ref().map(whole_number) {
        None => default,
        Some(Some(asked)) => asked.clamp(1.0, max as f64) as usize,
        Some(None) => return Err(ToolError::invalid("`limit` must be a whole number.")),
    };
    let arguments = tool.parameters.accept(&given)?;
    let query = &tools.validated.paged_queries[&tool.name];
    let search_digest = digest(json!([user.id, tool.name, arguments, query.keys]));
    let earlier = match &cursor {
        Some(cursor) => earlier_pages(tools, cursor, &search_digest).await?,
        None => Vec::new(),
    };
    let mut search = Search::new(query, &earlier);
    if search.rows_given() > MAX_GIVEN_ROWS
        || earlier.iter().map(|page| page.bytes).sum::<usize>() > MAX_GIVEN_BYTES
    {
        return Err(ToolError::invalid(format!(
            "Paging ends after {MAX_GIVEN_ROWS} rows or 64 MiB. Narrow the search."
        )));
    }
    let count = search.rows_to_read(limit + 1);
    let rows = select(tools, tool, &query.text, user, &arguments, count).await?;
    if search.needs_second_run(&rows) {
        search.find_volatile(&rows, &select(tools, tool, &query.text, user, &arguments, count).await?);
    }
    let (mut rows, mut given) = search.new_rows(rows);
    let found = rows.len();
    rows.truncate(limit);
    given.bytes = keep_what_fits(&mut rows)?;
    given.truncate(rows.len());
    let previous = cursor.as_ref().and_then(Value::as_str);
    let next_cursor = match rows.len() < found {
        true => Some(cursors::insert(&tools.database, previous, &search_digest, &given).await?),
        false => None,
    };
    Ok(json!({"items": rows, "next_cursor": next_cursor}))
}

async fn one_row(tools: &Tools, tool: &ReadTool, user: &User, given: &Fields) -> Result<Value, ToolError> {
    let sql = tool.statement.on(tools.database.engine()).text();
    let mut rows = select(tools, tool, sql, user, &tool.parameters.accept(given)?, 2).await?;
    if rows.len() > 1 {
        return Err(
            DbError::Unusable(format!("`{}` gave several rows, and says `rows: one`", tool.name)).into()
        );
    }
    keep_what_fits(&mut rows)?;
    rows.pop().map(Value::Object).ok_or_else(ToolError::not_found)
}

/// A wide one arrives as text.
fn whole_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number: &f64| number.fract() == 0.0)
}

async fn earlier_pages(tools: &Tools, cursor: &Value, search_digest: &str) -> Result<Vec<Given>, ToolError> {
    let pages = match cursor.as_str().filter(|text| is_id(text)) {
        Some(id) => cursors::pages(&tools.database, id, search_digest).await?,
        None => None,
    };
    pages.ok_or_else(|| {
        ToolError::invalid("`cursor` must be the `next_cursor` of a call with the same other arguments, in a search begun within a day.")
    })
}

async fn select(
    tools: &Tools,
    tool: &ReadTool,
    sql: &str,
    user: &User,
    arguments: &Record,
    count: usize,
) -> Result<Vec<Fields>, DbError> {
    let bindings =
        Bindings { parameters: &tool.parameters, arguments, actors: Actors { user, approval: None } };
    let values = tool.statement.on(tools.database.engine()).bind(bindings);
    Ok(tools.database.select(user, sql, &values, count).await?.into_iter().map(Record::into_fields).collect())
}

/// Gives the size of the rows that are kept. A row is never cut.
pub fn keep_what_fits(rows: &mut Vec<Fields>) -> Result<usize, ToolError> {
    let totals = rows.iter().scan(0, |total, row| {
        *total += serde_json::to_string(row).map_or(0, |text| text.len());
        Some(*total)
    });
    match totals.take_while(|total| *total <= MAX_RESULT_BYTES).enumerate().last() {
        None if rows.is_empty() => Ok(0),
        None => Err(ToolError::new("too_large", "A row is over the limit of 256 KiB.")),
        Some((last, total)) => {
            rows.truncate(last + 1);
            Ok(total)
        }
    }
}
