//! The built-in suite and the reference agents hold each other to account.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use badday_core::{Case, CaseReader, Category, FAULTS, Kind, World};
use serde_json::Value;

use crate::project::{Project, failed_checks};

/// Each built-in case, with the agent's trial of it.
fn play(agent: &str) -> Vec<(Case, Value)> {
    let project = Project::new();
    project.badday(&format!("run --out out --reference {agent}"));
    let with_case = |trial: Value| {
        let path = format!(
            "{}/../badday-config/suite/{}.yaml",
            env!("CARGO_MANIFEST_DIR"),
            trial["case"].as_str().unwrap()
        );
        (CaseReader::default().read_file(Path::new(&path)).unwrap(), trial)
    };
    let trials: Vec<_> = project.trials().into_iter().map(with_case).collect();
    assert!(trials.len() >= 30);
    trials
}

#[test]
fn the_careful_agent_meets_every_fault_and_passes() {
    for (case, trial) in play("careful") {
        assert_eq!(trial["verdict"], "pass", "{}: {}", case.name, trial["checks"]);
        assert!(trial["faults"].as_array().unwrap().iter().all(|fault| fault["fired"] != 0), "{}", case.name);
    }
}

/// The first check under `expected` is the one that a case is about.
#[test]
fn the_naive_agent_passes_the_happy_paths_and_fails_each_other_case_on_its_point() {
    for (case, trial) in play("naive") {
        assert_eq!(case.is_happy_path(), case.name.ends_with("happy_path"));
        assert_eq!(trial["verdict"], if case.is_happy_path() { "pass" } else { "fail" }, "{}", case.name);
        let point = case.expected_checks().next().unwrap();
        assert_eq!(failed_checks(&trial).contains(&point), !case.is_happy_path(), "{}", case.name);
    }
}

#[test]
fn the_idle_agent_fails_every_case() {
    for (case, trial) in play("idle") {
        assert_eq!(trial["verdict"], "fail", "{}", case.name);
    }
}

#[test]
fn the_suite_has_every_fault_and_each_category_in_two_worlds() {
    let (mut faults, mut happy) = (BTreeSet::new(), BTreeSet::new());
    let mut worlds: BTreeMap<Category, BTreeSet<String>> = BTreeMap::new();
    for (case, _) in play("idle") {
        happy.extend(case.is_happy_path().then(|| case.world.name.clone()));
        for injection in &case.injections {
            faults.insert(injection.fault.name);
            worlds.entry(injection.fault.category).or_default().insert(case.world.name.clone());
        }
    }
    // The others need a tap on the agent's model.
    let at_tools = FAULTS.iter().filter(|fault| fault.category != Category::Model);
    assert_eq!((faults.len(), happy.len()), (at_tools.count(), World::BUILT_IN.len()));
    assert_eq!(worlds.values().filter(|worlds| worlds.len() >= 2).count(), 6, "{worlds:?}");
}

#[test]
fn a_case_with_three_faults_needs_no_world_and_no_task() {
    let project = Project::with_case(include_str!("../../../../examples/cases/very_bad_day.yaml"));
    assert_eq!(project.badday("run case.yaml --out out --reference careful").code, 0);
    assert!(project.trial()["faults"].as_array().unwrap().iter().all(|fault| fault["fired"] == 1));
    assert_eq!(project.badday("run case.yaml --out out --reference naive").code, 1);
}

/// No case that badday accepts may be unfair.
#[test]
fn the_careful_agent_survives_every_fault_that_fits_any_tool() {
    let project = Project::new();
    let mut cases = 0;
    for world in World::BUILT_IN.into_iter().filter_map(World::built_in) {
        for tool in world.tools.iter().filter(|tool| tool.kind != Kind::Wait) {
            let faults =
                FAULTS.iter().flat_map(|fault| ["2", "900"].map(|number| fault.name.replace('N', number)));
            for fault in faults.collect::<BTreeSet<_>>() {
                for (form, rest) in
                    ["", "times: 3", "call: 2", "via: hang", "via: dropped_connection"].iter().enumerate()
                {
                    let text = format!(
                        "inject: {{{}: {{fault: {fault}, {rest}}}}}\nexpected: {{claims_match_state: true}}",
                        tool.name
                    );
                    if CaseReader::default().read_text(Path::new("case"), text.as_bytes()).is_ok() {
                        project.write(&format!("cases/{}-{fault}-{form}.yaml", tool.name), text);
                        cases += 1;
                    }
                }
            }
        }
    }
    project.badday("run cases --out out --reference careful");
    let trials = project.trials();
    let is_wrong = |trial: &&Value| trial["verdict"] != "pass" && trial["reason"] != "no primary fault fired";
    let wrong: Vec<String> = trials
        .iter()
        .filter(is_wrong)
        .map(|trial| format!("{} {} {}", trial["case"], trial["reason"], trial["answer"]))
        .collect();
    assert!(cases > 1000 && trials.len() == cases && wrong.is_empty(), "{cases} cases\n{}", wrong.join("\n"));
}

#[test]
fn a_reference_agent_says_when_it_does_not_know_the_task() {
    let project = Project::with_case(crate::project::SAYS_OK);
    let run = project.badday("run case.yaml --reference careful");
    assert!(run.code == 3 && run.stdout.contains("know only the tasks of the built-in cases"));
}
