//! `badday serve`

use badday_config::{Plan, selection};
use badday_core::{Case, suggestion};
use badday_files::terminal::{BOLD, clean, paint};
use badday_record::{Record, Settings};
use badday_report::terminal::TrialReport;
use badday_runner::{Agent, ClientEvent, ExternalClient, Runner};
use tokio_util::sync::CancellationToken;

use super::shared::{BUILD, conclude, discovery};
use crate::cli::ServeArgs;
use crate::exit::{Exit, Failure};
use crate::output::{eprint_line, print_line, print_verbatim, problem};
use crate::{signals, threads};

/// A person takes as long as they like.
const SETTINGS: Settings = Settings { timeout_seconds: Settings::LONGEST_SECONDS, ..Settings::DEFAULT };

pub async fn run(args: ServeArgs) -> Result<Exit, Failure> {
    let stop = signals::interrupt()?;
    let cases = selection::select(
        std::slice::from_ref(&args.case),
        discovery(args.reach, Settings::DEFAULT.timeout(), &stop),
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
    let agent = Agent::Client(ExternalClient::new(on_stdio, args.listen, stop, show)?);
    agent.require_fit(case)?;
    let runner = Runner::new(agent, SETTINGS.timeout(), &CancellationToken::new());
    let plan = Plan::of(cases.clone(), SETTINGS);
    let manifest = runner.describe(&plan, SETTINGS, None, BUILD).await;
    let create = || Record::create(args.out.as_deref(), manifest.clone());
    let record = (!args.stdio).then(create).transpose()?;

    let trial = threads::on_one(runner.trial(case.clone(), 1))?;
    if matches!(runner.agent(), Agent::Client(client) if client.was_probed()) {
        return Ok(Exit::Success);
    }
    let mut record = record.map_or_else(create, Ok)?;
    record.append(&trial)?;
    let exit = conclude(&mut record, false)?;

    let trial_report = TrialReport::new(case, &trial.trial).render();
    let report =
        format!("\n{trial_report}\nThe record is in {}", clean(&record.folder.display().to_string()));
    // Stdout is the client's.
    if args.stdio {
        eprint_line(report)
    } else {
        print_line(report)
    }
    Ok(exit)
}

fn show(event: ClientEvent) {
    let task_line = |prompt| format!("{} {}", paint(BOLD, "Task:"), clean(prompt));
    match event {
        ClientEvent::Variable { name, value } => print_verbatim(format!("{name}={}", clean(value))),
        ClientEvent::StdioTask(prompt) => badday_files::terminal::eprint_line(task_line(prompt)),
        ClientEvent::HttpTask(prompt) => {
            print_verbatim(format!("\n{}", task_line(prompt)));
            eprint_line(
                "When it is done, type the agent's answer and press Enter. Ctrl-C grades with no answer.",
            );
        }
    }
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
