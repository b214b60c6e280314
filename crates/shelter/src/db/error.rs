//! How a database fails.

use crate::failure::Failure;

const SQLITE_BUSY: u32 = 5;
const SQLITE_INTERRUPT: u32 = 9;
const SQLITE_CONSTRAINT: u32 = 19;
/// PostgreSQL's codes for a write while read-only, a deadlock, a missing right or object, and a lack of room.
const NEVER_QUOTE_DATA: [&str; 8] = ["25006", "40P01", "42501", "42703", "42883", "42P01", "53100", "53300"];

/// Its text is for an operator's terminal. A model or a browser gets none of it, and a log gets `for_log`.
#[derive(Debug, Clone, thiserror::Error)]
pub enum DbError {
    #[error("the database cannot be reached: {0}")]
    Unreachable(String),
    #[error("the statement ran past its time limit")]
    TimedOut,
    /// `subject` names the constraint or the column, and never a value.
    #[error("{message}")]
    Refused { code: String, message: String, is_about_data: bool, subject: Option<String> },
    /// A result of a shape that cannot be used.
    #[error("{0}")]
    Unusable(String),
}

impl DbError {
    pub fn for_log(&self) -> String {
        match self {
            Self::Refused { code, subject, .. } if !NEVER_QUOTE_DATA.contains(&code.as_str()) => {
                let subject = subject.as_ref().map(|subject| format!(" ({subject})")).unwrap_or_default();
                format!("the database refused with code {code}{subject}")
            }
            other => other.to_string(),
        }
    }
}

impl From<sqlx::Error> for DbError {
    fn from(error: sqlx::Error) -> Self {
        let refusal = match error {
            sqlx::Error::Database(refusal) => refusal,
            sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) => {
                return Self::Unusable(error.to_string());
            }
            _ => return Self::Unreachable(error.to_string()),
        };
        let (code, message) = (refusal.code().unwrap_or_default().into_owned(), refusal.message().to_owned());
        let is_sqlite = refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some();
        let sqlite_code = code.parse::<u32>().ok().filter(|_| is_sqlite).map(|extended| extended & 0xff);
        let subject = match refusal.try_downcast_ref::<sqlx::postgres::PgDatabaseError>() {
            Some(refusal) => refusal.constraint().or(refusal.column()).map(str::to_owned),
            None => (!matches!(refusal.kind(), sqlx::error::ErrorKind::Other)).then(|| message.clone()),
        };
        match (sqlite_code, code.as_str()) {
            (Some(SQLITE_INTERRUPT | SQLITE_BUSY), _) | (None, "57014") => Self::TimedOut,
            (None, code) if code.starts_with("08") || code.starts_with("57P") => Self::Unreachable(message),
            (Some(sqlite_code), _) => {
                Self::Refused { is_about_data: sqlite_code == SQLITE_CONSTRAINT, code, message, subject }
            }
            // Data exceptions, constraints, and a trigger's RAISE.
            (None, _) => {
                let is_about_data = ["22", "23", "P0001"].iter().any(|class| code.starts_with(class));
                Self::Refused { code, message, is_about_data, subject }
            }
        }
    }
}

impl From<DbError> for Failure {
    fn from(error: DbError) -> Self {
        Self::System(match error {
            DbError::Refused { message, .. } => format!("the database refused: {message}"),
            other => other.to_string(),
        })
    }
}
