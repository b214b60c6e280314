//! `badday check`

use std::path::PathBuf;
use std::sync::Arc;

use badday_core::{Case, Ending, Rehearsal, Trial, Verdict};
use tokio_util::sync::CancellationToken;

use crate::cli::Settings;
use crate::exit::{Exit, Failure};
use crate::run;
use crate::selection::{self, Selected};
use crate::terminal::trial::Account;
use crate::terminal::{count, problem, say};

#[derive(Default)]
struct Findings {
    errors: usize,
    warnings: usize,
    proofs: usize,
}

pub async fn run(words: &[PathBuf]) -> Result<Exit, Failure> {
    let cases = selection::select(words)?;
    run::require_programs(&cases)?;
    let interrupt = run::interrupt()?;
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
    let Findings { errors, warnings, proofs } = findings;
    let (checked, played) =
        (count(cases.len(), if words.is_empty() { "built-in case" } else { "case" }), count(proofs, "proof"));
    say(format!(
        "Checked {checked} and played {played}: {}, {}.",
        count(errors, "error"),
        count(warnings, "warning")
    ));
    Ok(if errors == 0 { Exit::Success } else { Exit::Failed })
}

impl Findings {
    async fn examine(&mut self, case: &Arc<Case>, interrupt: &CancellationToken) {
        let play = |steps| {
            run::grade(
                case,
                Rehearsal::play(case.clone(), steps),
                Ending::Finished,
                Settings::DEFAULT.timeout(),
                interrupt,
            )
        };
        self.warnings += case.warnings.len();
        case.warnings.iter().for_each(problem::warning);
        self.judge_idle(case, &play(&[]).await);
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
                say(Account {
                    case,
                    trial: &trial,
                    label: Some(format!("proof.{}", proof.key)),
                    stderr: None,
                    rerun: None,
                }
                .render());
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
