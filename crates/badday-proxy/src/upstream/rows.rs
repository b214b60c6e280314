//! What the observers of SQLite and PostgreSQL share.

use badday_core::{plain, suggestion};
use serde_json::{Map, Value};

use crate::wire::MAX_MESSAGE_BYTES;

#[derive(Debug, thiserror::Error)]
pub(super) enum RowsError {
    #[error("there is no file `{0}`")]
    NoFile(String),
    #[error("there is no table `{name}`{help}")]
    NoTable { name: String, help: String },
    #[error("its rows hold over {} MiB; a `query` can choose fewer", MAX_MESSAGE_BYTES >> 20)]
    TooMany,
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("{}", std::error::Error::source(.0).map_or(.0.to_string(), |cause| format!("{}: {cause}", .0)))]
    Postgres(#[from] tokio_postgres::Error),
    #[error("its rows cannot be read as JSON: {0}")]
    Json(#[from] serde_json::Error),
}

impl RowsError {
    pub(super) fn no_table(name: &str, tables: &[String]) -> Self {
        let help = if tables.is_empty() { String::new() } else { format!("; {}", suggestion(name, tables)) };
        Self::NoTable { name: name.to_owned(), help }
    }
}

pub(super) struct Table {
    /// As SQL.
    pub(super) name: String,
    /// The columns of its primary key.
    pub(super) key: Vec<String>,
}

impl Table {
    pub(super) fn order(&self) -> String {
        let columns: Vec<String> = self.key.iter().map(|column| quoted(column)).collect();
        if columns.is_empty() { String::new() } else { format!("order by {}", columns.join(", ")) }
    }
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Records are told apart by `id`. Without one, an edit would look like a deletion and a new row.
pub(super) fn with_id(mut row: Map<String, Value>, key: &[String]) -> Value {
    if !row.contains_key("id") && !key.is_empty() {
        let id = match key {
            [one] => row[one].clone(),
            several => several.iter().map(|column| plain(&row[column])).collect::<Vec<_>>().join("/").into(),
        };
        row.shift_insert(0, "id".to_owned(), id);
    }
    row.into()
}
