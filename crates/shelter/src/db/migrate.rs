//! Brings a database up to date, in one transaction: shelter's tables, its roles, then the file's own scripts.

use badday_files::digest::sha256;
use badday_files::problem::Place;
use badday_files::text::read_text;

use super::{Access, Database, DbError, FieldsExt, Transaction};
use crate::clock;
use crate::config::retention::Retention;
use crate::config::{Config, Script};
use crate::failure::Failure;
use crate::sql::Engine;

struct Version {
    common: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

/// A released version is never edited.
const VERSIONS: [Version; 4] = [
    Version {
        common: include_str!("migrations/1_tables.sql"),
        sqlite: include_str!("migrations/1_guards.sqlite.sql"),
        postgres: include_str!("migrations/1_guards.postgres.sql"),
    },
    Version { common: include_str!("migrations/2_users_and_cursors.sql"), sqlite: "", postgres: "" },
    Version {
        common: include_str!("migrations/3_notes_and_retries.sql"),
        sqlite: include_str!("migrations/3_proposals.sqlite.sql"),
        postgres: include_str!("migrations/3_proposals.postgres.sql"),
    },
    Version {
        common: include_str!("migrations/4_upstreams_and_erasure.sql"),
        sqlite: include_str!("migrations/4_reads_and_guards.sqlite.sql"),
        postgres: include_str!("migrations/4_reads_and_guards.postgres.sql"),
    },
];

const MIGRATIONS_TABLE: &str = "CREATE TABLE IF NOT EXISTS shelter.migrations \
    (kind TEXT NOT NULL, name TEXT NOT NULL, digest TEXT NOT NULL, applied_at BIGINT NOT NULL, PRIMARY KEY (kind, name))";

/// Gives the names of what was applied. The transaction is the owner's.
pub async fn apply_all(
    transaction: &mut Transaction,
    config: &Config,
    with_demo_data: bool,
) -> Result<Vec<String>, Failure> {
    let engine = transaction.engine();
    transaction.advisory_lock("shelter migrate").await?;
    if engine == Engine::Postgres {
        transaction.script("CREATE SCHEMA IF NOT EXISTS shelter").await?;
    }
    transaction.rows(MIGRATIONS_TABLE, &[]).await?;
    let mut applied = Vec::new();
    let reached = version(transaction).await?;
    refuse_newer(reached)?;
    for (version, number) in VERSIONS.iter().zip(1..).skip(reached) {
        let script = match engine {
            Engine::Sqlite => version.common.replace("shelter.", "shelter_") + version.sqlite,
            Engine::Postgres => version.common.to_owned() + version.postgres,
        };
        transaction.script(&script).await?;
        record_migration(transaction, "shelter", &usize::to_string(&number), &sha256(script)).await?;
        applied.push(format!("shelter's tables, version {number}"));
    }
    if retention(transaction).await? != config.retention {
        transaction.rows("DELETE FROM shelter.retention", &[]).await?;
        for (kind, period) in &config.retention.0 {
            transaction
                .rows("INSERT INTO shelter.retention VALUES ($1, $2)", &[kind.into(), (*period).into()])
                .await?;
        }
        applied.push("the retention periods".to_owned());
    }
    if engine == Engine::Postgres {
        let grants = include_str!("migrations/grants.sql").replace("APP_", &format!("{}_", config.name));
        let what = format!("the roles {0}_tools, {0}_reader and {0}_outbox could not be set up", config.name);
        transaction.script(&grants).await.map_err(Failure::system(what))?;
    }
    for listed in config.schema.iter().chain(config.demo_data.iter().filter(|_| with_demo_data)) {
        if let Some(script) = listed.get(engine)
            && apply_script(transaction, script).await?
        {
            applied.push(script.name.clone());
        }
    }
    Ok(applied)
}

/// False if it was applied before.
async fn apply_script(transaction: &mut Transaction, script: &Script) -> Result<bool, Failure> {
    let place = Place::whole_file(&script.path.display().to_string());
    let text = read_text(&script.path)?.replace("\r\n", "\n");
    let digest = sha256(text.trim());
    let sql = "SELECT digest FROM shelter.migrations WHERE kind = 'script' AND name = $1";
    match transaction.rows(sql, &[(&script.name).into()]).await?.first() {
        Some(row) if row.text("digest") == digest => return Ok(false),
        Some(_) => {
            let help =
                "put it back, and list the change as a new file; or start again with an empty database";
            return Err(place.problem("this file has changed since it was applied").help(help).into());
        }
        None => {}
    }
    if text.lines().any(|line| matches!(line.trim().to_lowercase().as_str(), "commit;" | "rollback;")) {
        let help = "remove its BEGIN and COMMIT: all files run in one transaction";
        return Err(place.problem("this file ends the transaction").help(help).into());
    }
    // `pg_dump` writes these two for `psql`.
    let lines = text
        .split('\n')
        .filter(|line| !line.starts_with("\\restrict ") && !line.starts_with("\\unrestrict "));
    match transaction.script(&lines.collect::<Vec<_>>().join("\n")).await {
        Err(error @ DbError::Refused { .. }) => Err(place
            .problem(format!("the database refused this file: {error}"))
            .help("nothing was changed")
            .into()),
        outcome => {
            outcome?;
            if transaction.engine() == Engine::Postgres {
                // A dump empties the search path, for the next file and, behind a pooler, for other clients.
                transaction.script("RESET ALL; SET LOCAL statement_timeout = 0").await?;
            }
            record_migration(transaction, "script", &script.name, &digest).await?;
            Ok(true)
        }
    }
}

async fn record_migration(
    transaction: &mut Transaction,
    kind: &str,
    name: &str,
    digest: &str,
) -> Result<(), DbError> {
    let values = [kind.into(), name.into(), digest.into(), clock::now().into()];
    transaction.rows("INSERT INTO shelter.migrations VALUES ($1, $2, $3, $4)", &values).await.map(drop)
}

async fn retention(transaction: &mut Transaction) -> Result<Retention, DbError> {
    let rows = transaction.rows("SELECT kind, period FROM shelter.retention", &[]).await?;
    Ok(Retention(rows.iter().filter_map(|row| Some((row.text("kind"), row.integer("period")?))).collect()))
}

/// The database's periods are the ones that hold, so the file must not promise others.
pub async fn require_retention(database: &Database, config: &Config) -> Result<(), Failure> {
    let mut transaction = database.begin(Access::Inspect).await?;
    let stored = retention(&mut transaction).await;
    if transaction.finish(stored).await? != config.retention {
        return Err(Failure::usage(
            "the file's `retention` is not the database's",
            "run `shelter migrate FILE` as its owner",
        ));
    }
    Ok(())
}

async fn version(transaction: &mut Transaction) -> Result<usize, DbError> {
    Ok(transaction.rows("SELECT name FROM shelter.migrations WHERE kind = 'shelter'", &[]).await?.len())
}

fn refuse_newer(version: usize) -> Result<(), Failure> {
    if version > VERSIONS.len() {
        let message =
            format!("the database is at version {version}, and this release knows {}", VERSIONS.len());
        return Err(Failure::usage(message, "upgrade shelter"));
    }
    Ok(())
}

pub async fn require_current(database: &Database) -> Result<(), Failure> {
    let help = "run `shelter migrate FILE` as its owner";
    let mut transaction = database.begin(Access::Inspect).await?;
    let reached = version(&mut transaction).await;
    match transaction.finish(reached).await {
        Err(error @ DbError::Refused { .. }) => {
            Err(Failure::usage(format!("shelter's tables cannot be read in this database: {error}"), help))
        }
        Ok(reached) if reached < VERSIONS.len() => {
            Err(Failure::usage("the database is from an earlier release", help))
        }
        reached => refuse_newer(reached?),
    }
}
