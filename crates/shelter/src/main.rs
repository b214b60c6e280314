//! `shelter`: runs an agent in production so that a confused model can do no harm.

mod agent;
mod cli;
mod clock;
mod command;
mod config;
mod db;
mod draft;
mod erasure;
mod exact;
mod failure;
mod gateway;
mod json_line;
mod keys;
mod protocol;
mod search;
mod settings;
mod signing;
mod sql;
mod store;
mod telemetry;
mod token;
mod tools;
mod upstream;
mod user;
mod web;

use std::process::ExitCode;

use badday_files::terminal::completions;
use clap::{CommandFactory, Parser};

use cli::{Cli, Command, OutboxCommand};
use config::Config;
use failure::Failure;
use settings::{Process, Settings};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            failure.exit_code().into()
        }
    }
}

fn run(command: Command) -> Result<(), Failure> {
    let process = match command {
        Command::Gateway(_) => Process::Gateway,
        Command::Agent(_) => Process::Agent,
        Command::Tools(_) => Process::Tools,
        Command::Outbox(OutboxCommand::Deliver { .. }) => Process::Outbox,
        _ => Process::Command,
    };
    let settings = Settings::load(process)?;
    // The exporter blocks, so it is made and dropped outside the runtime.
    let _telemetry =
        (process != Process::Command).then(|| telemetry::start(process, &settings)).transpose()?;
    let runtime = tokio::runtime::Runtime::new().map_err(Failure::system("cannot start"))?;
    let outcome = runtime.block_on(dispatch(command, &settings));
    runtime.shutdown_background();
    outcome
}

async fn dispatch(command: Command, settings: &Settings) -> Result<(), Failure> {
    let read = |file: &cli::FileFlag| Config::read(&file.path());
    match command {
        Command::Init(flags) => command::init::run(&flags, settings).await,
        Command::Pin { file, accept } => {
            command::pin::run(&read(&file)?, &file.path(), accept, settings).await
        }
        Command::Try(flags) => command::trial::run(&read(&flags.file)?, &flags, settings).await,
        Command::Erase(flags) => command::erase::run(&flags, settings).await,
        Command::Check { file, database } => command::check::run(&read(&file)?, database.url(settings)).await,
        Command::Dev(flags) => command::dev::run(&read(&flags.file)?, &flags, settings).await,
        Command::Migrate { file, database, demo_data } => {
            command::migrate::run(&read(&file)?, database.require(settings)?, demo_data).await
        }
        Command::Keys { folder: Some(folder), .. } => command::keys::run(&folder),
        Command::Keys { folder: None, .. } => command::keys::print_public(settings),
        Command::Gateway(flags) => gateway::run(read(&flags.file)?, &flags, settings).await,
        Command::Agent(flags) => agent::run(read(&flags.file)?, &flags, settings).await,
        Command::Tools(flags) => tools::run(read(&flags.file)?, &flags, settings).await,
        Command::Outbox(command) => command::outbox::run(command, settings).await,
        Command::Audit(command) => command::audit::run(command, settings).await,
        Command::Token(flags) => command::access::token(flags, settings),
        Command::Revoke(flags) => command::access::revoke(&flags, settings).await,
        Command::Completions { shell } => failure::say(completions(shell, Cli::command())),
    }
}
