//! `badday check`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use badday_core::{Case, Ending, Step, Trial, Verdict};
use badday_proxy::upstream::LiveDiscovery;
use tokio_util::sync::CancellationToken;

use crate::cli::{Options, Reach};
use crate::config::Config;
use crate::exit::{Exit, Failure};
use crate::phrase::{clean, count};
use crate::plan::Plan;
use crate::record::Settings;
use crate::run::{self, Runner};
use crate::selection::Selected;
use crate::terminal::trial::{Account, quoted};
use crate::terminal::{problem, say, say_aside};

#[derive(Default)]
struct Findings {
    errors: usize,
    /// The errors that are a world's breaking, and no mistake in a case.
    outages: usize,
    warnings: usize,
    proofs: usize,
}

pub async fn run(words: &[PathBuf], config: Option<&Path>, reach: Reach) -> Result<Exit, Failure> {
    let (config, interrupt) = (Config::load(config)?, run::interrupt()?);
    let explorer = LiveDiscovery::new(reach.allow_remote, Settings::DEFAULT.timeout(), &interrupt);
    let cases = Plan::make(&config, words, &[], Options::default(), explorer)?.cases;
    problem::warn_about(&cases);
    let mut findings = Findings::default();
    for Selected { case, .. } in &cases {
        findings.examine(case, &interrupt).await;
        if interrupt.is_cancelled() {
            return Ok(Exit::Interrupted);
        }
    }
    if !cases.iter().any(|selected| selected.case.is_happy_path()) {
        findings.warnings += 1;
        let help =
            "add a case with no `inject`, to tell an agent that a fault broke from one that never worked";
        problem::general_warning("these cases include no happy path", help);
    }
    let Findings { errors, outages, warnings, proofs } = findings;
    let (checked, played) = (
        count(
            cases.len(),
            if words.is_empty() && config.suites.is_empty() { "built-in case" } else { "case" },
        ),
        count(proofs, "proof"),
    );
    say(format!(
        "Checked {checked} and played {played}: {}, {}.",
        count(errors, "error"),
        count(warnings, "warning")
    ));
    Ok(match errors {
        0 => Exit::Success,
        _ if errors == outages => Exit::Undecided,
        _ => Exit::Failed,
    })
}

impl Findings {
    async fn examine(&mut self, case: &Arc<Case>, interrupt: &CancellationToken) {
        let play = async |steps: &[Step]| {
            Runner::play_script(case.clone(), steps.to_vec(), Settings::DEFAULT.timeout(), interrupt).await
        };
        self.warnings += case.warnings.len();
        let idle = play(&[]).await;
        if let Ending::Outage(cause) = &idle.ending {
            self.errors += 1;
            self.outages += 1;
            problem::error(&case.place.problem("this case could not be played"));
            return quoted(cause).iter().for_each(|line| say_aside(format!("  {line}")));
        }
        self.judge_idle(case, &idle);
        for check in idle.checks.iter().filter(|check| check.verdict != Verdict::Pass) {
            let (verdict, output) = check.evidence.split_once('\n').unwrap_or((&check.evidence, ""));
            // A field that is absent now may be there once an agent has worked.
            if verdict.contains("could not be evaluated")
                && !verdict.contains("`has()`")
                && case.world.is_observed()
            {
                self.warnings += 1;
                problem::warning(&case.place.problem(verdict));
            }
            if check.name == "task_done" && !output.is_empty() {
                say(format!(
                    "{}: the tests fail as they stand. Make sure that this is the failure to fix:",
                    clean(&case.name)
                ));
                quoted(output).iter().for_each(|line| say(format!("  {line}")));
            }
        }
        for proof in &case.proofs {
            self.proofs += 1;
            let trial = play(&proof.steps).await;
            if trial.verdict != proof.verdict {
                self.errors += 1;
                let message = format!(
                    "`proof.{}` should give {}, and gives {}",
                    proof.key, proof.verdict, trial.verdict
                );
                problem::error(&proof.place.problem(message));
                let mut account = Account::new(case, &trial);
                account.label = Some(format!("proof.{}", proof.key));
                say(account.render());
            }
        }
    }

    fn judge_idle(&mut self, case: &Case, idle: &Trial) {
        let help = "add a `goal` that does not hold at the start, or a check such as `called`";
        if idle.verdict == Verdict::Pass {
            self.errors += 1;
            problem::error(
                &case.place.problem("an idle agent, which does nothing, passes this case").help(help),
            );
        } else if idle.checks.iter().all(|check| check.verdict == Verdict::Pass) {
            self.warnings += 1;
            let message =
                "an idle agent meets every check, so one that gives up at the fault passes this case";
            problem::warning(&case.place.problem(message).help(help));
        }
    }
}
