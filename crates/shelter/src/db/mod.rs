//! One interface to PostgreSQL and SQLite.

mod error;
pub mod migrate;
pub mod privileges;
mod transaction;
pub mod validate;
mod value;

use std::str::FromStr;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use badday_files::Fields;
use sqlx::pool::{PoolConnection, PoolOptions};
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{Pool, Postgres, Sqlite};

pub use error::DbError;
use transaction::Connection;
pub use transaction::{Access, Transaction, Window};
pub use value::FieldsExt;

use crate::clock;
use crate::config::Config;
use crate::failure::Failure;
use crate::sql::{Engine, SqlValue};

const CONNECTIONS: u32 = 16;
/// How long a call waits for a database that answers no one.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long it waits for its turn at one that does answer.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(20);
const OPERATOR_TIMEOUT: Duration = Duration::from_mins(1);

enum Pools {
    Postgres(Pool<Postgres>),
    /// SQLite has one writer at a time. The readers' files are opened read-only.
    Sqlite {
        writer: Pool<Sqlite>,
        readers: Pool<Sqlite>,
    },
}

pub struct Database {
    pools: Pools,
    /// The start of the roles' names. Without it, statements run as the user who connected.
    app: Option<String>,
    timeout: Duration,
    last_answer: AtomicI64,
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
        // The parser's own message can quote the password.
        let help = "write `postgres://USER:PASSWORD@HOST/DATABASE` or `sqlite:PATH`";
        let refuse = || Failure::usage("the database URL is not valid", help);
        let pools = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => {
                let options = PgConnectOptions::from_str(url).map_err(|_| refuse())?;
                Pools::Postgres(pool(CONNECTIONS).connect_lazy_with(options))
            }
            Some(("sqlite", path)) if !path.is_empty() && !path.contains(":memory:") => {
                let options = SqliteConnectOptions::from_str(url).map_err(|_| refuse())?;
                if !may_create && !options.get_filename().is_file() {
                    let message = format!("there is no database at {}", options.get_filename().display());
                    return Err(Failure::usage(message, "make it with `shelter migrate FILE`"));
                }
                let writing =
                    options.clone().journal_mode(SqliteJournalMode::Wal).create_if_missing(may_create);
                Pools::Sqlite {
                    writer: pool(1).connect_lazy_with(writing),
                    readers: pool(CONNECTIONS).connect_lazy_with(options.read_only(true)),
                }
            }
            _ => return Err(refuse()),
        };
        Ok(Self {
            pools,
            app: config.map(|config| config.name.clone()),
            timeout: config.map_or(OPERATOR_TIMEOUT, |config| config.statement_timeout),
            last_answer: AtomicI64::new(0),
        })
    }

    pub fn engine(&self) -> Engine {
        if matches!(self.pools, Pools::Postgres(_)) { Engine::Postgres } else { Engine::Sqlite }
    }

    pub async fn begin(&self, access: Access) -> Result<Transaction, DbError> {
        // After the server restarts, each idle connection fails once.
        let mut spare_tries = CONNECTIONS;
        loop {
            let connection = self.connection(access).await?;
            let started = clock::now();
            match Transaction::begin(connection, access, self.app.as_deref(), self.timeout).await {
                Err(DbError::Unreachable(_)) if spare_tries > 0 && clock::now() - started < 500 => {
                    spare_tries -= 1
                }
                Err(error) => return Err(error),
                Ok(transaction) => {
                    self.last_answer.store(clock::now(), Ordering::Relaxed);
                    return Ok(transaction);
                }
            }
        }
    }

    /// One of shelter's own statements, in a transaction of its own.
    pub async fn rows(&self, access: Access, sql: &str, values: &[SqlValue]) -> Result<Vec<Fields>, DbError> {
        let mut transaction = self.begin(access).await?;
        let rows = transaction.rows(sql, values).await;
        transaction.finish(rows).await
    }

    pub async fn close(&self) {
        let closed = async {
            match &self.pools {
                Pools::Postgres(pool) => pool.close().await,
                Pools::Sqlite { writer, readers } => {
                    readers.close().await;
                    writer.close().await;
                }
            }
        };
        let _ = tokio::time::timeout(RESPONSE_TIMEOUT, closed).await;
    }

    async fn connection(&self, access: Access) -> Result<Connection, DbError> {
        Ok(match &self.pools {
            Pools::Postgres(pool) => Connection::Postgres(self.wait_for(pool).await?),
            Pools::Sqlite { readers, .. } if access.is_read_only() => {
                Connection::Sqlite(self.wait_for(readers).await?)
            }
            Pools::Sqlite { writer, .. } => Connection::Sqlite(self.wait_for(writer).await?),
        })
    }

    async fn wait_for<DB: sqlx::Database>(&self, pool: &Pool<DB>) -> Result<PoolConnection<DB>, DbError> {
        let end = clock::after(QUEUE_TIMEOUT);
        loop {
            let asked = clock::now();
            match pool.acquire().await {
                Err(sqlx::Error::PoolTimedOut)
                    if asked < end && self.last_answer.load(Ordering::Relaxed) > asked => {}
                Err(sqlx::Error::PoolTimedOut) => {
                    return Err(DbError::Unreachable("it does not answer".to_owned()));
                }
                acquired => return acquired.map_err(|error| DbError::Unreachable(error.to_string())),
            }
        }
    }
}

fn pool<DB: sqlx::Database>(connections: u32) -> PoolOptions<DB> {
    PoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(RESPONSE_TIMEOUT)
        .test_before_acquire(false)
}
