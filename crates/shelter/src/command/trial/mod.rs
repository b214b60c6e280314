//! `shelter try`: runs someone's own agent against the real processes, with demo users in place of people.

mod relay;
mod visitor;

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use badday_files::problem::suggestion;
use badday_files::terminal::clean;
use serde_json::{Value, json};
use tokio::process::Command;

use super::check::prepare_scratch;
use super::processes::Processes;
use crate::cli::TryFlags;
use crate::config::Config;
use crate::config::upstream::Protocol;
use crate::failure::{Failure, eprint_line};
use crate::protocol::{Card, Page, Status};
use crate::settings::Settings;
use crate::web::serve::stop_signal;
use visitor::Visitor;

const INTERVAL: Duration = Duration::from_millis(250);

pub async fn run(config: &Config, flags: &TryFlags, settings: &Settings) -> Result<(), Failure> {
    let known = || config.demo_users.iter().map(|user| &user.id);
    if let Some(id) = flags.approver.iter().chain([&flags.user]).find(|id| !known().any(|known| known == *id))
    {
        return Err(Failure::usage(
            format!("the file has no demo user `{}`", clean(id)),
            suggestion(id, known()),
        ));
    }
    let stop = stop_signal(false)?;
    let (_folder, database_url) = super::scratch_database()?;
    prepare_scratch(config, &database_url).await?;
    let mut processes = Processes::new(flags.file.path(), database_url, settings);
    if let Ok(url) = std::env::var(&flags.url_variable) {
        let [server] =
            config.upstreams.iter().filter(|it| it.protocol == Protocol::Mcp).collect::<Vec<_>>()[..]
        else {
            let message = format!(
                "{} is set, and the file does not have exactly one MCP upstream to put there",
                flags.url_variable
            );
            return Err(Failure::usage(
                message,
                "unset it, and give each upstream's address as SHELTER_UPSTREAM_NAME_URL",
            ));
        };
        processes.of_upstreams.insert(server.url_setting(), url);
    }
    let outcome = async {
        let any_port = SocketAddr::from(([127, 0, 0, 1], 0));
        let urls = processes.start_all(any_port, any_port, false).await?;
        tokio::select! {
            () = stop => Ok(()),
            failure = processes.first_to_end() => Err(failure),
            outcome = play(flags, &urls.page, &urls.mcp) => outcome,
        }
    };
    let outcome = outcome.await;
    processes.stop().await;
    outcome
}

async fn play(flags: &TryFlags, page: &str, mcp: &str) -> Result<(), Failure> {
    let user = Visitor::sign_in(page, &flags.user).await?;
    let made: Value = user.post("tokens", &json!({"label": "shelter try", "days": 1})).await?;
    let url = relay::start(mcp, made["token"].as_str().unwrap_or_default()).await?;
    let mut approvers = Vec::new();
    for id in &flags.approver {
        approvers.push(Visitor::sign_in(page, id).await?);
    }
    let mut command = Command::new(&flags.command[0]);
    command.args(&flags.command[1..]).env(&flags.url_variable, url).kill_on_drop(true);
    // The agent gets no upstream's credential.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SHELTER_")) {
        command.env_remove(name);
    }
    let mut agent = command
        .spawn()
        .map_err(Failure::system(format!("{} could not be started", clean(&flags.command[0]))))?;
    let mut tried = HashSet::new();
    let status = loop {
        let ended = agent.try_wait().map_err(Failure::system("the agent could not be watched"))?;
        let is_applying = user.unended().await?.iter().any(|card| card.proposal.status == Status::Applying);
        let has_approved = !is_applying && approve_one(&approvers, &mut tried).await?;
        match ended {
            Some(status) if !is_applying && !has_approved => break status,
            _ => tokio::time::sleep(INTERVAL).await,
        }
    };
    let ended: Page<Card> = user.get("proposals?ended=true").await?;
    for Card { proposal, .. } in ended.items.into_iter().rev().chain(user.unended().await?) {
        eprint_line(clean(
            format!(
                "{}: {}. {}",
                proposal.status.as_str(),
                proposal.summary,
                proposal.detail.unwrap_or_default()
            )
            .trim_end(),
        ));
    }
    if status.success() {
        Ok(())
    } else {
        Err(Failure::AgentFailed(status.code().map_or(1, |code| code as u8)))
    }
}

/// The oldest that an approver has not tried yet. False if there is none.
async fn approve_one(approvers: &[Visitor], tried: &mut HashSet<(usize, String)>) -> Result<bool, Failure> {
    for (at, approver) in approvers.iter().enumerate() {
        let mut cards = approver.unended().await?.into_iter().rev();
        if let Some(card) =
            cards.find(|card| card.may_approve && tried.insert((at, card.proposal.terms.nonce.clone())))
        {
            let path = format!("proposals/{}/approve", card.proposal.terms.nonce);
            if let Err(refusal) = approver.post::<Value>(&path, &json!({"digest": card.digest})).await {
                refusal.report();
            }
            return Ok(true);
        }
    }
    Ok(false)
}
