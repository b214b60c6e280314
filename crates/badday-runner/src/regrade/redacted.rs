//! Applies changed checks to a trial from which secrets were taken out, if none can turn on the text that is gone.

use std::sync::Arc;

use badday_core::{Case, Trial, UngradedTrial, Verdict};
use badday_record::Manifest;
use badday_redact::is_redacted;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

const UNDECIDED_REASON: &str =
    "secrets were taken out of this trial, so changed checks cannot be applied to it";

/// That is so where the secrets only lay in the observed state, as in a fixture's `.env`, and no check reads them.
pub(super) async fn grade(
    case: &Arc<Case>,
    trial: Trial,
    run: &Manifest,
    interrupt: &CancellationToken,
) -> Trial {
    let has_met_one = has_stand_in(&json!([&trial.journal, &trial.turns, &trial.diff, &trial.circumstances]));
    let mut blind = trial.clone();
    let is_separable = blind.observed.as_mut().is_some_and(|observed| {
        [&mut observed.before, &mut observed.after].into_iter().all(drop_secret_fields)
    });
    if has_met_one || !is_separable || case.command().is_some() {
        return undecided(trial);
    }
    // A check that reads such a field gives something else once the field is gone.
    let blind = grade_again(case, blind, run, interrupt).await;
    let mut graded = grade_again(case, trial.clone(), run, interrupt).await;
    graded.circumstances.redacted = true;
    if graded.checks == blind.checks { graded } else { undecided(trial) }
}

async fn grade_again(case: &Arc<Case>, trial: Trial, run: &Manifest, interrupt: &CancellationToken) -> Trial {
    let (played, ending) = UngradedTrial::restore(case.clone(), trial);
    crate::runner::grade(case, played, ending, run.settings.timeout(), interrupt).await
}

fn has_stand_in(value: &Value) -> bool {
    is_redacted(&value.to_string())
}

/// Says whether that has left no stand-in. One that is no field's value, such as an id, cannot go.
fn drop_secret_fields(value: &mut Value) -> bool {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, field| is_redacted(name) || !field.as_str().is_some_and(is_redacted));
            fields.iter_mut().all(|(name, field)| !is_redacted(name) && drop_secret_fields(field))
        }
        Value::Array(items) => items.iter_mut().all(drop_secret_fields),
        other => !other.as_str().is_some_and(is_redacted),
    }
}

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
