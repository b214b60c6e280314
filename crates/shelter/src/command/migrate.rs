//! `shelter migrate`

use badday_files::terminal::clean;

use crate::config::Config;
use crate::db::{Database, migrate};
use crate::failure::{Failure, say};

pub async fn run(config: &Config, url: &str, with_demo_data: bool) -> Result<(), Failure> {
    let database = Database::create(url, config)?;
    let applied = migrate::migrate(&database, config, with_demo_data).await;
    database.close().await;
    for name in applied? {
        say(format!("applied {}", clean(&name)))?;
    }
    say("The database is up to date.")
}
