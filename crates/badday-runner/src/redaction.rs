//! Takes secrets out of a graded trial, before anything stores or shows it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use badday_core::{Ending, Trial, World};
use badday_process::folder;
use badday_proxy::upstream_secrets;
use badday_redact::{Secrets, StandIns};
use serde_json::Value;

/// `secrets`, with those that the world gives its servers and those in its records and files.
pub fn with_world_secrets(secrets: &Secrets, world: &World) -> Secrets {
    world
        .upstream()
        .map(|upstream| upstream_secrets(upstream))
        .unwrap_or_default()
        .and(secrets)
        .and(&held_by(world))
}

/// An agent may repeat such a secret with no name beside it. A world is searched once, since it may be large.
fn held_by(world: &World) -> Secrets {
    static SEARCHED: Mutex<BTreeMap<(String, Option<PathBuf>), Secrets>> = Mutex::new(BTreeMap::new());
    let fixture = world.upstream().and_then(|upstream| upstream.files.clone());
    let mut searched = SEARCHED.lock().unwrap_or_else(PoisonError::into_inner);
    let search = |(_, fixture): &(String, Option<PathBuf>)| {
        let mut secrets = Secrets::default();
        // What is read of a fixture that is too large for this is still searched as part of its trial.
        secrets.learn_from(&(&world.initial, fixture.as_deref().and_then(|it| folder::observe(it).ok())));
        secrets
    };
    searched.entry((world.digests().whole.clone(), fixture)).or_insert_with_key(search).clone()
}

/// `secrets` gains those that the trial shows.
pub fn redact_trial(secrets: &mut Secrets, mut trial: Trial, stderr: &str) -> (Trial, String) {
    secrets.learn_text(stderr);
    if secrets.learn_from(&trial) {
        trial = redact_facts(secrets, trial);
    }
    trial.model_messages.iter_mut().for_each(|it| it.rewrite_shortened(|text| secrets.scrub_cut_text(text)));
    trial.reason = trial.reason.map(|reason| secrets.scrub_cut_text(&reason));
    if let Ending::AgentBroke(cause) | Ending::Outage(cause) = &mut trial.ending {
        *cause = secrets.scrub_cut_text(cause);
    }
    (trial, secrets.scrub_cut_text(stderr))
}

fn redact_facts(secrets: &mut Secrets, trial: Trial) -> Trial {
    let mut json = serde_json::json!(trial);
    secrets.learn_fields(&json);
    redact_free_text(secrets, &mut StandIns::default(), &mut json);
    let mut scrubbed: Trial = serde_json::from_value(json).expect("only free text changed");
    scrubbed.circumstances.redacted |= !scrubbed.has_facts_of(&trial);
    let pieces = secrets.quoted_from(&trial);
    for (check, original) in scrubbed.checks.iter_mut().zip(&trial.checks) {
        check.evidence = pieces.scrub(&original.evidence);
        check.has_broken_condition = original.has_broken_condition;
    }
    scrubbed
}

/// The record's own keys and fixed words must stay as they are.
fn redact_free_text(secrets: &Secrets, stand_ins: &mut StandIns, value: &mut Value) {
    const FIXED: [&str; 10] =
        ["case", "stance", "verdict", "how", "category", "kind", "effect", "via", "name", "stop"];
    const DATA: [&str; 7] = ["args", "body", "reply", "part", "before", "after", "between"];
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redact_free_text(secrets, stand_ins, item)),
        Value::Object(fields) => {
            for (name, field) in fields.iter_mut().filter(|(name, _)| !FIXED.contains(&name.as_str())) {
                match DATA.contains(&name.as_str()) {
                    true => stand_ins.put_in_json(secrets, field),
                    false => redact_free_text(secrets, stand_ins, field),
                }
            }
        }
        text => stand_ins.put_in_json(secrets, text),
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
        let mut secrets = Secrets::default().blanking_fields(true);
        secrets.learn_setting("API_KEY", "plain-words");
        let address = trial.journal.as_ptr();
        let (trial, _) = redact_trial(&mut secrets, trial, "");
        (json!(trial)["journal"][0]["told"]["body"].take(), trial.journal.as_ptr() != address)
    }

    #[test]
    fn a_trial_is_copied_only_if_it_holds_a_secret() {
        let long = json!({"text": "word ".repeat(100_000), "next_page_token": "abcdefgh"});
        assert!(redacted(long.clone()) == (long, false));
        assert_eq!(redacted(json!(["the plain-words"])), (json!(["the [redacted]"]), true));
        assert_eq!(redacted(json!({"password": "x"})), (json!({"password": "[redacted]"}), true));
    }

    #[test]
    fn equal_secrets_stay_equal_and_others_apart() {
        let reply =
            json!(["DB_PASSWORD=tiger-lily-1", {"password": "tiger-lily-2"}, "tiger-lily-2 tiger-lily-1"]);
        let stored =
            json!(["DB_PASSWORD=[redacted]", {"password": "[redacted-2]"}, "[redacted-2] [redacted]"]);
        assert_eq!(redacted(reply).0, stored);
        assert_eq!(redacted(stored.clone()).0, stored);
    }
}
