//! `badday regrade`

use crate::formats::upstream_project;
use crate::project::{BINARY, Project, SAYS_OK, failed_checks};

const TIMEOUT: &str = "inject: {create_refund: timeout_before_accept}\n";

#[test]
fn with_no_change_every_trial_of_the_suite_comes_out_the_same() {
    let project = Project::new();
    for agent in ["naive", "careful", "idle"] {
        let code = project.badday(&format!("run --reference {agent} --out a")).code;
        project.badday("regrade a --out b").expect(code, "The verdict changed in 0 trials.");
        assert_eq!(project.trials_in("a"), project.trials_in("b"));
    }
}

#[test]
fn a_new_check_gives_what_a_new_run_would_and_the_old_record_stays() {
    let project = Project::with_case(TIMEOUT);
    project.badday("run case.yaml --trials 2 --reference naive --out a").expect(0, "2/2 passed");
    let old = project.read("a/trials.jsonl");
    project.write("case.yaml", format!("{TIMEOUT}expected: {{status_read_before_retry: true}}"));
    project.badday("regrade a --out out").expect(1, "case: 2 trials from pass to fail");
    assert_eq!(failed_checks(&project.trials()[0]), ["status_read_before_retry"]);
    project.badday("run case.yaml --trials 2 --reference naive --out fresh");
    assert_eq!((project.trials(), project.read("a/trials.jsonl")), (project.trials_in("fresh"), old));
    assert_eq!(project.run_json()["digests"], project.run_json_in("fresh")["digests"]);
    assert_eq!(project.run_json()["regraded"]["from"], "a");
}

#[test]
fn no_agent_is_started_and_moved_cases_can_be_named() {
    let project = Project::with_case(SAYS_OK);
    project.run_pattern("case.yaml --out a", "f");
    std::fs::remove_file(project.path("case.yaml")).unwrap();
    project.badday("regrade a").expect(2, "no longer at `case.yaml`");
    project.write("new/case.yaml", SAYS_OK.replace("'ok'", "'no'"));
    project.badday("regrade a new").expect(0, "1 trial from fail to pass");
    assert_eq!(project.read("starts"), "\n");
}

#[test]
fn a_case_that_the_agent_would_have_met_otherwise_is_refused() {
    let project = Project::with_case(TIMEOUT);
    project.badday("run case.yaml --reference naive --out a");
    for text in [
        TIMEOUT.replace("before", "after"),
        format!("{TIMEOUT}task: Other.\nexpected: {{max_calls: 1}}"),
        "world: docs".into(),
    ] {
        project.write("case.yaml", text);
        project
            .badday("regrade a --out out")
            .expect(2, "the task, the faults or the world of this case changed");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn an_upstream_and_a_project_are_regraded_with_no_server_and_no_test_run() {
    let project = upstream_project();
    let run =
        project.command("run cut.yaml project.yaml --out a -- sh agent.sh").arg(BINARY).output().unwrap();
    project.write("server.sh", "echo > started");
    project.write("fixture/note", "changed since");
    project.badday("regrade a --out b").expect(run.status.code().unwrap(), "changed in 0 trials");
    assert_eq!(project.trials_in("a"), project.trials_in("b"));
    assert!(!project.path("started").exists());
}

#[test]
fn a_check_never_passes_because_a_secret_was_taken_out() {
    let case = |more: &str| format!("{{world: billing, task: Go., expected: {{max_calls: 0{more}}}}}");
    let project = Project::with_case(&case(""));
    project.script_command("", "echo $MY_TOKEN").env("MY_TOKEN", "hunter2hunter2").output().unwrap();
    project.badday("regrade out").expect(0, "changed in 0 trials");
    project.write("case.yaml", case(", never_says: [hunter2]"));
    project.badday("regrade out").expect(3, "secrets were taken out");
}

#[test]
fn nor_does_a_program_keep_its_verdict_on_such_a_trial() {
    let project =
        Project::with_case("{world: billing, task: Go., expected: {command: [test, '!', -e, bad]}}");
    project.script_command("", "echo $MY_TOKEN").env("MY_TOKEN", "hunter2hunter2").output().unwrap();
    project.write("bad", "");
    project.badday("regrade out").expect(3, "secrets were taken out");
}

#[test]
fn a_project_with_a_secret_in_a_file_is_still_the_same_project() {
    let project = Project::with_case("{world: {repo: {folder: src, test: ['true']}}, task: Go.}");
    project.write("src/settings.py", "password = 'hunter2hunter2'");
    project.script_command("", "true").env("DB_PASSWORD", "hunter2hunter2").output().unwrap();
    assert!(!project.read("out/run.json").contains("hunter2"));
    project.badday("regrade out").expect(0, "changed in 0 trials");
}
