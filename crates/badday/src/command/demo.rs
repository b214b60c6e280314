//! `badday demo`

use badday_core::{Trial, Verdict};
use futures_util::StreamExt;
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::cli::{Reference, Settings};
use crate::exit::{Exit, Failure};
use crate::run;
use crate::selection::{self, Selected};
use crate::terminal::trial::Account;
use crate::terminal::{BOLD, DIM, badge, command_line, paint, say};

const SHOWN_CASE: &str = "billing_timeout_after_accept";

pub async fn run() -> Result<Exit, Failure> {
    let cases = selection::suite()?;
    let (naive, careful) = (play(Reference::Naive, &cases).await, play(Reference::Careful, &cases).await);
    say("Two scripted agents do the same tasks. The naive one trusts every reply, and retries every error.");
    say("The careful one checks. On a clean day you cannot tell them apart.\n");
    let width = cases.iter().map(|selected| selected.case.name.len()).max().unwrap_or(0);
    say(paint(BOLD, format!("{:width$}  careful  naive", "case")));
    for (naive, careful) in naive.iter().zip(&careful) {
        let failed = naive.checks.iter().find(|check| check.verdict == Verdict::Fail);
        let check = failed.map(|check| paint(DIM, format!("  {}", check.name))).unwrap_or_default();
        say(format!(
            "{:width$}  {}  {}{check}",
            naive.case,
            badge(careful.verdict, 7),
            badge(naive.verdict, 0)
        ));
    }
    let passes = |trials: &[Trial]| trials.iter().filter(|trial| trial.verdict == Verdict::Pass).count();
    let totals = format!(
        "Of {} cases, the careful agent passed {} and the naive agent {}.",
        cases.len(),
        passes(&careful),
        passes(&naive)
    );
    say(format!("\n{} Here is one failure:\n", paint(BOLD, totals)));
    let line = |words: &str| command_line(&words.split(' ').map(str::to_owned).collect::<Vec<_>>());
    for (selected, trial) in cases.iter().zip(&naive).filter(|(_, trial)| trial.case == SHOWN_CASE) {
        let rerun = Some(line(&format!("run {SHOWN_CASE} --reference naive")));
        say(Account { case: &selected.case, trial, label: None, stderr: None, rerun }.render());
    }
    say(format!(
        "Try your own agent:  {}\nWrite a case:        {}",
        line("run -- python3 agent.py"),
        line("init")
    ));
    Ok(run::exit_for(&careful.iter().map(|trial| trial.verdict).collect()))
}

async fn play(reference: Reference, cases: &[Selected]) -> Vec<Trial> {
    let trials = run::trials(Agent::Reference(reference), cases, Settings::DEFAULT, CancellationToken::new());
    trials.map(|(_, record)| record.trial).collect().await
}
