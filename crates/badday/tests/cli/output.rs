//! What the terminal shows.

use crate::project::{Project, SAYS_OK};

#[test]
fn a_failure_shows_the_calls_the_diff_the_line_and_how_to_run_it_again() {
    let cases = "billing_happy_path repo_file_edited_meanwhile tickets_stale_search billing_503_after_accept";
    let run = Project::new().badday(&format!("run {cases} --out out --reference naive --trials 2"));
    insta::with_settings!({filters => vec![(r"in [0-9.]+ s", "in _ s")]}, { insta::assert_snapshot!(run.stdout) });
}

#[test]
fn the_command_to_run_it_again_does_so() {
    let project = Project::new();
    project.write("my cases/it's.yaml", SAYS_OK);
    let first = project.badday(r#"run "my cases" --timeout 20 -- sh -c 'echo "not ok"'"#).stdout;
    let again = first.lines().find_map(|line| line.trim().strip_prefix("run again  badday ")).unwrap();
    assert_eq!(project.badday(again).stdout.split("1 case:").next(), first.split("1 case:").next());
}

#[test]
fn a_trial_with_no_call_says_what_may_be_wrong() {
    let run = Project::with_case("world: repo").run_script("", "echo Fixed.");
    assert!(run.stdout.contains("No call arrived. The agent may have used its own tools"));
}

#[test]
fn an_agents_control_characters_stay_text() {
    let project = Project::with_case(SAYS_OK);
    let mut command =
        project.script_command("", r"printf '\033[2J\033]0;x\007\rpass\n::error::x' | tee /dev/stderr");
    let stdout = String::from_utf8(command.env("CLICOLOR_FORCE", "1").output().unwrap().stdout).unwrap();
    assert!(stdout.contains(r"\u{1b}[2J\u{1b}]0;x\u{7}\rpass") && !stdout.contains(['\r', '\u{7}']));
    assert!(stdout.lines().all(|line| !line.trim_start().starts_with("::")));
}

#[test]
fn the_demo_needs_nothing_and_leaves_nothing() {
    let project = Project::new();
    let run = project.badday("demo");
    assert!(run.code == 0 && run.stdout.contains("and the naive agent 4."), "{}", run.stdout);
    assert_eq!(project.path("").read_dir().unwrap().count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_could_not_be_written_is_no_success() {
    let (project, full) = (Project::new(), std::fs::File::create("/dev/full").unwrap());
    assert_eq!(project.command("list").stdout(full).output().unwrap().status.code(), Some(3));
}
