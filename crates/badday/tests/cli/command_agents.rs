//! What a command is given, and how its trials add up.

use serde_json::{Value, json};

use crate::project::{Project, SAYS_OK};

#[test]
fn placeholders_are_filled_once_and_no_shell_reads_the_task() {
    let task = "Say $(touch hit) 'a b' {mcp_url}";
    let project =
        Project::with_case(&format!("world: billing\ntask: {}\nexpected: {{max_calls: 0}}", json!(task)));
    project.badday(r#"run case.yaml --out out -- sh -c 'printf "%s\n" "$1" "$BADDAY_TASK" "$2"; cat "$3"' sh <{task}> {mcp_url} {mcp_config}"#);
    let answer = project.trial()["answer"].take();
    let lines: Vec<&str> = answer.as_str().unwrap().lines().collect();
    assert_eq!(lines[..2], [&format!("<{task}>"), task]);
    assert_eq!(serde_json::from_str::<Value>(lines[3]).unwrap()["mcpServers"]["tools"]["url"], lines[2]);
    assert!(!project.path("hit").exists());
}

#[test]
fn each_turn_gets_the_earlier_messages() {
    let project = Project::with_case("{world: billing, turns: [One, Two], expected: {max_calls: 0}}");
    project.run_script("", r#"cp "$BADDAY_HISTORY" "$BADDAY_TASK.json"; echo "re: $BADDAY_TASK""#);
    let earlier = json!([{"role": "user", "content": "One"}, {"role": "assistant", "content": "re: One"}]);
    assert_eq!([project.read("One.json"), project.read("Two.json")], ["[]".to_owned(), earlier.to_string()]);
    assert_eq!(project.trial()["answer"], "re: Two");
}

#[test]
fn the_agent_starts_in_the_folder_that_cwd_names() {
    let project = Project::with_case(SAYS_OK);
    project.write("agent/marker", "");
    for (flags, listing) in [("--cwd agent", "marker"), ("--cwd scratch", ""), ("", "agent\ncase.yaml\nout")]
    {
        project.run_script(flags, "ls");
        assert_eq!(project.trial()["answer"], listing);
    }
}

#[test]
fn a_proxy_setting_spares_the_boundary() {
    let project = Project::with_case(SAYS_OK);
    let settings = [("HTTP_PROXY", "http://proxy.invalid"), ("NO_PROXY", "intranet")];
    project.script_command("", "echo $no_proxy").envs(settings).output().unwrap();
    assert_eq!(project.trial()["answer"], "intranet,127.0.0.1");
}

#[test]
fn the_pass_rate_and_the_verdicts_give_the_exit_code() {
    for (flags, second_trial, code) in [
        ("", "echo ok", 0),
        ("", "echo no", 1),
        ("", "exit 7", 3),
        ("--min-pass-rate 0.5", "echo no", 0),
        ("--min-pass-rate 0.6", "exit 7", 3),
    ] {
        let project = Project::with_case(SAYS_OK);
        let run = project.run_script(
            &format!("--trials 2 {flags}"),
            &format!("if mkdir first; then echo ok; else {second_trial}; fi"),
        );
        assert_eq!(
            (run.code, &project.run_json()["exit_code"]),
            (code, &json!(code)),
            "{flags} {second_trial}"
        );
    }
}

#[test]
fn jobs_run_at_once_each_at_its_own_url() {
    let project = Project::with_case(SAYS_OK);
    let waits_for_all = r#"echo $BADDAY_MCP_URL >> urls; until [ $(sort -u urls | wc -l) -eq 3 ]; do sleep 0.02; done; echo ok"#;
    assert_eq!(project.run_script("--trials 3 --jobs 3 --timeout 30", waits_for_all).code, 0);
}

#[test]
fn an_earlier_record_is_kept() {
    let project = Project::with_case(SAYS_OK);
    for answer in ["first", "second", "third"] {
        project.run_script("", &format!("echo {answer}"));
    }
    assert!(
        project.read("out/previous/1/trials.jsonl").contains("first") && project.trial()["answer"] == "third"
    );
    for _ in 0..2 {
        project.badday("run billing_happy_path --reference idle");
    }
    let runs = project.path(".badday/runs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(runs.filter(|run| run.join("run.json").exists()).count(), 2);
}

#[test]
fn a_command_check_gets_the_trial_and_is_undecided_if_it_breaks() {
    for (script, verdict) in [
        ("grep -q re_2001", "pass"),
        ("grep -q re_2002", "fail"),
        ("kill -9 $$", "inconclusive"),
        ("sleep 60", "inconclusive"),
    ] {
        let project = Project::new();
        project.write("cases/judge.sh", script);
        project.write("cases/a.yaml", "world: billing\nexpected: {command: [sh, judge.sh]}");
        let timeout = if script == "sleep 60" { 1 } else { 60 };
        project.badday(&format!("run cases --out out --reference careful --timeout {timeout}"));
        assert_eq!(project.trial()["verdict"], verdict, "{script}");
    }
}

#[test]
fn a_condition_that_takes_too_long_is_an_error_that_keeps_the_trial() {
    let costly = "answer.split('').all(a, answer.split('').all(b, answer.split('').all(c, true)))";
    let project = Project::with_case(&format!("world: billing\ngoal: {costly}"));
    assert_eq!(project.run_script("--timeout 2", "seq 2000").code, 3);
    let trial = project.trial();
    assert!(
        trial["reason"].as_str().unwrap().contains("the checks ran out of time") && trial["answer"] != ""
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_under_nohup_outlasts_a_hangup() {
    let project = Project::with_case(SAYS_OK);
    let mut nohup = std::process::Command::new("nohup");
    nohup.args([
        crate::project::BINARY,
        "run",
        "case.yaml",
        "--",
        "sh",
        "-c",
        "kill -HUP $PPID; sleep 0.2; echo ok",
    ]);
    assert!(nohup.current_dir(project.path("")).output().unwrap().status.success());
}
