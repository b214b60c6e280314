//! Values on their way into a statement, and rows on their way out.

use badday_files::Fields;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::postgres::{PgArguments, PgRow, PgTypeInfo};
use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{AssertSqlSafe, Column, Postgres, Row, Sqlite, Type, TypeInfo, ValueRef};

use super::DbError;
use crate::sql::SqlValue;

pub(super) fn postgres_type(value: &SqlValue) -> PgTypeInfo {
    match value {
        SqlValue::Text(_) => <String as Type<Postgres>>::type_info(),
        SqlValue::Integer(_) => <i64 as Type<Postgres>>::type_info(),
        SqlValue::Number(_) => <f64 as Type<Postgres>>::type_info(),
        SqlValue::Flag(_) => <bool as Type<Postgres>>::type_info(),
        SqlValue::Texts(_) => <Vec<String> as Type<Postgres>>::type_info(),
    }
}

macro_rules! bind_all {
    ($sql:expr, $values:expr, $list:expr) => {
        // The text is shelter's own or the file's. No argument is ever part of it.
        $values.iter().cloned().fold(sqlx::query(AssertSqlSafe($sql)), |query, value| match value {
            SqlValue::Text(text) => query.bind(text),
            SqlValue::Integer(number) => query.bind(number),
            SqlValue::Number(number) => query.bind(number),
            SqlValue::Flag(flag) => query.bind(flag),
            SqlValue::Texts(texts) => query.bind($list(texts)),
        })
    };
}

pub(super) fn for_postgres(sql: &str, values: &[SqlValue]) -> Query<'static, Postgres, PgArguments> {
    bind_all!(sql, values, |texts: Vec<String>| texts)
}

pub(super) fn for_sqlite(sql: &str, values: &[SqlValue]) -> Query<'static, Sqlite, SqliteArguments> {
    bind_all!(sql, values, |texts: Vec<String>| Value::from(texts).to_string())
}

/// For shelter's own statements, whose columns are text, `bigint` or `boolean`.
pub(super) fn from_postgres(row: &PgRow) -> Result<Fields, DbError> {
    let field = |column: &sqlx::postgres::PgColumn| {
        let at = column.ordinal();
        let value: Value = match column.type_info().name() {
            "INT8" => row.try_get::<Option<i64>, _>(at)?.into(),
            "BOOL" => row.try_get::<Option<bool>, _>(at)?.into(),
            _ => row.try_get::<Option<String>, _>(at)?.into(),
        };
        Ok((column.name().to_owned(), value))
    };
    row.columns().iter().map(field).collect()
}

pub(super) fn from_sqlite(row: &SqliteRow) -> Result<Fields, DbError> {
    let field = |column: &sqlx::sqlite::SqliteColumn| {
        let at = column.ordinal();
        let raw = row.try_get_raw(at)?;
        let value: Value = match raw.type_info().name() {
            _ if raw.is_null() => Value::Null,
            "INTEGER" if column.type_info().name() == "BOOLEAN" => {
                row.try_get_unchecked::<bool, _>(at)?.into()
            }
            "INTEGER" => row.try_get_unchecked::<i64, _>(at)?.into(),
            "REAL" => row.try_get_unchecked::<f64, _>(at)?.into(),
            // As PostgreSQL writes `bytea`.
            "BLOB" => {
                format!("\\x{}", badday_files::digest::hex(&row.try_get_unchecked::<Vec<u8>, _>(at)?)).into()
            }
            _ => row.try_get_unchecked::<String, _>(at)?.into(),
        };
        Ok((column.name().to_owned(), value))
    };
    row.columns().iter().map(field).collect()
}

/// Reads a row of shelter's own tables.
pub trait FieldsExt {
    fn optional_text(&self, column: &str) -> Option<String>;
    fn integer(&self, column: &str) -> Option<i64>;

    fn text(&self, column: &str) -> String {
        self.optional_text(column).unwrap_or_default()
    }

    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T, DbError> {
        serde_json::from_str(&self.optional_text(column).unwrap_or("null".to_owned()))
            .map_err(|_| DbError::Unusable(format!("a stored `{column}` cannot be read")))
    }
}

impl FieldsExt for Fields {
    fn optional_text(&self, column: &str) -> Option<String> {
        self.get(column)?.as_str().map(str::to_owned)
    }

    fn integer(&self, column: &str) -> Option<i64> {
        self.get(column)?.as_i64()
    }
}
