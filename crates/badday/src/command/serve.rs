//! `badday serve`

use badday_core::{Case, suggestion};
use badday_proxy::tool_server::FixedAddress;
use badday_proxy::upstream::LiveDiscovery;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Visitor};
use crate::cli::ServeArgs;
use crate::exit::{Exit, Failure};
use crate::phrase::clean;
use crate::plan::Plan;
use crate::record::{Record, Settings};
use crate::run::{self, Runner};
use crate::terminal::trial::Account;
use crate::terminal::{problem, say, say_aside};
use crate::{provenance, report, selection, threads};

/// A person takes as long as they like.
const SETTINGS: Settings = Settings { timeout_seconds: Settings::LONGEST_SECONDS, ..Settings::DEFAULT };

pub async fn run(args: ServeArgs) -> Result<Exit, Failure> {
    let leaving = run::interrupt()?;
    let cases = selection::select(
        std::slice::from_ref(&args.case),
        LiveDiscovery::new(args.reach.allow_remote, Settings::DEFAULT.timeout(), &leaving),
    )?;
    let [selected] = &cases[..] else {
        return Err(Failure::usage(format!("this selects {} cases", cases.len()), "name one case to serve"));
    };
    let case = &selected.case;
    if let Some(fault) = case.first_model_fault() {
        let help = "use `badday run` with --tap-model";
        return Err(fault.place.problem("`serve` does not reach the client's model").help(help).into());
    }
    problem::warn_about(&cases);
    let on_stdio = args.stdio.then(|| server_for_stdio(case, args.server.as_deref())).transpose()?;
    let address = args.listen.map(FixedAddress::bind).transpose()?;
    let agent = Agent::Visitor(Visitor { on_stdio, address, leaving, is_probe: Default::default() });
    let runner = Runner::new(agent, SETTINGS.timeout(), &CancellationToken::new());
    let plan = Plan::of(cases.clone(), SETTINGS);
    let manifest = provenance::describe(&plan, runner.agent.describe(), SETTINGS, &runner.secrets).await;
    let create = || Record::create(args.out.as_deref(), manifest.clone());
    let record = (!args.stdio).then(create).transpose()?;

    let visit = runner.trial(case.clone(), 1);
    let trial = if args.stdio { threads::on_one(visit)? } else { visit.await };
    if matches!(&runner.agent, Agent::Visitor(visitor) if visitor.was_probed()) {
        return Ok(Exit::Success);
    }
    let mut record = record.map_or_else(create, Ok)?;
    record.append(&trial)?;
    let exit = report::conclude(&mut record, None)?;

    let account = Account::new(case, &trial.trial).render();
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
