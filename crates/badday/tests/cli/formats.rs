//! What users stored with a release still opens. `tests/formats/N` holds a sample of version N, and is never edited.

use badday_core::Trial;
use serde_json::Value;

use crate::project::{BINARY, Project};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1");

/// Whether everything in `old` is in `new`. Wording and times may differ.
fn keeps(old: &Value, new: &Value, path: &str) -> Result<(), String> {
    const FREE: [&str; 7] = ["started", "finished", "badday", "duration_ms", "evidence", "reason", "message"];
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old.iter().try_for_each(|(key, old)| {
            let new = new.get(key).ok_or(format!("{path}/{key} is gone"))?;
            if FREE.contains(&key.as_str()) { Ok(()) } else { keeps(old, new, &format!("{path}/{key}")) }
        }),
        // Checks that came later follow those of the time.
        (Value::Array(old), Value::Array(new))
            if old.len() == new.len() || (path.ends_with("/checks") && old.len() < new.len()) =>
        {
            old.iter().zip(new).try_for_each(|(old, new)| keeps(old, new, path))
        }
        _ if old == new => Ok(()),
        _ => Err(format!("{path} was {old} and is {new}")),
    }
}

/// Compares the project's record with the one in `folder`, and gives the number of its trials.
fn assert_same_record(project: &Project, folder: &str) -> usize {
    let stored = |name: &str| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    assert_eq!(keeps(&serde_json::from_str(&stored("run.json")).unwrap(), &project.run_json(), ""), Ok(()));
    let trials: Value =
        stored("trials.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(keeps(&trials, &project.trials().into(), ""), Ok(()));
    serde_json::from_value::<Vec<Trial>>(trials).unwrap().len()
}

fn project_with(folder: &str, names: &[&str]) -> Project {
    let project = Project::new();
    names.iter().for_each(|name| project.write(name, std::fs::read(format!("{folder}/{name}")).unwrap()));
    project
}

/// With the cases `cut.yaml` and `project.yaml`, and `agent.sh`, which is given the path of badday.
pub fn upstream_project() -> Project {
    let names = ["world.yaml", "cut.yaml", "project.yaml", "fixture/note", "server.sh", "agent.sh"];
    project_with(&format!("{SAMPLES}/upstream"), &names)
}

#[test]
fn cases_and_worlds_of_version_1_give_the_record_of_version_1() {
    let project = project_with(SAMPLES, &["cases/shop.yaml", "cases/refund.yaml", "cases/refund_twice.yaml"]);
    assert_eq!(project.badday("check cases").code, 0);
    project.badday("run cases --out out --reference naive");
    assert_eq!(assert_same_record(&project, SAMPLES), 2);
}

#[test]
fn so_do_an_upstream_and_a_project() {
    let folder = format!("{SAMPLES}/upstream");
    let project = upstream_project();
    project.command("run cut.yaml project.yaml --out out -- sh agent.sh").arg(BINARY).output().unwrap();
    assert_eq!(assert_same_record(&project, &folder), 2);
}

#[test]
fn a_record_of_version_1_can_be_shown_and_compared() {
    for (folder, totals) in
        [(SAMPLES.to_owned(), "2 cases: 1 passed, 1 failed"), (format!("{SAMPLES}/upstream"), "2 cases: ")]
    {
        let project = project_with(&folder, &["run.json", "trials.jsonl"]);
        let stored = project.read("run.json");
        project
            .badday("report .")
            .expect(project.run_json_in(".")["exit_code"].as_i64().unwrap() as i32, totals);
        project.badday("compare . .").expect(0, "No change beyond chance");
        assert_eq!(project.read("run.json"), stored);
    }
}

#[test]
fn a_run_of_a_project_file_of_version_1_is_regraded_with_no_change() {
    let (project, folder) = (upstream_project(), format!("{SAMPLES}/gate"));
    for name in ["badday.yaml", "prompt.md", "run.json", "trials.jsonl"] {
        project.write(name, std::fs::read(format!("{folder}/{name}")).unwrap());
    }
    project.badday("regrade . --config badday.yaml --out out").expect(1, "changed in 0 trials");
    let [stored, regraded] = [".", "out"].map(|folder| project.run_json_in(folder));
    for key in ["agent", "digests", "settings", "suites", "cases", "worlds"] {
        assert_eq!(keeps(&stored[key], &regraded[key], key), Ok(()));
    }
    assert_eq!(keeps(&project.trials_in(".").into(), &project.trials().into(), ""), Ok(()));
}

#[test]
fn an_exploration_of_version_1_is_shown_and_what_it_found_replays() {
    let case = "found/pay_timeout_after_accept";
    let names =
        ["run.json", "trials.jsonl", "world.yaml", &format!("{case}.yaml"), &format!("{case}.model.json")];
    let project = project_with(&format!("{SAMPLES}/explore"), &names);
    project.badday("report .").expect(1, "failed 1 of 1 rerun");
    project.badday("check found").expect(0, "played 1 proof: 0 errors");
    project.badday("run found --model openai:m --replay-model found").expect(1, "pay created 2 records");
}
