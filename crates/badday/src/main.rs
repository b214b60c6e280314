//! The `badday` command: everything that touches a process, a socket or the terminal.

mod agent;
mod boundary;
mod cli;
mod command;
mod desk;
mod exit;
mod process;
mod run;
mod selection;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use cli::{Cli, Command};
use exit::{Exit, Failure};

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let outcome =
        tokio::runtime::Runtime::new().map_err(Failure::harness("could not start")).and_then(|runtime| {
            let outcome = runtime.block_on(dispatch(command));
            // A thread that is blocked on stdin must not hold up the exit.
            runtime.shutdown_background();
            outcome
        });
    let exit = outcome.unwrap_or_else(|failure| {
        terminal::problem::report(&failure);
        failure.exit()
    });
    ExitCode::from(exit as u8)
}

async fn dispatch(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Run(args) => command::run::run(*args).await,
        Command::Demo => command::demo::run().await,
        Command::Check { cases } => command::check::run(&cases).await,
        Command::List { topic, name } => command::list::run(topic, name.as_deref()),
        Command::Init { folder } => command::init::run(&folder),
        Command::Connect { url } => boundary::bridge::run(&url).await,
    }
}
