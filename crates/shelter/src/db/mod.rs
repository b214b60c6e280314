//! One interface to PostgreSQL and SQLite.

pub mod cascade;
mod error;
mod fields;
mod keys;
pub mod migrate;
mod postgres;
pub mod privileges;
mod row_security;
mod sqlite;
mod transaction;
pub mod validate;

use std::time::{Duration, Instant};

use badday_files::Fields;

pub use error::{Cause, DbError};
pub use fields::FieldsExt;
pub use keys::PagedQuery;
use postgres::Opening;
use transaction::Connection;
pub use transaction::{Transaction, Window};

use crate::config::Config;
use crate::exact::Record;
use crate::failure::Failure;
use crate::sql::{Engine, SqlValue};
use crate::user::{Actors, User};

pub const CONNECTIONS: usize = 16;
/// How long a call waits for a database that answers no one.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long it waits for its turn at one that does answer.
pub const QUEUE_TIMEOUT: Duration = Duration::from_secs(20);
const OPERATOR_TIMEOUT: Duration = Duration::from_mins(1);
const OWNER_TIMEOUT: Duration = Duration::from_hours(1);
/// A connection that fails this soon had been closed by the server, and another is tried.
const STALE_FAILURE: Duration = Duration::from_millis(500);
const MAX_RETURNED_ROWS: usize = 100;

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
    fn is_read_only(self) -> bool {
        matches!(self, Self::ReadTool | Self::Read | Self::Inspect)
    }
}

/// What a step of an action did.
#[derive(Default)]
pub struct Changed {
    pub rows: u64,
    /// The first rows that it gave back.
    pub returned: Vec<Record>,
}

/// A column that a statement gives.
#[derive(Default)]
struct Column {
    name: String,
    /// Its table and its column there, as the engine knows them, if it is not computed.
    origin: Option<(String, String)>,
    /// Whether its type has fractions, though a value that is whole is written without one.
    is_decimal: bool,
    /// Whether it is a row of no declared type.
    is_row: bool,
}

enum Pools {
    Postgres(postgres::Connections),
    Sqlite(sqlite::Connections),
}

pub struct Database {
    pools: Pools,
    /// The start of the roles' names. Without it, statements run as the user who connected.
    app: Option<String>,
    timeout: Duration,
}

impl Database {
    /// Connects when first used.
    pub fn open(url: &str, config: Option<&Config>) -> Result<Self, Failure> {
        Self::new(url, config, false)
    }

    /// As `open`, but a missing SQLite file is made.
    pub fn create(url: &str, config: &Config) -> Result<Self, Failure> {
        Self::new(url, Some(config), true)
    }

