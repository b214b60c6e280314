//! Applies changed checks to a run's stored trials, with no agent.

mod cases;
mod redacted;

use std::collections::BTreeMap;
use std::path::Path;

use badday_config::{Config, Selected};
use badday_core::{UngradedTrial, Verdict};
use badday_record::{Manifest, Record, Regraded};
use badday_redact::Secrets;
use tokio_util::sync::CancellationToken;

use crate::error::RunError;
use crate::provenance::{self, Build};
use crate::reader::ModelReader;
use crate::redaction::{redact_trial, with_world_secrets};
use crate::runner::grade;
pub use cases::read_cases;

/// For each case, old verdict and new verdict: how many trials went from the one to the other.
pub type VerdictChanges = BTreeMap<(String, Verdict, Verdict), usize>;

/// Makes a new record in `out`, unless it is interrupted. `cases` are from [`read_cases`]. With a `config`, its
/// gates take the place of the run's own. With a `reader`, its readings take the place of any that are stored.
pub async fn regrade(
    old: &Record,
    cases: &[Selected],
    config: Option<&Config>,
    reader: Option<&ModelReader>,
    out: Option<&Path>,
    build: Build,
    interrupt: &CancellationToken,
) -> Result<Option<(Record, VerdictChanges)>, RunError> {
    let secrets = Secrets::in_environment();
    let mut manifest = describe(old, cases, &secrets, build);
    manifest.reader = reader.map(|reader| reader.name().to_owned()).or(manifest.reader);
    if let Some(config) = config {
        take_gates(&mut manifest, config)?;
    }
    let (mut new, mut changes) = (Record::create(out, manifest)?, VerdictChanges::new());
    for (index, Selected { case, .. }) in cases.iter().enumerate() {
        let [old_digests, new_digests] = [old, &new].map(|record| record.manifest.digests_of(index));
        // A program can change in ways that no digest shows.
        let is_edited = old_digests != new_digests || case.command().is_some();
        for entry in &old.results.cases[index].entries {
            let mut stored = old.read(entry)?;
            let trial = match stored.trial.circumstances.redacted {
                false => {
                    let (mut played, ending) = UngradedTrial::restore(case.clone(), stored.trial);
                    let timeout = old.manifest.settings.timeout();
                    if let Some(reader) = reader {
                        let secrets = with_world_secrets(&secrets, &case.world);
                        if let Some(cause) = reader.read(&mut played, &secrets, timeout, interrupt).await {
                            return Err(RunError::ReaderStopped(cause));
                        }
                    }
                    grade(case, played, ending, timeout, interrupt).await
                }
                true if is_edited => redacted::grade(case, stored.trial, &old.manifest, interrupt).await,
                true => stored.trial,
            };
            if interrupt.is_cancelled() {
                return Ok(None);
            }
            (stored.trial, _) = redact_trial(&mut with_world_secrets(&secrets, &case.world), trial, "");
            if stored.trial.verdict != entry.verdict {
                *changes.entry((case.name.clone(), entry.verdict, stored.trial.verdict)).or_default() += 1;
            }
            new.append(&stored)?;
        }
    }
    new.manifest.finished.clone_from(&old.manifest.finished);
    Ok(Some((new, changes)))
}

fn describe(old: &Record, cases: &[Selected], secrets: &Secrets, build: Build) -> Manifest {
    let planned: Vec<usize> = old.manifest.cases.iter().map(|case| case.planned).collect();
    let (cases, mut worlds) = provenance::describe_cases(cases, &planned, secrets);
    // The trials met the files of then.
    for (new, was) in cases.iter().zip(&old.manifest.cases) {
        worlds[new.world].files_digest.clone_from(&old.manifest.worlds[was.world].files_digest);
    }
    let regraded = Regraded {
        from: old.folder.display().to_string(),
        config: old.manifest.regraded.as_ref().and_then(|earlier| earlier.config.clone()),
        at: badday_record::now(),
        badday: build.version.to_owned(),
        badday_commit: build.commit.map(str::to_owned),
    };
    let (digests, regraded) = (provenance::digests(&cases, &worlds), Some(regraded));
    Manifest { cases, worlds, digests, regraded, finished: None, exit_code: None, ..old.manifest.clone() }
}

fn take_gates(run: &mut Manifest, config: &Config) -> Result<(), RunError> {
    for entry in &mut run.suites {
        let Some(suite) = config.suites.iter().find(|suite| entry.name.as_ref() == Some(&suite.name)) else {
            return Err(RunError::SuiteMissing(entry.title().to_owned()));
        };
        entry.gate = suite.gate(None, config.defaults.min_pass_rate);
        entry.cases.iter().try_for_each(|case| suite.require_enough(entry.gate, run.cases[*case].planned))?;
    }
    Ok(())
}
