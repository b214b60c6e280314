//! What users stored with a release still opens. `tests/formats/N` holds a sample of version N, and is never edited.

use badday_core::Trial;
use serde_json::Value;

use crate::project::Project;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1");

/// Whether everything in `old` is in `new`. Wording and times may differ.
fn keeps(old: &Value, new: &Value, path: &str) -> Result<(), String> {
    const FREE: [&str; 7] = ["started", "finished", "badday", "duration_ms", "evidence", "reason", "message"];
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old.iter().try_for_each(|(key, old)| {
            let new = new.get(key).ok_or(format!("{path}/{key} is gone"))?;
            if FREE.contains(&key.as_str()) { Ok(()) } else { keeps(old, new, &format!("{path}/{key}")) }
        }),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).try_for_each(|(old, new)| keeps(old, new, path))
        }
        _ if old == new => Ok(()),
        _ => Err(format!("{path} was {old} and is {new}")),
    }
}

#[test]
fn cases_and_worlds_of_version_1_give_the_record_of_version_1() {
    let project = Project::new();
    let stored = |name: &str| std::fs::read_to_string(format!("{SAMPLES}/{name}")).unwrap();
    for name in ["shop.yaml", "refund.yaml", "refund_twice.yaml"] {
        project.write(&format!("cases/{name}"), stored(&format!("cases/{name}")));
    }
    assert_eq!(project.badday("check cases").code, 0);
    project.badday("run cases --out out --reference naive");
    assert_eq!(keeps(&serde_json::from_str(&stored("run.json")).unwrap(), &project.run_json(), ""), Ok(()));
    let trials: Value =
        stored("trials.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(keeps(&trials, &project.trials().into(), ""), Ok(()));
    assert_eq!(serde_json::from_value::<Vec<Trial>>(trials).unwrap().len(), 2);
}
