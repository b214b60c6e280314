//! SQL text and values, with no connection: what `config` and `db` share.

mod scan;
mod value;

use std::fmt;

pub use scan::scan;
pub use value::SqlValue;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
}

impl fmt::Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if *self == Self::Sqlite { "SQLite" } else { "PostgreSQL" })
    }
}
