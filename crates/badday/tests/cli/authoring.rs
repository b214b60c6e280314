//! `init`, `check` and `list`.

use badday_core::{CHECKS, FAULTS};
use serde_json::{Value, json};

use crate::project::Project;

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cases");

#[test]
fn the_first_cases_are_sound_and_tell_the_reference_agents_apart() {
    let project = Project::new();
    assert_eq!(project.badday("init").code, 0);
    assert_eq!(
        project.badday("check cases").stdout,
        "Checked 2 cases and played 2 proofs: 0 errors, 0 warnings.\n"
    );
    assert_eq!(
        ["careful", "naive"].map(|agent| project.badday(&format!("run cases --reference {agent}")).code),
        [0, 1]
    );
}

#[test]
fn init_keeps_what_the_user_wrote() {
    let project = Project::new();
    project.write("cases/refund.yaml", "mine");
    project.write("cases/case.schema.json", "mine");
    assert_eq!(project.badday("init").code, 0);
    assert_eq!([project.read("cases/refund.yaml"), project.read("cases/case.schema.json")], ["mine", "mine"]);
}

#[test]
fn the_editor_schema_takes_every_shipped_case_and_catches_slips() {
    let project = Project::new();
    project.badday("init");
    let schema = serde_json::from_str(&project.read("cases/case.schema.json")).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let folders = [
        concat!(env!("CARGO_MANIFEST_DIR"), "/../badday-config/suite").into(),
        EXAMPLES.into(),
        project.path("cases"),
    ];
    for path in
        folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path())
    {
        if path.to_str().is_some_and(|name| name.ends_with(".yaml") && !name.ends_with(".world.yaml")) {
            let case: Value = serde_saphyr::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
            assert!(validator.is_valid(&case), "{}", path.display());
        }
    }
    for slip in [
        json!({"wrld": "docs"}),
        json!({"inject": {"a": "timeout"}}),
        json!({"expected": {"max_calls": "few"}}),
    ] {
        assert!(!validator.is_valid(&slip), "{slip}");
    }
}

#[test]
fn the_suite_and_the_examples_check_clean() {
    let project = Project::new();
    assert!(project.badday("check").stdout.ends_with("0 errors, 0 warnings.\n"));
    assert_eq!(project.command("check").arg(EXAMPLES).output().unwrap().status.code(), Some(0));
}

#[test]
fn check_flags_what_makes_a_case_empty_or_unfair() {
    for (case, code, finding) in [
        (
            "{world: billing, task: Wait., expected: {max_calls: 3}}",
            1,
            "an idle agent, which does nothing, passes",
        ),
        (
            "{world: billing, proof: {passes: [{answer: Done.}]}}",
            1,
            "`proof.passes` should give pass, and gives fail",
        ),
        (
            "{world: docs, proof: {fails: [{tool: publish_document, args: {id: doc_1}}]}}",
            1,
            "should give fail, and gives pass",
        ),
        (
            "{task: Look., inject: {get_charge: slow_by_1_ms}, expected: {max_calls: 3}}",
            0,
            "gives up at the fault",
        ),
        (
            "inject: {get_charge: slow_by_1_ms, create_refund: delivered_twice}",
            0,
            "more than one primary fault",
        ),
        ("inject: {create_refund: delivered_twice}", 0, "no happy path"),
        ("inject: {create_refund: {ch_1010: delivered_twice}}", 0, "no record matches `ch_1010`"),
        (
            "{task: Refund it., inject: {get_charge: slow_by_1_ms}, expected: {max_calls: 3}}",
            0,
            "nothing checks that this task gets done",
        ),
        ("world: biling", 2, "did you mean `billing`?"),
    ] {
        let run = Project::with_case(case).badday("check case.yaml");
        assert!(run.code == code && run.stderr.contains(finding), "{case}: {} {}", run.code, run.stderr);
    }
}

#[test]
fn list_shows_everything_and_prints_a_case_that_can_be_saved() {
    let project = Project::new();
    let listed = project.badday("list").stdout;
    let names = FAULTS.iter().map(|fault| fault.name).chain(CHECKS.iter().map(|check| check.key));
    for name in names.chain(["write_file(path, content, if_version?)", "docs_publish_denied"]) {
        assert!(listed.contains(name), "{name}");
    }
    project.write("mine.yaml", project.badday("list cases docs_publish_denied").stdout);
    assert_eq!(project.badday("run mine.yaml --reference careful").code, 0);
}
