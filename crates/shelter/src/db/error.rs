//! How a database fails.

use sqlx::error::ErrorKind;

use crate::failure::Failure;

const SQLITE_BUSY: u32 = 5;
const SQLITE_INTERRUPT: u32 = 9;
const SQLITE_CONSTRAINT: u32 = 19;

/// Its text is for an operator's terminal. A model or a browser gets none of it, and a log gets `for_log`.
#[derive(Debug, thiserror::Error)]
pub enum DbError {
    #[error("the database cannot be reached: {0}")]
    Away(String),
    #[error("the statement ran past its time limit")]
    TimedOut,
    #[error("{message}")]
    Refused { code: String, message: String, broke_constraint: bool },
    /// A result of a shape that cannot be used.
    #[error("{0}")]
    Unusable(String),
}

impl DbError {
    pub fn for_log(&self) -> String {
        match self {
            // PostgreSQL quotes the offending value in errors about data, and a trigger may quote anything.
            Self::Refused { code, broke_constraint, .. }
                if *broke_constraint
                    || (code.len() == 5 && !matches!(&code[..2], "25" | "40" | "42" | "53" | "55")) =>
            {
                format!("the database refused with code {code}")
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
            _ => return Self::Away(error.to_string()),
        };
        let (code, message) = (refusal.code().unwrap_or_default().into_owned(), refusal.message().to_owned());
        let is_sqlite = refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some();
        let sqlite_code = code.parse::<u32>().ok().filter(|_| is_sqlite).map(|extended| extended & 0xff);
        match (sqlite_code, code.as_str()) {
            (Some(SQLITE_INTERRUPT | SQLITE_BUSY), _) | (None, "57014") => Self::TimedOut,
            (None, code) if code.starts_with("08") || code.starts_with("57P") => Self::Away(message),
            _ => {
                let broke_constraint = !matches!(refusal.kind(), ErrorKind::Other);
                // A trigger's own words, in SQLite.
                let is_raised = sqlite_code == Some(SQLITE_CONSTRAINT) && !broke_constraint;
                Self::Refused {
                    code: if is_raised { "P0001".to_owned() } else { code },
                    message,
                    broke_constraint,
                }
            }
        }
    }
}

impl From<DbError> for Failure {
    fn from(error: DbError) -> Self {
        Self::Broken(match error {
            DbError::Refused { message, .. } => format!("the database refused: {message}"),
            other => other.to_string(),
        })
    }
}
