//! The commands that are not servers.

pub mod access;
pub mod audit;
pub mod check;
pub mod dev;
pub mod erase;
pub mod init;
pub mod keys;
pub mod migrate;
pub mod outbox;
pub mod pin;
mod processes;
pub mod trial;

use crate::cli::DatabaseFlag;
use crate::db::{self, Database};
use crate::failure::Failure;
use crate::settings::{self, Settings};

impl DatabaseFlag {
    pub fn url<'a>(&'a self, settings: &'a Settings) -> Option<&'a str> {
        self.database_url.as_deref().or(settings.get(settings::DATABASE_URL))
    }

    pub fn require<'a>(&'a self, settings: &'a Settings) -> Result<&'a str, Failure> {
        let help = "set SHELTER_DATABASE_URL, or give --database-url, as `postgres://…` or `sqlite:PATH`";
        self.url(settings).ok_or_else(|| Failure::usage("no database is named", help))
    }

    /// A database that has been migrated, used as the user who connects.
    async fn open(&self, settings: &Settings) -> Result<Database, Failure> {
        let database = Database::open(self.require(settings)?, None)?;
        db::migrate::require_current(&database).await?;
        Ok(database)
    }
}

/// A folder that is removed when it is dropped, and the URL of a SQLite database in it.
fn scratch_database() -> Result<(tempfile::TempDir, String), Failure> {
    let folder = tempfile::Builder::new().prefix("shelter").tempdir();
    let folder = folder.map_err(Failure::system("no temporary folder could be made"))?;
    let path = folder.path().join("dev.db").display().to_string();
    Ok((folder, format!("sqlite:{}", path.replace('%', "%25").replace('?', "%3F"))))
}
