//! A transaction under one role, with a time limit on each statement.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use badday_files::Fields;
use futures_util::{StreamExt, TryStreamExt};
use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Column, Executor, Postgres, Row, SqlSafeStr, Sqlite, Statement};

use super::value::{for_postgres, for_sqlite, from_postgres, from_sqlite, postgres_type};
use super::{DbError, RESPONSE_TIMEOUT};
use crate::sql::{Engine, SqlValue};

const OWNER_TIMEOUT: Duration = Duration::from_hours(1);
/// Ends the transaction of a replica that froze or lost its network while it held a lock.
const IDLE_LIMIT: Duration = Duration::from_secs(30);
const SQLITE_STEPS_PER_CHECK: i32 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    /// A read tool's statement: read-only, under a role that cannot see shelter's tables.
    ReadTool,
    Read,
    Write,
    /// As the user who connected, read-only.
    Inspect,
    /// As the user who connected.
    Migrate,
}

impl Access {
    pub(super) fn is_read_only(self) -> bool {
        matches!(self, Self::ReadTool | Self::Read | Self::Inspect)
    }
}

pub(super) enum Connection {
    Postgres(PoolConnection<Postgres>),
    Sqlite(PoolConnection<Sqlite>),
}

/// One that is dropped unfinished closes its connection, which undoes it.
pub struct Transaction {
    connection: Connection,
    timeout: Duration,
    is_open: bool,
}

impl Drop for Transaction {
    fn drop(&mut self) {
        match &mut self.connection {
            Connection::Postgres(connection) if self.is_open => connection.close_on_drop(),
            Connection::Sqlite(connection) if self.is_open => connection.close_on_drop(),
            _ => {}
        }
    }
}

