//! Reads the rows of an SQLite database as JSON.

use std::path::Path;
use std::time::{Duration, Instant};

use badday_core::Rows;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value};

use super::body::summary;
use super::rows::{RowsError, Table, quoted, with_id};
use crate::wire::MAX_MESSAGE_BYTES;

const TABLES: &str = "select name from pragma_table_list
    where schema = 'main' and type in ('table', 'virtual') and name not like 'sqlite\\_%' escape '\\' order by name";
/// How many steps of a statement pass between two looks at the clock.
const STEPS: i32 = 10_000;

struct Reader {
    database: Connection,
    bytes: usize,
}

pub(super) fn read(path: &Path, rows: &Rows, limit: Duration) -> Result<Value, RowsError> {
    if !path.is_file() {
        return Err(RowsError::NoFile(path.display().to_string()));
    }
    let mut database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let end = Instant::now() + limit;
    database.busy_timeout(limit.min(Duration::from_secs(3600)))?;
    database.progress_handler(STEPS, Some(move || Instant::now() > end))?;
    // All tables are read at one moment.
    database.execute_batch("begin")?;
    let mut reader = Reader { database, bytes: 0 };
    match rows {
        Rows::Query(query) => reader.query(query).map(Value::from),
        Rows::Table(name) => reader.table(name),
        Rows::AllTables => reader
            .texts(TABLES, [])?
            .into_iter()
            .map(|name| Ok((name.clone(), reader.table(&name)?)))
            .collect(),
    }
}

impl Reader {
    fn table(&mut self, name: &str) -> Result<Value, RowsError> {
        let kinds = self.texts("select type from pragma_table_list(?) where schema = 'main'", [name])?;
        let Some(kind) = kinds.first() else {
            return Err(RowsError::no_table(name, &self.texts(TABLES, [])?));
        };
        let mut key = self.texts("select name from pragma_table_info(?) where pk > 0 order by pk", [name])?;
        let has_id =
            !self.texts("select name from pragma_table_info(?) where name = 'id'", [name])?.is_empty();
        let by_rowid = key.is_empty() && kind != "view";
        key.extend(by_rowid.then(|| "rowid".to_owned()));
        let columns = if by_rowid && !has_id { "rowid as id, *" } else { "*" };
        let table = Table { name: quoted(name), key };
        let rows = self.query(&format!("select {columns} from {} {}", table.name, table.order()))?;
        Ok(rows.into_iter().map(|row| with_id(row, &table.key)).collect())
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Map<String, Value>>, RowsError> {
        let mut statement = self.database.prepare(sql)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let (mut found, mut rows) = (statement.query([])?, Vec::new());
        while let Some(row) = found.next()? {
            let mut fields = Map::new();
            for (index, name) in names.iter().enumerate() {
                let (value, bytes) = json(row.get_ref(index)?);
                self.bytes += name.len() + bytes;
                fields.insert(name.clone(), value);
            }
            if self.bytes > MAX_MESSAGE_BYTES {
                return Err(RowsError::TooMany);
            }
            rows.push(fields);
        }
        Ok(rows)
    }

    fn texts(&self, sql: &str, parameters: impl rusqlite::Params) -> rusqlite::Result<Vec<String>> {
        self.database.prepare(sql)?.query_map(parameters, |row| row.get(0))?.collect()
    }
}

/// With about the size of its JSON.
fn json(value: ValueRef) -> (Value, usize) {
    match value {
        ValueRef::Null => (Value::Null, 8),
        ValueRef::Integer(number) => (number.into(), 8),
        ValueRef::Real(number) if number.is_finite() => (number.into(), 8),
        ValueRef::Real(number) => (number.to_string().into(), 8),
        ValueRef::Text(text) => (String::from_utf8_lossy(text).into(), text.len()),
        ValueRef::Blob(bytes) => (summary(bytes), 90),
    }
}
