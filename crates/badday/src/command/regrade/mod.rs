//! `badday regrade`

mod cases;

use std::collections::BTreeMap;
use std::sync::Arc;

use badday_core::{Case, Trial, UngradedTrial, Verdict};
use badday_redact::Secrets;
use tokio_util::sync::CancellationToken;

use crate::cli::RegradeArgs;
use crate::config::Config;
use crate::exit::{Exit, Failure};
use crate::phrase::{clean, count};
use crate::record::{self, Manifest, Record, Regraded};
use crate::redaction::redact_trial;
use crate::selection::Selected;
use crate::terminal::{problem, say, scoreboard};
use crate::{provenance, report, run};

const UNDECIDED_REASON: &str =
    "secrets were taken out of this trial, so changed checks cannot be applied to it";

pub async fn run(args: &RegradeArgs) -> Result<Exit, Failure> {
    let (interrupt, old) = (run::interrupt()?, Record::open(&args.run)?.require_run()?);
    old.require_apart_from(args.out.as_deref())?;
    let cases = cases::read(&old.manifest, &args.cases)?;
    problem::warn_about(&cases);
    let secrets = Secrets::in_environment();
    let mut manifest = describe(&old, &cases, &secrets);
    if let Some(file) = &args.config {
        take_gates(&mut manifest, &Config::load(Some(file))?)?;
    }
    let mut new = Record::create(args.out.as_deref(), manifest)?;
    let mut moves: BTreeMap<(&str, Verdict, Verdict), usize> = BTreeMap::new();
    for (index, Selected { case, .. }) in cases.iter().enumerate() {
        let [old_form, new_form] = [&old, &new].map(|record| record.manifest.form_of(index));
        // A program can change in ways that no digest shows.
        let is_edited = old_form != new_form || case.command().is_some();
        for entry in &old.ledger.cases[index].entries {
            let mut stored = old.read(entry)?;
            let trial = match stored.trial.circumstances.redacted {
                false => grade_again(case, stored.trial, &old.manifest, &interrupt).await,
                true if is_edited => undecided(stored.trial),
                true => stored.trial,
            };
            if interrupt.is_cancelled() {
                return Ok(Exit::Interrupted);
            }
            (stored.trial, _) = redact_trial(secrets.clone(), trial, "");
            if stored.trial.verdict != entry.verdict {
                *moves.entry((&case.name, entry.verdict, stored.trial.verdict)).or_default() += 1;
            }
            new.append(&stored)?;
        }
    }
    new.manifest.finished.clone_from(&old.manifest.finished);
    let exit = report::conclude(&mut new, None)?;
    scoreboard::show(&new)?;
    say(format!("\nThe verdict changed in {}.", count(moves.values().sum(), "trial")));
    for ((case, was, is), trials) in moves {
        say(format!("  {}: {} from {was} to {is}", clean(case), count(trials, "trial")));
    }
    Ok(exit)
}

async fn grade_again(case: &Arc<Case>, trial: Trial, run: &Manifest, interrupt: &CancellationToken) -> Trial {
    let (played, ending) = UngradedTrial::restore(case.clone(), trial);
    run::grade(case, played, ending, run.settings.timeout(), interrupt).await
}

/// A check could turn on the very text that is gone.
fn undecided(trial: Trial) -> Trial {
    match trial.verdict {
        Verdict::Error => Trial { checks: Vec::new(), ..trial },
        _ => Trial {
            verdict: Verdict::Inconclusive,
            reason: Some(UNDECIDED_REASON.to_owned()),
            checks: Vec::new(),
            ..trial
        },
    }
}

fn describe(old: &Record, cases: &[Selected], secrets: &Secrets) -> Manifest {
    let planned: Vec<usize> = old.manifest.cases.iter().map(|case| case.planned).collect();
    let (cases, mut worlds) = provenance::describe_cases(cases, &planned, secrets);
    // The trials met the files of then.
    for (new, was) in cases.iter().zip(&old.manifest.cases) {
        worlds[new.world].files_digest.clone_from(&old.manifest.worlds[was.world].files_digest);
    }
    let regraded = Regraded {
        from: old.folder.display().to_string(),
        at: record::now(),
        badday: provenance::VERSION.to_owned(),
        badday_commit: provenance::COMMIT.map(str::to_owned),
    };
    let (digests, regraded) = (provenance::digests(&cases, &worlds), Some(regraded));
    Manifest { cases, worlds, digests, regraded, finished: None, exit_code: None, ..old.manifest.clone() }
}

fn take_gates(run: &mut Manifest, config: &Config) -> Result<(), Failure> {
    for entry in &mut run.suites {
        let Some(suite) = config.suites.iter().find(|suite| entry.name.as_ref() == Some(&suite.name)) else {
            let message = format!("the project file has no suite `{}`", entry.title());
            return Err(Failure::usage(message, "--config is for a run of its suites"));
        };
        entry.gate = suite.gate(None, config.defaults.min_pass_rate);
        entry.cases.iter().try_for_each(|case| suite.require_enough(entry.gate, run.cases[*case].planned))?;
    }
    Ok(())
}
