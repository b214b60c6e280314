//! The project file, its gates, and `--stop-early`.

use serde_json::json;

use crate::project::{Project, SAYS_OK};

/// The cases `a` and `b` are in the suite `s`.
fn with_gate(trials: usize, gate: &str) -> Project {
    let project = Project::new();
    ["cases/a.yaml", "cases/b.yaml"].iter().for_each(|name| project.write(name, SAYS_OK));
    project
        .write("badday.yaml", format!("suites: {{s: {{cases: cases, trials: {trials}, gate: {{{gate}}}}}}}"));
    project
}

#[test]
fn each_condition_decides_the_exit_code_and_junit_agrees() {
    for (trials, gate, pattern, code) in [
        (4, "", "p", 0),
        (4, "", "pppf", 1),
        (4, "min_pass_rate: 0.75", "pppf", 0),
        (4, "min_pass_rate: 0.75", "ppppppff", 1),
        (4, "min_pass_rate: 0.75", "ppcc", 3),
        (10, "min_lower_bound: 0.55", "pppppppppf", 0),
        (10, "min_lower_bound: 0.56", "pppppppppf", 1),
        (4, "min_suite_pass_rate: 0.75", "ppppppff", 0),
        (4, "min_suite_pass_rate: 0.75", "pppppfff", 1),
        (2, "max_p95_seconds: 1000", "f", 1),
        (2, "max_p95_seconds: 1000", "p", 0),
        (2, "max_p95_seconds: 0.0001", "p", 1),
    ] {
        let project = with_gate(trials, gate);
        assert_eq!(project.run_pattern("--out out", pattern).code, code, "{gate} {pattern}");
        let junit = project.read("out/junit.xml");
        assert_eq!([junit.contains("<failure"), junit.contains("<error")], [code == 1, code == 3], "{junit}");
    }
}

#[test]
fn the_drop_is_from_the_happy_path_of_the_same_world() {
    let project = Project::new();
    let cases = "[billing_happy_path, billing_timeout_after_accept, billing_refund_missing_from_list]";
    for (most, code) in [(1.0, 0), (0.4, 1)] {
        let gate = format!("{{min_pass_rate: 0, max_drop: {most}}}");
        project.write("badday.yaml", format!("suites: {{s: {{cases: {cases}, gate: {gate}}}}}"));
        project.badday("run --out out --reference naive").expect(code, "it is 100 points");
    }
    project.write(
        "badday.yaml",
        "suites: {s: {cases: [docs_happy_path, billing_rate_limited], gate: {max_drop: 0}}}",
    );
    project.badday("run --reference naive").expect(2, "no drop to measure");
}

