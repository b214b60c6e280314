//! `badday run`

use std::pin::pin;
use std::time::Instant;

use futures_util::StreamExt;

use crate::agent::Agent;
use crate::cli::RunArgs;
use crate::exit::{Exit, Failure};
use crate::run::{self, Record, Tally};
use crate::selection;
use crate::terminal::problem;
use crate::terminal::scoreboard::Scoreboard;

pub async fn run(args: RunArgs) -> Result<Exit, Failure> {
    let settings = args.settings;
    let cases = selection::select(&args.cases)?;
    run::require_programs(&cases)?;
    let agent = Agent::new(&args.agent, settings.timeout())?;
    cases.iter().flat_map(|selected| &selected.case.warnings).for_each(problem::warning);
    let interrupt = run::interrupt()?;
    let mut record = Record::create(args.out.as_deref(), &cases, agent.describe(), settings)?;

    let started = Instant::now();
    let mut tallies = vec![Tally::default(); cases.len()];
    let mut scoreboard = Scoreboard::new(&cases, &args);
    let mut stored = Ok(());
    let mut trials = pin!(run::trials(agent, &cases, settings, interrupt.clone()));
    while let Some((index, trial)) = trials.next().await {
        stored = stored.and_then(|()| record.append(&trial)).inspect_err(|_| interrupt.cancel());
        tallies[index].add(trial.trial.verdict);
        scoreboard.add(index, &trial, &tallies[index]);
    }
    stored?;

    let finished = tallies.iter().filter(|tally| tally.total() == settings.trials.get());
    let verdicts: Tally = finished.map(|tally| tally.verdict(settings.min_pass_rate)).collect();
    let exit = if verdicts.total() < cases.len() { Exit::Interrupted } else { run::exit_for(&verdicts) };
    record.finish(&tallies, exit)?;
    scoreboard.close(&verdicts, started.elapsed(), &record.folder);
    Ok(exit)
}