impl Transaction {
    pub(super) async fn begin(
        connection: Connection,
        access: Access,
        app: Option<&str>,
        timeout: Duration,
    ) -> Result<Self, DbError> {
        let timeout = if access == Access::Migrate { OWNER_TIMEOUT } else { timeout };
        let mut transaction = Self { connection, timeout, is_open: true };
        if transaction.engine() == Engine::Sqlite {
            transaction.script(if access.is_read_only() { "BEGIN" } else { "BEGIN IMMEDIATE" }).await?;
            return Ok(transaction);
        }
        let role = match (access, app) {
            (Access::ReadTool, Some(app)) => format!("SET LOCAL ROLE {app}_reader;"),
            (Access::Read | Access::Write, Some(app)) => format!("SET LOCAL ROLE {app}_tools;"),
            _ => String::new(),
        };
        // A row that was waited for must be read as it is now, whatever the server's default.
        let opening = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED {}; {role} SET LOCAL statement_timeout = {}; \
             SET LOCAL idle_in_transaction_session_timeout = {}; SET LOCAL TIME ZONE 'UTC'",
            if access.is_read_only() { "READ ONLY" } else { "" },
            timeout.as_millis(),
            IDLE_LIMIT.as_millis(),
        );
        with_timeout(RESPONSE_TIMEOUT, transaction.script(&opening)).await?;
        Ok(transaction)
    }

    pub fn engine(&self) -> Engine {
        if matches!(self.connection, Connection::Postgres(_)) { Engine::Postgres } else { Engine::Sqlite }
    }

    /// Commits if `outcome` is a success, and otherwise undoes everything.
    pub async fn finish<T, E: From<DbError>>(mut self, outcome: Result<T, E>) -> Result<T, E> {
        if outcome.is_err() {
            self.rollback().await;
            return outcome;
        }
        self.script("COMMIT").await?;
        self.is_open = false;
        outcome
    }

    pub async fn rollback(mut self) {
        self.is_open = with_timeout(Duration::from_millis(500), self.script("ROLLBACK")).await.is_err();
    }

    /// Waits until no other transaction holds `name`, and holds it to the end. SQLite has one writer anyway.
    pub async fn advisory_lock(&mut self, name: &str) -> Result<(), DbError> {
        if self.engine() == Engine::Postgres {
            self.change("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", &[name.into()]).await?;
        }
        Ok(())
    }

    /// Any number of statements, with no parameters.
    pub async fn script(&mut self, sql: &str) -> Result<(), DbError> {
        let limit = self.start_timer().await?;
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        match &mut self.connection {
            Connection::Postgres(connection) => with_timeout(limit, connection.execute(sql)).await.map(drop),
            Connection::Sqlite(connection) => with_timeout(limit, connection.execute(sql)).await.map(drop),
        }
    }

    /// One of shelter's own statements, which name its tables `shelter.NAME`.
    pub async fn rows(&mut self, sql: &str, values: &[SqlValue]) -> Result<Vec<Fields>, DbError> {
        let sql: Cow<str> = if self.engine() == Engine::Sqlite {
            sql.replace("shelter.", "shelter_").into()
        } else {
            sql.into()
        };
        self.rows_as_written(&sql, values).await
    }

    pub(super) async fn rows_as_written(
        &mut self,
        sql: &str,
        values: &[SqlValue],
    ) -> Result<Vec<Fields>, DbError> {
        let limit = self.start_timer().await?;
        match &mut self.connection {
            Connection::Postgres(connection) => {
                with_timeout(limit, connection.fetch_all(for_postgres(sql, values)))
                    .await?
                    .iter()
                    .map(from_postgres)
                    .collect()
            }
            Connection::Sqlite(connection) => {
                with_timeout(limit, connection.fetch_all(for_sqlite(sql, values)))
                    .await?
                    .iter()
                    .map(from_sqlite)
                    .collect()
            }
        }
    }

    /// A declared statement that changes rows. Gives how many.
    pub async fn change(&mut self, sql: &str, values: &[SqlValue]) -> Result<u64, DbError> {
        let limit = self.start_timer().await?;
        Ok(match &mut self.connection {
            Connection::Postgres(connection) => {
                with_timeout(limit, connection.execute(for_postgres(sql, values))).await?.rows_affected()
            }
            Connection::Sqlite(connection) => {
                with_timeout(limit, connection.execute(for_sqlite(sql, values))).await?.rows_affected()
            }
        })
    }

    /// Some rows of a declared query.
    pub async fn select(
        &mut self,
        sql: &str,
        values: &[SqlValue],
        window: Window,
    ) -> Result<Vec<Fields>, DbError> {
        let limit = self.start_timer().await?;
        match &mut self.connection {
            Connection::Postgres(connection) => {
                let (sql, values) = window.wrap(sql, values);
                let rows = with_timeout(limit, connection.fetch_all(for_postgres(&sql, &values))).await?;
                let unreadable =
                    |_| DbError::Unusable("a row is nested too deeply, or has too large a number".into());
                rows.iter().map(|row| serde_json::from_str(row.try_get(0)?).map_err(unreadable)).collect()
            }
            Connection::Sqlite(connection) => {
                // As a subquery it could lose its order. A skipped row may still be an error.
                let rows =
                    connection.fetch(for_sqlite(sql, values)).take(window.skip + window.take).enumerate();
                let rows = rows.filter(|(at, row)| std::future::ready(*at >= window.skip || row.is_err()));
                let rows: Vec<_> = with_timeout(limit, rows.map(|(_, row)| row).try_collect()).await?;
                rows.iter().map(from_sqlite).collect()
            }
        }
    }

    /// The names of a statement's columns. It is prepared, and not run.
    pub(super) async fn columns(&mut self, sql: &str, values: &[SqlValue]) -> Result<Vec<String>, DbError> {
        let (limit, text) = (self.start_timer().await?, AssertSqlSafe(sql).into_sql_str());
        Ok(match &mut self.connection {
            Connection::Postgres(connection) => {
                let types: Vec<_> = values.iter().map(postgres_type).collect();
                let statement = with_timeout(limit, connection.prepare_with(text, &types)).await?;
                statement.columns().iter().map(|column| column.name().to_owned()).collect()
            }
            Connection::Sqlite(connection) => {
                let statement = with_timeout(limit, connection.prepare(text)).await?;
                statement.columns().iter().map(|column| column.name().to_owned()).collect()
            }
        })
    }

    /// Starts the next statement's clock, and gives how long to wait for its answer.
    async fn start_timer(&mut self) -> Result<Duration, DbError> {
        let Connection::Sqlite(connection) = &mut self.connection else {
            return Ok(self.timeout + RESPONSE_TIMEOUT);
        };
        let end = Instant::now() + self.timeout;
        connection
            .lock_handle()
            .await?
            .set_progress_handler(SQLITE_STEPS_PER_CHECK, move || Instant::now() < end);
        Ok(self.timeout + super::QUEUE_TIMEOUT)
    }
}

/// Which rows of a query are wanted.
#[derive(Clone, Copy)]
pub struct Window {
    pub skip: usize,
    pub take: usize,
    /// In SQLite a writing transaction holds the whole database already.
    pub locks: bool,
}

impl Window {
    /// For PostgreSQL, which turns any type into JSON itself, and allows no write in a subquery.
    pub(super) fn wrap(self, sql: &str, values: &[SqlValue]) -> (String, Vec<SqlValue>) {
        let (count, lock) = (values.len(), if self.locks { " FOR UPDATE" } else { "" });
        let sql = format!(
            "SELECT row_to_json(declared.*)::text FROM ({sql}) declared LIMIT ${} OFFSET ${}{lock}",
            count + 1,
            count + 2
        );
        (sql, [values, &[(self.take as i64).into(), (self.skip as i64).into()]].concat())
    }
}

/// A server that has frozen enforces no time limit of its own.
async fn with_timeout<T, E: Into<DbError>>(
    limit: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, DbError> {
    match tokio::time::timeout(limit, work).await {
        Ok(outcome) => outcome.map_err(Into::into),
        Err(_) => Err(DbError::Unreachable("it does not answer".to_owned())),
    }
}