#[test]
fn a_flag_outranks_a_suite_and_a_suite_the_defaults() {
    let project = Project::with_case(SAYS_OK);
    let suites = "suites: {own: {cases: case.yaml, trials: 3}, plain: {cases: ['*_happy_path']}}";
    project.write("badday.yaml", format!("agent: {{reference: careful}}\ndefaults: {{trials: 2}}\n{suites}"));
    let planned = |words: &str| {
        project.badday(&format!("run --out out {words}"));
        let run = project.run_json();
        run["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case["planned"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(planned(""), [3, 2, 2, 2, 2]);
    assert_eq!(planned("--suite own --trials 1"), [1]);
    assert_eq!(planned("billing_happy_path"), [2]);
    assert_eq!(planned(". --reference idle"), [2]);
    assert_eq!(project.run_json()["agent"]["name"], "idle");
}

#[test]
fn a_case_in_two_suites_runs_once_and_meets_each_gate_or_not() {
    let project = Project::with_case(SAYS_OK);
    project.write(
        "badday.yaml",
        "suites: {strict: {cases: '*.yaml'}, lax: {cases: ., trials: 4, gate: {min_pass_rate: 0.5}}}",
    );
    project.run_pattern("--out out", "pf").expect(1, "2/4 passed");
    let suites = &project.run_json()["suites"];
    assert_eq!([&suites[0]["verdict"], &suites[1]["verdict"]], ["fail", "pass"]);
}

#[test]
fn paths_and_the_command_start_in_the_folder_of_the_project_file() {
    let project = Project::new();
    project.write("sub/cases/a.yaml", SAYS_OK);
    project.write("sub/agent.sh", "echo \"$1\" | cut -c 5-6");
    project.write(
        "sub/gate.yaml",
        "agent: {command: [sh, agent.sh, {task}]}\nsuites: {s: {cases: cases/*.yaml}}",
    );
    project.badday("run --config sub/gate.yaml").expect(0, "1 case: 1 passed");
    project.badday("check --config sub/gate.yaml").expect(0, "Checked 1 case ");
}

#[test]
fn a_mistake_in_the_project_file_is_shown_before_any_trial() {
    for (text, message) in [
        ("suits: {}", "did you mean `suites`?"),
        ("trials: 3", "goes under `defaults`"),
        ("defaults: {min_pass_rate: 90%}", "such as 0.9"),
        ("format: 2", "upgrade badday"),
        ("agent: python3 agent.py", "`agent` is a map"),
        ("agent: {command: python3 agent.py}", "a list of words"),
        ("agent: {command: [a], model: b}", "an agent has one of"),
        ("agent: {url: 'http://localhost:1'}", "`listen` is missing"),
        ("suites: {s: {cases: docs_*, gate: {max_drop: }}}", "has no value"),
        ("suites: [a]", "a map from name to suite"),
        ("suites: {s: }", "has no `cases`"),
        ("suites: {s: {cases: [biling_happy_path]}}", "did you mean `billing_happy_path`?"),
        ("suites: {s: {cases: docs_*, min_pass_rate: 1}}", "goes under `gate`"),
        ("suites: {s: {cases: docs_*, gate: {min_pas_rate: 1}}}", "did you mean `min_pass_rate`?"),
        ("suites: {s: {cases: docs_*, gate: {min_lower_bound: 0.9}}}", "it takes 36 trials"),
        ("suites: {s: {cases: docs_*, gate: {min_lower_bound: 1}}}", "no number of trials"),
    ] {
        let project = Project::new();
        project.write("badday.yaml", text);
        let run = project.badday("run --out out --reference naive");
        run.expect(2, message);
        assert!(run.stderr.contains("badday.yaml:1") && !project.path("out").exists(), "{text}");
    }
    with_gate(1, "").badday("run --suite z --reference naive").expect(2, "choose from `s`");
    with_gate(1, "").badday("run s --reference naive").expect(2, "write --suite s");
}

#[test]
fn stopping_early_saves_trials_and_never_changes_the_verdict() {
    let project = Project::with_case(SAYS_OK);
    for bits in 0..32u32 {
        let pattern: String = (0..5).map(|bit| if bits >> bit & 1 == 1 { 'p' } else { 'f' }).collect();
        let run =
            project.run_pattern("case.yaml --out out --trials 5 --min-pass-rate 0.6 --stop-early", &pattern);
        let third_of = |letter| pattern.match_indices(letter).nth(2).map(|(at, _)| at + 1);
        let wanted = (i32::from(bits.count_ones() < 3), third_of('p').or(third_of('f')).unwrap());
        assert_eq!((run.code, project.trials().len()), wanted, "{pattern}");
    }
}

#[test]
fn a_gate_on_the_whole_suite_lets_only_a_lost_case_stop_early() {
    let project = with_gate(4, "min_pass_rate: 0.5, min_suite_pass_rate: 0.9");
    project.run_pattern("--out out --stop-early", "ppppfff").expect(1, "1 case stopped early");
    let run = project.run_json();
    assert_eq!([&run["cases"][0]["trials"]["pass"], &run["cases"][1]["trials"]["fail"]], [4, 3]);
    assert_eq!(
        (&run["summary"]["overall"]["pass_rate"]["value"], &run["suites"][0]["rulings"][1]["verdict"]),
        (&json!(0.5), &json!(null))
    );
}

#[test]
fn no_gate_is_met_without_a_trial() {
    let project = Project::with_case(SAYS_OK);
    project
        .run_pattern("case.yaml --out out --trials 5 --min-pass-rate 0 --stop-early", "p")
        .expect(0, "(1 trial");
}

#[test]
fn a_trial_that_hangs_counts_against_the_time_limit_of_a_gate() {
    let project = with_gate(1, "min_suite_pass_rate: 0, max_p95_seconds: 0.4");
    project.badday("run --timeout 0.5 -- sleep 60").expect(1, "must be at most 0.4 s: it is ");
}

#[test]
fn a_default_rate_holds_beside_any_gate_and_the_flag_replaces_a_lower_bound() {
    let project = with_gate(4, "min_suite_pass_rate: 0.5");
    project.write("badday.yaml", project.read("badday.yaml") + "\ndefaults: {min_pass_rate: 0.5}");
    project.run_pattern("", "ppppffff").expect(1, "a pass rate of 50%: 1 of 2 cases did");
    with_gate(40, "min_lower_bound: 0.9")
        .run_pattern("--trials 1 --min-pass-rate 1", "p")
        .expect(0, "2 passed");
}

#[test]
fn an_agent_that_never_passes_has_not_kept_its_drop_small() {
    let project = Project::new();
    project.write("badday.yaml", "suites: {s: {cases: billing_*, gate: {min_pass_rate: 0, max_drop: 0.1}}}");
    project.badday("run --reference idle").expect(1, "the trials do not give it");
}

#[test]
fn a_stored_run_is_judged_by_a_changed_gate_only_when_asked() {
    let project = with_gate(4, "");
    project.run_pattern("--out a", "pppf");
    project.write("badday.yaml", with_gate(4, "min_pass_rate: 0.75").read("badday.yaml"));
    project.badday("regrade a").expect(1, "2 failed");
    project.badday("regrade a --config badday.yaml").expect(0, "2 passed");
    project.write("badday.yaml", with_gate(40, "min_lower_bound: 0.9").read("badday.yaml"));
    project.badday("regrade a --config badday.yaml").expect(2, "cannot be reached with 4 trials");
}
