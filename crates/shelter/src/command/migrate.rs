//! `shelter migrate`

use badday_files::terminal::clean;

use crate::config::Config;
use crate::db::{self, Access, Database};
use crate::failure::{Failure, say};
use crate::store::audit;

pub async fn run(config: &Config, url: &str, with_demo_data: bool) -> Result<(), Failure> {
    let database = Database::create(url, config)?;
    let applied = migrate(&database, config, with_demo_data).await;
    database.close().await;
    for name in applied? {
        say(format!("applied {}", clean(&name)))?;
    }
    say("The database is up to date.")
}

/// Gives the names of what was applied.
pub(super) async fn migrate(
    database: &Database,
    config: &Config,
    with_demo_data: bool,
) -> Result<Vec<String>, Failure> {
    let mut transaction = database.begin(Access::Migrate).await?;
    let applied = async {
        let mut applied = db::migrate::apply_all(&mut transaction, config, with_demo_data).await?;
        if audit::seal_earlier_rows(&mut transaction).await? {
            applied.push("a seal over the audit rows of earlier releases".to_owned());
        }
        Ok(applied)
    };
    let applied = applied.await;
    transaction.finish(applied).await
}
