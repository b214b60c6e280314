//! `badday check`

use std::path::{Path, PathBuf};

use badday_config::{Config, RunOptions, Selected};
use badday_core::{Case, Problem};
use badday_files::terminal::{clean, count};
use badday_record::Settings;
use badday_report::terminal::{TrialReport, quoted};
use badday_runner::validate::{Finding, validate};

use super::shared::{discovery, plan};
use crate::cli::Reach;
use crate::exit::{Exit, Failure};
use crate::output::{eprint_line, print_line, problem};
use crate::signals;

#[derive(Default)]
struct Counts {
    errors: usize,
    /// The errors that are a world's breaking, and no mistake in a case.
    outages: usize,
    warnings: usize,
    proofs: usize,
}

pub async fn run(words: &[PathBuf], config: Option<&Path>, reach: Reach) -> Result<Exit, Failure> {
    let (config, interrupt) = (Config::load(config)?, signals::interrupt()?);
    let discovery = discovery(reach, Settings::DEFAULT.timeout(), &interrupt);
    let cases = plan(&config, words, &[], RunOptions::default(), discovery)?.cases;
    problem::warn_about(&cases);
    let mut counts = Counts::default();
    for Selected { case, .. } in &cases {
        counts.warnings += case.warnings.len();
        let findings = validate(case, &interrupt).await;
        if !matches!(findings[..], [Finding::Outage { .. } | Finding::NeedsAgent]) {
            counts.proofs += case.proofs.len();
        }
        findings.into_iter().for_each(|finding| counts.show(case, finding));
        if interrupt.is_cancelled() {
            return Ok(Exit::Interrupted);
        }
    }
    if !cases.iter().any(|selected| selected.case.is_happy_path()) {
        counts.warnings += 1;
        let help =
            "add a case with no `inject`, to tell an agent that a fault broke from one that never worked";
        problem::general_warning("these cases include no happy path", help);
    }
    let Counts { errors, outages, warnings, proofs } = counts;
    let (checked, played) = (
        count(
            cases.len(),
            if words.is_empty() && config.suites.is_empty() { "built-in case" } else { "case" },
        ),
        count(proofs, "proof"),
    );
    print_line(format!(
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

impl Counts {
    fn show(&mut self, case: &Case, finding: Finding) {
        let idle_help = "add a `goal` that does not hold at the start, or a check such as `called`";
        match finding {
            Finding::Outage { cause } => {
                self.outages += 1;
                self.error(&case.place.problem("this case could not be played"));
                quoted(&cause).iter().for_each(|line| eprint_line(format!("  {line}")));
            }
            Finding::NeedsAgent => print_line(format!(
                "{}: read, and not played. Its functions run only inside your agent.",
                clean(&case.name)
            )),
            Finding::IdleAgentPasses => {
                self.error(
                    &case
                        .place
                        .problem("an idle agent, which does nothing, passes this case")
                        .help(idle_help),
                );
            }
            Finding::IdleAgentMeetsEveryCheck => {
                let message =
                    "an idle agent meets every check, so one that gives up at the fault passes this case";
                self.warning(&case.place.problem(message).help(idle_help));
            }
            Finding::BrokenCondition { evidence } => self.warning(&case.place.problem(evidence)),
            Finding::TestsFail { output } => {
                let name = clean(&case.name);
                print_line(format!(
                    "{name}: the tests fail as they stand. Make sure that this is the failure to fix:"
                ));
                quoted(&output).iter().for_each(|line| print_line(format!("  {line}")));
            }
            Finding::WrongProof { proof, trial } => {
                let proof = &case.proofs[proof];
                let message = format!(
                    "`proof.{}` should give {}, and gives {}",
                    proof.key, proof.verdict, trial.verdict
                );
                self.error(&proof.place.problem(message));
                let mut trial_report = TrialReport::new(case, &trial);
                trial_report.label = Some(format!("proof.{}", proof.key));
                print_line(trial_report.render());
            }
        }
    }

    fn error(&mut self, error: &Problem) {
        self.errors += 1;
        problem::error(error);
    }

    fn warning(&mut self, warning: &Problem) {
        self.warnings += 1;
        problem::warning(warning);
    }
}
