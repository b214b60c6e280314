//! `shelter dev`: the three real processes on loopback, with a demo sign-in.

use std::time::Duration;

use badday_files::terminal::{BOLD, YELLOW, clean, headline, help_line, paint};

use super::check::{prepare, prepare_scratch};
use crate::agent::{self, HOW_TO_CONNECT};
use crate::cli::DevFlags;
use crate::config::Config;
use crate::failure::{Failure, eprint_line, say};

use super::processes::{Processes, Urls};
use crate::settings::Settings;
use crate::web::client;
use crate::web::serve::stop_signal;

const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

pub async fn run(config: &Config, flags: &DevFlags, settings: &Settings) -> Result<(), Failure> {
    if !flags.listen.ip().is_loopback() || !flags.mcp_listen.ip().is_loopback() {
        return Err(Failure::usage(
            "`shelter dev` lets anyone sign in, so it listens on loopback only",
            "use 127.0.0.1",
        ));
    }
    let stop = stop_signal(false)?;
    let (_folder, scratch) = super::scratch_database()?;
    match &flags.database_url {
        Some(url) => prepare(config, url, flags.demo_data).await?,
        None => prepare_scratch(config, &scratch).await?,
    }
    let mut processes =
        Processes::new(flags.file.path(), flags.database_url.clone().unwrap_or(scratch), settings);
    let outcome = async {
        let Urls { page, mcp } =
            processes.start_all(flags.listen, flags.mcp_listen, config.agent.is_some()).await?;
        warn_about_model(config, settings).await?;
        say(format!("{} is at {}", clean(&config.title), paint(BOLD, page)))?;
        say(format!("Other MCP clients can use {mcp}, and sign in by OAuth or with a token from the page."))?;
        say(if flags.database_url.is_some() {
            "Ctrl-C stops it."
        } else {
            "Ctrl-C stops it, and discards its data."
        })?;
        tokio::select! {
            biased;
            () = stop => Ok(()),
            failure = processes.first_to_end() => Err(failure),
        }
    };
    let outcome = outcome.await;
    processes.stop().await;
    outcome
}

async fn warn_about_model(config: &Config, settings: &Settings) -> Result<(), Failure> {
    let Some(spec) = &config.agent else { return Ok(()) };
    let problem = match agent::model(spec, settings)? {
        None => "no model is connected".to_owned(),
        // Any reply shows that a server is there, and costs nothing.
        Some((_, model)) => {
            match client::external(model.url())?.head(model.url().clone()).timeout(PROBE_TIMEOUT).send().await
            {
                Ok(_) => return Ok(()),
                Err(_) => {
                    format!("the model at {} does not answer", model.url().origin().ascii_serialization())
                }
            }
        }
    };
    let message =
        format!("{problem}, so the chat cannot answer; the inbox, the audit trail and MCP still work");
    eprint_line(headline(YELLOW, "warning", &message) + &help_line(HOW_TO_CONNECT));
    Ok(())
}
