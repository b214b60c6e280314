//! `badday serve`

use std::sync::Arc;

use badday_core::{Case, suggestion};
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Visitor};
use crate::boundary::FixedAddress;
use crate::cli::{ServeArgs, Settings};
use crate::exit::{Exit, Failure};
use crate::run::{self, Record, Tally};
use crate::selection;
use crate::terminal::trial::Account;
use crate::terminal::{clean, problem, say, say_aside};
use crate::upstream::Explorer;

/// A person takes as long as they like.
const SETTINGS: Settings = Settings { timeout_seconds: Settings::LONGEST_SECONDS, ..Settings::DEFAULT };

pub async fn run(args: ServeArgs) -> Result<Exit, Failure> {
    let leaving = run::interrupt()?;
    let cases = selection::select(
        std::slice::from_ref(&args.case),
        Explorer::new(args.reach, Settings::DEFAULT.timeout(), &leaving),
    )?;
    let [selected] = &cases[..] else {
        return Err(Failure::usage(format!("this selects {} cases", cases.len()), "name one case to serve"));
    };
    let case = &selected.case;
    problem::warn_about(&cases);
    let on_stdio = args.stdio.then(|| server_for_stdio(case, args.server.as_deref())).transpose()?;
    let address = args.listen.map(FixedAddress::bind).transpose()?;
    let agent =
        Arc::new(Agent::Visitor(Visitor { on_stdio, address, leaving, is_probe: Default::default() }));
    let create = || Record::create(args.out.as_deref(), &cases, agent.describe(), SETTINGS);
    let record = (!args.stdio).then(create).transpose()?;

    let trial =
        run::trial(agent.clone(), case.clone(), 1, SETTINGS.timeout(), &CancellationToken::new()).await;
    if matches!(&*agent, Agent::Visitor(visitor) if visitor.was_probed()) {
        return Ok(Exit::Success);
    }
    let mut record = record.map_or_else(create, Ok)?;
    let tally = Tally::from_iter([trial.trial.verdict]);
    let exit = run::exit_for(&tally);
    record.append(&trial)?;
    record.finish(&[tally], exit)?;

    let account = Account { case, trial: &trial.trial, label: None, stderr: None, rerun: None }.render();
    let report = format!("\n{account}\nThe record is in {}", clean(&record.folder.display().to_string()));
    // Stdout is the client's.
    if args.stdio {
        say_aside(report)
    } else {
        say(report)
    }
    Ok(exit)
}

fn server_for_stdio(case: &Case, wanted: Option<&str>) -> Result<usize, Failure> {
    let Some(upstream) = case.world.upstream() else { return Ok(0) };
    let names: Vec<&String> =
        upstream.servers.iter().filter(|server| server.is_mcp).map(|server| &server.name).collect();
    match (wanted, names.len()) {
        (_, 0) => Err(Failure::usage("this world has no MCP server", "leave out --stdio")),
        (None, 1) => Ok(0),
        (None, _) => Err(Failure::usage(
            "stdio carries one server, and this world has several",
            "name one with --server",
        )),
        (Some(wanted), _) => names.iter().position(|name| *name == wanted).ok_or_else(|| {
            Failure::usage(format!("this world has no server `{wanted}`"), suggestion(wanted, &names))
        }),
    }
}