    fn new(url: &str, config: Option<&Config>, may_create: bool) -> Result<Self, Failure> {
        let pools = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Pools::Postgres(postgres::Connections::new(url)?),
            Some(("sqlite", path)) if !path.is_empty() && !path.contains(":memory:") => {
                Pools::Sqlite(sqlite::Connections::new(url, may_create)?)
            }
            _ => return Err(invalid_url()),
        };
        Ok(Self {
            pools,
            app: config.map(|config| config.name.clone()),
            timeout: config.map_or(OPERATOR_TIMEOUT, |config| config.statement_timeout),
        })
    }

    pub fn engine(&self) -> Engine {
        if matches!(self.pools, Pools::Postgres(_)) { Engine::Postgres } else { Engine::Sqlite }
    }

    pub async fn begin(&self, access: Access) -> Result<Transaction, DbError> {
        let opening = &self.opening(access, None);
        self.with_connection(access, |mut transaction| async move {
            transaction.begin(access, opening).await.map(|()| transaction)
        })
        .await
    }

    /// One of shelter's own statements, in a transaction of its own.
    pub async fn rows(&self, access: Access, sql: &str, values: &[SqlValue]) -> Result<Vec<Fields>, DbError> {
        if access.is_read_only() && self.engine() == Engine::Postgres {
            return self.read_postgres(access, None, sql, values).await;
        }
        let mut transaction = self.begin(access).await?;
        let rows = transaction.rows(sql, values).await;
        transaction.finish(rows).await
    }

    /// One of shelter's own statements that is quick, and harmless to repeat. On PostgreSQL it needs no transaction around it, and runs as
    /// the user who connected.
    pub async fn run_alone(
        &self,
        access: Access,
        sql: &str,
        values: &[SqlValue],
    ) -> Result<Vec<Fields>, DbError> {
        if self.engine() == Engine::Sqlite {
            return self.rows(access, sql, values).await;
        }
        self.with_connection(access, |transaction| transaction.alone(sql, values)).await
    }

    /// The first `count` rows of a read tool's query.
    pub async fn select(
        &self,
        user: &User,
        sql: &str,
        values: &[SqlValue],
        count: usize,
    ) -> Result<Vec<Record>, DbError> {
        let window = Window { count, locks: false };
        if self.engine() == Engine::Postgres {
            let ((sql, values), actors) = (window.wrap(sql, values), Actors { user, approval: None });
            return Window::unwrap(self.read_postgres(Access::ReadTool, Some(actors), &sql, &values).await?);
        }
        let mut transaction = Box::pin(self.begin(Access::ReadTool)).await?;
        let rows = Box::pin(transaction.select(sql, values, window)).await;
        transaction.rollback().await;
        rows
    }

    async fn read_postgres(
        &self,
        access: Access,
        actors: Option<Actors<'_>>,
        sql: &str,
        values: &[SqlValue],
    ) -> Result<Vec<Fields>, DbError> {
        let opening = &self.opening(access, actors);
        self.with_connection(access, |transaction| transaction.read_and_undo(access, opening, sql, values))
            .await
    }

    /// After the server restarts, each idle connection may fail once, so `work` must be safe to repeat.
    async fn with_connection<T, F>(
        &self,
        access: Access,
        work: impl Fn(Transaction) -> F,
    ) -> Result<T, DbError>
    where
        F: Future<Output = Result<T, DbError>>,
    {
        let mut spare_tries = CONNECTIONS;
        loop {
            let (transaction, started) = (self.connect(access).await?, Instant::now());
            match work(transaction).await {
                Err(DbError::Unreachable(_)) if spare_tries > 0 && started.elapsed() < STALE_FAILURE => {
                    spare_tries -= 1
                }
                outcome => return outcome,
            }
        }
    }

    /// SQLite's write-ahead log holds deleted rows until it is overwritten. If a reader is in the way, they stay so long.
    pub async fn empty_log(&self) {
        if self.engine() == Engine::Sqlite {
            let checkpoint =
                |transaction: Transaction| transaction.alone("PRAGMA wal_checkpoint(TRUNCATE)", &[]);
            if let Err(error) = self.with_connection(Access::Write, checkpoint).await {
                tracing::warn!(cause = error.for_log(), "the write-ahead log could not be emptied");
            }
        }
    }

    pub async fn close(&self) {
        match &self.pools {
            Pools::Postgres(connections) => connections.close(),
            Pools::Sqlite(connections) => {
                drop(tokio::time::timeout(RESPONSE_TIMEOUT, connections.close()).await)
            }
        }
    }

    fn timeout(&self, access: Access) -> Duration {
        if access == Access::Migrate { OWNER_TIMEOUT } else { self.timeout }
    }

    fn opening(&self, access: Access, actors: Option<Actors>) -> Opening {
        Opening::new(access, self.app.as_deref(), self.timeout(access), actors)
    }

    async fn connect(&self, access: Access) -> Result<Transaction, DbError> {
        let connection = match &self.pools {
            Pools::Postgres(connections) => Connection::Postgres(Box::new(connections.get().await?)),
            Pools::Sqlite(connections) => Connection::Sqlite(Box::pin(connections.get(access)).await?),
        };
        Ok(Transaction::new(connection, self.timeout(access)))
    }
}

/// A parser's own message could quote the password.
fn invalid_url() -> Failure {
    Failure::usage(
        "the database URL is not valid",
        "write `postgres://USER:PASSWORD@HOST/DATABASE` or `sqlite:PATH`",
    )
}

/// A row as PostgreSQL wrote it in JSON.
fn record(json: String) -> Result<Record, DbError> {
    Record::parse(json).ok_or_else(|| DbError::Unusable("a row is nested too deeply".into()))
}

/// A server that has frozen enforces no time limit of its own.
async fn with_timeout<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, DbError>>,
) -> Result<T, DbError> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(DbError::no_answer()))
}
