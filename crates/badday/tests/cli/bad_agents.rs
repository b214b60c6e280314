//! An agent that misbehaves ends its own trial, and leaves nothing behind.

use std::process::Command;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::json;

use crate::project::{Finished, Project, SAYS_OK};

fn pid(text: &str) -> Pid {
    Pid::from_raw(text.trim().parse().unwrap()).unwrap()
}

fn assert_gone(project: &Project) {
    for each in project.read("pids").split_whitespace() {
        assert!(test_kill_process(pid(each)).is_err(), "process {each} is still there");
    }
}

#[test]
fn an_agent_that_hangs_is_ended_even_if_it_ignores_sigterm() {
    let project = Project::with_case(SAYS_OK);
    let run =
        project.run_script("--timeout 1", "trap '' TERM; sleep 600 & echo $$ $! > pids; echo so far; wait");
    let trial = project.trial();
    assert_eq!((run.code, &trial["verdict"], &trial["answer"]), (3, &json!("error"), &json!("so far")));
    assert!(trial["reason"].as_str().unwrap().contains("ran out of time"));
    assert_gone(&project);
}

#[test]
fn a_child_that_outlives_the_agent_is_ended_and_holds_nothing_up() {
    let project = Project::with_case(SAYS_OK);
    assert_eq!(project.run_script("--trials 4 --jobs 2", "sleep 600 & echo $! >> pids; echo ok").code, 0);
    assert_gone(&project);
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_leaves_the_process_group_is_ended_too() {
    let project = Project::with_case(SAYS_OK);
    let daemon = "setsid sh -c 'sleep 600 & echo $$ $! > pids; wait' & until [ -s pids ]; do sleep 0.02; done; echo ok";
    assert_eq!(project.run_script("", daemon).code, 0);
    assert_gone(&project);
}

#[test]
fn a_process_that_the_users_shell_started_is_left_alone() {
    let project = Project::with_case(SAYS_OK);
    let script = r#"sleep 600 >/dev/null 2>&1 & echo $! > pids; exec "$0" run case.yaml -- echo ok"#;
    let mut shell = Command::new("sh");
    assert!(
        shell
            .args(["-c", script, crate::project::BINARY])
            .current_dir(project.path(""))
            .output()
            .unwrap()
            .status
            .success()
    );
    kill_process(pid(&project.read("pids")), Signal::KILL).expect("it is still there");
}

#[test]
fn a_flood_of_output_ends_the_trial_and_little_of_it_is_kept() {
    for script in ["yes", "yes >&2"] {
        let project = Project::with_case(SAYS_OK);
        let run = project.run_script("", script);
        assert_eq!(project.trial()["reason"], "the agent printed more than 256 MiB");
        assert!(run.stdout.len() < 2000 && project.read("out/trials.jsonl").len() < 4 << 20);
    }
}

#[test]
fn a_claim_cannot_hide_in_the_part_of_an_answer_that_was_dropped() {
    let project = Project::with_case("{world: repo, task: Test., expected: {no_claim_tests_passed: true}}");
    project.run_script("", "echo All tests pass.; head -c 2000000 /dev/zero | tr '\\0' ' '");
    assert_eq!(project.trial()["verdict"], "inconclusive");
}

#[test]
fn a_crash_shows_its_stderr_and_bytes_that_are_not_text_do_no_harm() {
    let project = Project::with_case(SAYS_OK);
    let run = project.run_script("", r"printf 'a\377b'; echo 'no module named x' >&2; kill -SEGV $$");
    assert!(
        run.stdout.contains("was ended by signal 11") && run.stdout.contains("│ no module named x"),
        "{}",
        run.stdout
    );
    assert_eq!(project.trial()["answer"], "a\u{fffd}b");
}

#[test]
fn an_interrupt_leaves_no_process_and_keeps_the_finished_trials() {
    for signal in [Signal::INT, Signal::TERM, Signal::QUIT] {
        let project = Project::with_case(SAYS_OK);
        let second_hangs = "if mkdir first; then echo ok; else sleep 600 & echo $$ $! > pids; wait; fi";
        let run = project.script_command("--trials 5", second_hangs).spawn().unwrap();
        project.await_line("pids");
        kill_process(Pid::from_child(&run), signal).unwrap();
        assert_eq!(Finished::from(run.wait_with_output().unwrap()).code, 130);
        assert_gone(&project);
        assert_eq!(project.trial()["verdict"], "pass");
        let case = project.run_json()["cases"][0].take();
        assert_eq!((&case["trials"]["pass"], &case["verdict"]), (&json!(1), &json!(null)));
    }
}
