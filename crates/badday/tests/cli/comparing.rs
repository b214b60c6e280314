//! `badday compare`

use serde_json::Value;

use crate::project::{Finished, Project, SAYS_OK};

fn compare(trials: usize, before: &str, after: &str) -> (Project, Finished) {
    let project = Project::with_case(SAYS_OK);
    project.run_pattern(&format!("case.yaml --out a --trials {trials}"), before);
    project.run_pattern(&format!("case.yaml --out b --trials {trials}"), after);
    let finished = project.badday("compare a b");
    (project, finished)
}

#[test]
fn a_fall_beyond_chance_is_a_regression_and_names_what_differs() {
    let (project, finished) = compare(10, "p", "pff");
    insta::with_settings!({filters => vec![(r"(?m) +(p50 +p95|[0-9.]+ m?s +[0-9.]+ m?s)$", "")]}, { insta::assert_snapshot!(finished.stdout) });
    assert_eq!(finished.code, 1);
    project.badday("compare b a").expect(0, "Improvement");
    project.badday("compare a/run.json b --format markdown").expect(1, "| `case` | 10/10 | 4/10 |");
    let json: Value = serde_json::from_str(&project.badday("compare a b --format json").stdout).unwrap();
    assert_eq!([&json["verdict"], &json["conditions"][0]["after"]], ["regression", "sh agent.sh pff"]);
}

#[test]
fn a_small_fall_is_no_regression_and_says_what_could_have_been_missed() {
    compare(10, "p", "ppppf").1.expect(0, "too few trials to tell reliably if one case fell by less than");
}

#[test]
fn with_too_few_trials_a_fall_is_undecided_and_no_fall_still_says_so() {
    compare(3, "p", "f").1.expect(3, "There were too few trials to tell\n");
    compare(3, "p", "p").1.expect(0, "too few trials to tell even a fall from all to none");
}

#[test]
fn a_small_fall_in_many_cases_is_a_regression_though_none_shows_it_alone() {
    let project = Project::new();
    (0..8).for_each(|number| project.write(&format!("cases/{number}.yaml"), SAYS_OK));
    project.run_pattern("cases --out a --trials 2", "p");
    project.run_pattern("cases --out b --trials 2", "pf");
    let finished = project.badday("compare a b");
    finished.expect(1, "Passes over all cases fell");
    assert!(!finished.stdout.contains("worse"));
}

#[test]
fn an_agents_crash_is_a_regression_and_an_outage_is_none() {
    let (project, crashed) = compare(6, "p", "c");
    assert_eq!(crashed.code, 1);
    // This agent does not know the task, which is no fault of its own.
    project.badday("run case.yaml --out c --trials 6 --reference careful");
    project.badday("compare a c").expect(3, "6 trials ended in an outage");
}

#[test]
fn an_edited_case_is_marked_and_a_reformatted_one_is_not() {
    let (project, _) = compare(5, "p", "p");
    project.write("case.yaml", "# A comment.\r\nexpected:\r\n  assert: [answer == 'ok']\r\ntask: 'Say ok.'\r\nworld: billing\r\ndescription: New.");
    project.run_pattern("case.yaml --out b --trials 5", "p");
    project.badday("compare a b").expect(0, "Nothing that was recorded.");
    project.write("case.yaml", SAYS_OK.replace("'ok'", "'OK'"));
    project.run_pattern("case.yaml --out b --trials 5", "p");
    project.badday("compare a b").expect(1, "worse; the case was edited");
}

#[test]
fn runs_that_cannot_be_compared_are_refused() {
    let (project, _) = compare(1, "p", "p");
    project.badday("run docs_happy_path --out runs/other --reference naive");
    project.badday("compare a runs/other").expect(2, "no case in common");
    project.badday("compare a runs").expect(2, "there is one in `runs/other`");
    project.write("b/run.json", project.read("b/run.json").replace("\"format\": 1", "\"format\": 2"));
    project.badday("compare a b").expect(2, "upgrade badday");
    project.write("b/run.json", project.read("a/run.json").replace("\"world\": 0", "\"world\": 7"));
    project.badday("compare a b").expect(2, "not a run's record");
}

#[test]
fn outages_that_may_hide_a_regression_leave_it_undecided() {
    let (project, _) = compare(16, "p", "pccc");
    project.write("b/trials.jsonl", project.read("b/trials.jsonl").replace("agent_broke", "outage"));
    project.badday("compare a b").expect(3, "It is a regression if the outages were the agent's doing.");
}

#[test]
fn a_run_that_stopped_early_is_set_against_as_many_trials() {
    let (project, _) = compare(10, "p", "p");
    project.run_pattern("case.yaml --out b --trials 10 --stop-early", "f");
    let finished = project.badday("compare a b");
    finished.expect(3, "Run both without --stop-early.");
    assert!(finished.stdout.contains("1/1    0/1"));
}
