//! Takes credentials out of a graded trial.

use badday_core::{Ending, Trial, World};
use badday_proxy::upstream_secrets;
use badday_redact::Secrets;
use serde_json::Value;

/// `secrets`, and those that the world gives its servers.
pub fn with_world_secrets(secrets: &Secrets, world: &World) -> Secrets {
    world.upstream().map(|upstream| upstream_secrets(upstream)).unwrap_or_default().and(secrets)
}

pub fn redact_trial(mut secrets: Secrets, mut trial: Trial, stderr: &str) -> (Trial, String) {
    if secrets.are_in(&trial) {
        trial = redact_facts(&mut secrets, trial);
    }
    trial.reason = trial.reason.map(|reason| secrets.scrub_cut_text(&reason));
    if let Ending::AgentBroke(cause) | Ending::Outage(cause) = &mut trial.ending {
        *cause = secrets.scrub_cut_text(cause);
    }
    (trial, secrets.scrub_cut_text(stderr))
}

fn redact_facts(secrets: &mut Secrets, trial: Trial) -> Trial {
    let mut json = serde_json::json!(trial);
    if secrets.blanks_fields() {
        secrets.take_fields(&mut json);
    }
    redact_free_text(secrets, &mut json);
    let mut scrubbed: Trial = serde_json::from_value(json).expect("only free text changed");
    scrubbed.circumstances.redacted |= !scrubbed.has_facts_of(&trial);
    let shown = secrets.shown_in(&trial);
    for (check, original) in scrubbed.checks.iter_mut().zip(&trial.checks) {
        check.evidence = shown.scrub_quotes(&original.evidence);
        check.has_broken_condition = original.has_broken_condition;
    }
    scrubbed
}

/// The record's own keys and fixed words must stay as they are.
fn redact_free_text(secrets: &Secrets, value: &mut Value) {
    const FIXED: [&str; 8] = ["case", "verdict", "how", "category", "kind", "effect", "via", "name"];
    const DATA: [&str; 7] = ["args", "body", "reply", "part", "before", "after", "between"];
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redact_free_text(secrets, item)),
        Value::Object(fields) => {
            for (name, field) in fields.iter_mut().filter(|(name, _)| !FIXED.contains(&name.as_str())) {
                match DATA.contains(&name.as_str()) {
                    true => secrets.scrub_json(field),
                    false => redact_free_text(secrets, field),
                }
            }
        }
        text => secrets.scrub_json(text),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The trial with one call that got `reply`, once it is redacted, and whether it was copied for that.
    fn redacted(reply: Value) -> (Value, bool) {
        let call = json!({"number": 1, "arrived": 2, "answered": 3, "tool": "get", "args": {}, "kind": "list",
            "targets": [], "effect": "applied", "told": {"via": "result", "body": reply}});
        let trial = json!({"case": "a", "verdict": "pass", "answer": "ok", "ending": {"how": "finished"},
            "checks": [], "faults": [], "turns": [], "journal": [call], "diff": []});
        let trial: Trial = serde_json::from_value(trial).unwrap();
        let mut secrets = Secrets::default().blanking_fields();
        secrets.learn_setting("API_KEY", "plain-words");
        let address = trial.journal.as_ptr();
        let (trial, _) = redact_trial(secrets, trial, "");
        (json!(trial)["journal"][0]["told"]["body"].take(), trial.journal.as_ptr() != address)
    }

    #[test]
    fn a_trial_is_copied_only_if_it_holds_a_secret() {
        let long = json!({"text": "word ".repeat(100_000), "next_page_token": "abcdefgh"});
        assert!(redacted(long.clone()) == (long, false));
        assert_eq!(redacted(json!(["the plain-words"])), (json!(["the [redacted]"]), true));
        assert_eq!(redacted(json!({"password": "x"})), (json!({"password": "[redacted]"}), true));
    }
}
