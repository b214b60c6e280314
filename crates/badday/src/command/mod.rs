//! One module for each subcommand.

mod check;
mod compare;
mod demo;
mod explore;
mod init;
mod init_agent;
mod list;
mod merge;
mod promote;
mod regrade;
mod report;
mod run;
mod serve;
mod shared;

use badday_proxy::connect::connect;
use clap::CommandFactory;

use crate::cli::{Cli, Command};
use crate::exit::{Exit, Failure};
use crate::output::print_line;
use crate::threads;

pub async fn run(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Run(args) => run::run(&args).await,
        Command::Explore(args) => explore::run(&args).await,
        Command::Promote(args) => promote::run(&args).await,
        Command::Demo => demo::run().await,
        Command::Check { cases, config, reach } => check::run(&cases, config.as_deref(), reach).await,
        Command::Compare(args) => compare::run(&args),
        Command::Regrade(args) => regrade::run(&args).await,
        Command::Merge(args) => merge::run(&args),
        Command::Report { run, baseline } => report::run(&run, &baseline),
        Command::Serve(args) => serve::run(args).await,
        Command::List { topic, name } => list::run(topic, name.as_deref()),
        Command::Init(args) if !args.command.is_empty() => init_agent::run(&args.folder, &args.command).await,
        Command::Init(args) => init::run(&args),
        Command::Connect { url } => {
            threads::on_one(connect(&url))??;
            Ok(Exit::Success)
        }
        Command::Completions { shell } => {
            print_line(badday_files::terminal::completions(shell, Cli::command()));
            Ok(Exit::Success)
        }
    }
}
