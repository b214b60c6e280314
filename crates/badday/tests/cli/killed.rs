//! When `badday` is killed, what it started is ended.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::project::{Project, SAYS_OK};

/// Notes its id under the name that it is given, and stays. With `alone` it first leaves the session.
const STAY: &str = r#"use POSIX; my ($name, $how) = @ARGV;
setsid() if $how eq "alone"; $SIG{TERM} = "IGNORE";
open(my $file, ">", $name); print $file "$$\n"; close $file; sleep 600;"#;

/// A process that nobody has waited for yet is not running.
fn is_running(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|letter| *letter != b'Z')
}

/// Kills the whole group of `badday`, as `timeout -s KILL` does, once each named process is there.
fn assert_ended_by_a_kill(project: &Project, mut command: Command, names: &[&str]) {
    project.write("stay.pl", STAY);
    let mut run: Child = command.process_group(0).spawn().unwrap();
    let ids: Vec<String> = names.iter().map(|name| project.await_line(name)).collect();
    assert!(ids.iter().all(|id| is_running(id)));
    kill_process_group(Pid::from_child(&run), Signal::KILL).unwrap();
    run.wait().unwrap();
    let killed = Instant::now();
    for (name, id) in names.iter().zip(&ids) {
        while is_running(id) {
            assert!(killed.elapsed() < Duration::from_secs(60), "`{name}` is still running");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

#[test]
fn an_agent_and_its_descendants_are_ended_wherever_they_went() {
    let project = Project::with_case(SAYS_OK);
    let agent = "echo $$ > agent
        sh -c 'perl stay.pl grandchild & wait' &
        (env -i perl stay.pl only-in-the-group &)
        (perl stay.pl only-marked alone &)
        env -i perl stay.pl only-a-child alone &
        wait";
    let names = ["agent", "grandchild", "only-in-the-group", "only-marked", "only-a-child"];
    assert_ended_by_a_kill(&project, project.script_command("", agent), &names);
}

#[test]
fn a_server_and_what_setup_left_running_are_ended() {
    let project = Project::with_case(
        "world:
  setup: [sh, -c, 'perl stay.pl left >/dev/null 2>&1 & perl stay.pl daemon alone >/dev/null 2>&1 &']
  mcp: {command: [perl, stay.pl, server]}
task: Say ok.
expected: {assert: [answer == 'ok']}",
    );
    assert_ended_by_a_kill(&project, project.script_command("", "echo ok"), &["left", "daemon", "server"]);
}

#[test]
fn an_agent_may_clean_up_and_another_run_is_left_alone() {
    let (project, other) = (Project::with_case(SAYS_OK), Project::with_case(SAYS_OK));
    let waits = "echo $$ > agent; while [ -e agent -a ! -e go ]; do sleep 0.02; done; echo ok";
    let mut other_run = other.script_command("", waits).spawn().unwrap();
    other.await_line("agent");
    let agent = "trap 'echo done > cleaned; exit' TERM; echo $$ > agent; sleep 600 & wait";
    assert_ended_by_a_kill(&project, project.script_command("", agent), &["agent"]);
    assert_eq!(project.await_line("cleaned"), "done");
    other.write("go", "");
    assert!(other_run.wait().unwrap().success());
}
