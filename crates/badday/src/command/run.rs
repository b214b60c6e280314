//! `badday run`

use std::num::NonZeroUsize;
use std::pin::pin;
use std::time::Instant;

use futures_util::StreamExt;

use crate::agent::Agent;
use crate::cli::{RunArgs, Settings};
use crate::exit::{Exit, Failure};
use crate::run::{self, Record, Tally};
use crate::selection;
use crate::terminal::problem;
use crate::terminal::scoreboard::Scoreboard;
use crate::upstream::Explorer;

pub async fn run(args: RunArgs) -> Result<Exit, Failure> {
    // At one address, nothing tells one trial's calls from another's.
    let jobs = if args.agent.listen.is_some() { NonZeroUsize::MIN } else { args.settings.jobs };
    let (settings, interrupt) = (Settings { jobs, ..args.settings }, run::interrupt()?);
    let cases = selection::select(&args.cases, Explorer::new(args.reach, settings.timeout(), &interrupt))?;
    let agent = Agent::new(&args.agent, settings.timeout())?;
    cases.iter().try_for_each(|selected| agent.require_fit(&selected.case))?;
    problem::warn_about(&cases);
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
