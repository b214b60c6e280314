//! The `badday` command: everything that touches a process, a socket or the terminal.

mod agent;
mod cli;
mod command;
mod comparison;
mod config;
mod exit;
mod explore;
mod naming;
mod phrase;
mod plan;
mod promote;
mod provenance;
mod record;
mod redaction;
mod report;
mod run;
mod selection;
mod summary;
mod tap;
mod terminal;
mod threads;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use cli::{Cli, Command, Start};
use exit::{Exit, Failure};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = match Cli::parse().command {
        // Landlock restricts one thread, so this comes before any other is started.
        Start::Confine(confinement) => return confinement.become_command(),
        Start::Command(command) => command,
    };
    let outcome = threads::runtime().and_then(|runtime| {
        let outcome = runtime.block_on(dispatch(command));
        // A thread that is blocked on stdin must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    let outcome =
        outcome.and_then(|exit| terminal::stdout_failure().map(Failure::Harness).map_or(Ok(exit), Err));
    let exit = outcome.unwrap_or_else(|failure| {
        terminal::problem::report(&failure);
        failure.exit()
    });
    ExitCode::from(exit as u8)
}

async fn dispatch(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Run(args) => command::run::run(*args).await,
        Command::Explore(args) => command::explore::run(*args).await,
        Command::Promote(args) => command::promote::run(&args).await,
        Command::Demo => command::demo::run().await,
        Command::Check { cases, config, reach } => {
            command::check::run(&cases, config.as_deref(), reach).await
        }
        Command::Compare(args) => command::compare::run(&args),
        Command::Regrade(args) => command::regrade::run(&args).await,
        Command::Merge(args) => command::merge::run(&args),
        Command::Report { run } => command::report::run(&run),
        Command::Serve(args) => command::serve::run(args).await,
        Command::List { topic, name } => command::list::run(topic, name.as_deref()),
        Command::Init(args) => command::init::run(&args),
        Command::Connect { url } => {
            threads::on_one(badday_proxy::tool_server::bridge::connect(&url))??;
            Ok(Exit::Success)
        }
        Command::Completions { shell } => {
            terminal::say(badday_files::terminal::completions(shell, Cli::command()));
            Ok(Exit::Success)
        }
    }
}
