//! `shelter check`

use badday_files::problem::Problem;
use badday_files::terminal::{YELLOW, count, render};
use badday_files::text::read_text;

use crate::config::Config;
use crate::config::statement::PerEngine;
use crate::db::validate::validate_statements;
use crate::db::{Database, cascade, migrate};
use crate::failure::{Failure, eprint_line, say};
use crate::sql::Engine;
use crate::user::User;

/// With no URL, the statements are prepared on a scratch SQLite database. A named database is never changed.
pub async fn run(config: &Config, url: Option<&str>) -> Result<(), Failure> {
    for script in config.schema.iter().chain(&config.demo_data).flat_map(PerEngine::each) {
        read_text(&script.path)?;
    }
    config.check_pins().map_err(Failure::File)?;
    let (_folder, database) = match url {
        Some(url) => (None, Database::open(url, Some(config))?),
        None => {
            let (folder, url) = super::scratch_database()?;
            prepare_scratch(config, &url).await?;
            (Some(folder), Database::open(&url, Some(config))?)
        }
    };
    migrate::require_current(&database).await?;
    validate_statements(&database, config).await?;
    for warning in cascade::warnings(&database, config)
        .await?
        .into_iter()
        .chain(auditors_warning(config))
        .chain(unchecked_actions(config))
    {
        eprint_line(render(YELLOW, "warning", &warning));
    }
    let engine = database.engine();
    database.close().await;
    let (tools, actions) = (
        count(config.tools.len() + config.remote_tools.len(), "read tool"),
        count(config.actions.len(), "action"),
    );
    if !config.has_statements() {
        return say(format!("The file is sound: {tools} and {actions}. No upstream was called."));
    }
    say(format!("The file is sound: {tools} and {actions}. Every statement prepares on {engine}."))?;
    if engine == Engine::Sqlite {
        say(
            "For PostgreSQL and its grants, run `shelter migrate` there, and check again with --database-url.",
        )?;
    }
    Ok(())
}

fn unchecked_actions(config: &Config) -> impl Iterator<Item = Problem> {
    let unchecked =
        config.actions.iter().filter_map(|action| action.remote()).filter(|effect| effect.check.is_none());
    let help = "add `check`; without one, the upstream's word counts, and a person must settle each call that gets no clear answer";
    unchecked
        .map(move |effect| effect.call.place.problem("nothing checks that this call took effect").help(help))
}

/// Whoever `auditors` cannot be evaluated for may approve nothing, which its author is unlikely to mean.
fn auditors_warning(config: &Config) -> Option<Problem> {
    let rule = config.auditors.as_ref()?;
    let bare = User { id: "someone".to_owned(), ..User::default() };
    let user = config.demo_users.iter().chain([&bare]).find(|user| rule.verdict(user).is_none())?;
    let whom = if *user == bare { "a user who has only an id".to_owned() } else { format!("`{}`", user.id) };
    let message =
        format!("`auditors` gives neither true nor false for {whom}, who could then approve nothing");
    let help =
        "test for a field that may be missing, as in `has(user.email) && user.email == 'audit@example.com'`";
    Some(rule.place.problem(message).help(help))
}

/// A fresh SQLite database with the file's schema and demo data, on which its statements prepare.
pub(super) async fn prepare_scratch(config: &Config, url: &str) -> Result<(), Failure> {
    if config.has_statements() && !config.schema.iter().any(|script| script.get(Engine::Sqlite).is_some()) {
        return Err(Failure::usage(
            "the file has no `database.schema` for SQLite, so its statements need a database to be prepared on",
            "name one with --database-url",
        ));
    }
    prepare(config, url, true).await
}

pub(super) async fn prepare(config: &Config, url: &str, with_demo_data: bool) -> Result<(), Failure> {
    let database = Database::create(url, config)?;
    let prepared = async {
        super::migrate::migrate(&database, config, with_demo_data).await?;
        validate_statements(&database, config).await.map(drop)
    };
    let prepared = prepared.await;
    database.close().await;
    prepared
}
