//! `badday demo`

use badday_config::{Reference, Selected, selection};
use badday_core::{Trial, Verdict};
use badday_files::terminal::{BOLD, DIM, paint};
use badday_record::Settings;
use badday_report::terminal::{TrialReport, badge, command_line};
use badday_runner::{Agent, Runner};
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, Failure};
use crate::output::print_line;

const SHOWN_CASE: &str = "billing_timeout_after_accept";

pub async fn run() -> Result<Exit, Failure> {
    let cases = selection::suite()?;
    let (naive, careful) = (play(Reference::Naive, &cases).await, play(Reference::Careful, &cases).await);
    print_line(
        "Two scripted agents do the same tasks. The naive one trusts every reply, and retries every error.",
    );
    print_line("The careful one checks. On a clean day you cannot tell them apart.\n");
    let width = cases.iter().map(|selected| selected.case.name.len()).max().unwrap_or(0);
    print_line(paint(BOLD, format!("{:width$}  careful  naive", "case")));
    for (naive, careful) in naive.iter().zip(&careful) {
        let failed = naive.checks.iter().find(|check| check.verdict == Verdict::Fail);
        let check = failed.map(|check| paint(DIM, format!("  {}", check.name))).unwrap_or_default();
        print_line(format!(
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
    print_line(format!("\n{} Here is one failure:\n", paint(BOLD, totals)));
    let line = |words: &str| command_line(&words.split(' ').map(str::to_owned).collect::<Vec<_>>());
    for (selected, trial) in cases.iter().zip(&naive).filter(|(_, trial)| trial.case == SHOWN_CASE) {
        let mut trial_report = TrialReport::new(&selected.case, trial);
        trial_report.rerun = Some(line(&format!("run {SHOWN_CASE} --reference naive")));
        print_line(trial_report.render());
    }
    print_line(format!(
        "Try your own agent:  {}\nWrite a case:        {}",
        line("run -- python3 agent.py"),
        line("init")
    ));
    Ok(careful.iter().map(|trial| trial.verdict).max().map_or(Exit::Undecided, Exit::from))
}

async fn play(reference: Reference, cases: &[Selected]) -> Vec<Trial> {
    let runner =
        Runner::new(Agent::Reference(reference), Settings::DEFAULT.timeout(), &CancellationToken::new());
    let mut trials = Vec::new();
    for selected in cases {
        trials.push(runner.trial(selected.case.clone(), 1).await.trial);
    }
    trials
}
