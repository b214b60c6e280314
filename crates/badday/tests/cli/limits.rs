//! Input past a limit is refused with that limit, under a cap on memory and on processor time.

use std::process::Command;

use serde_json::json;

use crate::project::{BINARY, Finished, Project, SAYS_OK};

/// The cap on memory counts what is only reserved, which the allocator does 1 GiB at a time.
const CAPS: &str = "ulimit -d 3000000; ulimit -t 60";

fn under(caps: &str, project: &Project, line: &str) -> Finished {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"{caps}; exec "$0" {line}"#), BINARY]).current_dir(project.path(""));
    shell.output().unwrap().into()
}

fn refuses(line: &str, text: String, limit: &str) {
    under(CAPS, &Project::with_case(&text), line).expect(2, limit);
}

fn goal(text: String) -> String {
    json!({"world": "billing", "goal": text}).to_string()
}

#[test]
fn a_file_that_is_too_large() {
    for line in ["check /dev/zero", "promote /dev/zero --to new.yaml", "init --from /dev/zero"] {
        refuses(line, String::new(), "64 MiB");
    }
    refuses("check case.yaml", "world: /dev/zero".into(), "/dev/zero");
    refuses("check case.yaml", format!("task: [{}]", "a,".repeat(3_000_000)), "3 million keys and values");
}

#[test]
fn a_file_that_is_nested_too_deeply() {
    for opening in ["[", "- ", "{a: "] {
        refuses("check case.yaml", opening.repeat(100_000), "up to 64 deep");
    }
    refuses("promote case.yaml --to new.yaml", "[".repeat(100_000), "up to 127 deep");
    refuses("init --from case.yaml", "[".repeat(100_000), "nesting depth");
}

#[test]
fn aliases_that_stand_for_too_much() {
    let aliases = |level: usize, count: usize| vec![format!("*a{level}"); count].join(", ");
    let lists = (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", aliases(level - 1, 8)));
    refuses("check case.yaml", format!("a0: &a0 [x, x]\n{}", lists.collect::<String>()), "1 million keys");
    let wide = format!("a: &a0 [{}]\nb: [{}]", "x,".repeat(1000), aliases(0, 2000));
    refuses("check case.yaml", wide, "1 million keys");
    let long = format!("a: &a0 {}\nb: [{}]", "x".repeat(100_000), aliases(0, 100_000));
    refuses("check case.yaml", long, "64 MiB of text");
}

#[test]
fn an_expression_that_is_too_long_too_deep_or_too_costly() {
    let line = "run case.yaml --reference idle";
    refuses(line, goal("false || ".repeat(600) + "true"), "4096 bytes");
    refuses(line, goal("true && ".repeat(200_000) + "true"), "1048576 bytes");
    refuses(line, goal(format!("{}true{}", "(".repeat(200), ")".repeat(200))), "nested too deeply");
    refuses(line, goal(format!("1{} == 0", "+1".repeat(2000))), "nested too deeply");
    let doubling = format!("['{}']{} == []", "a".repeat(100), ".map(x, x + x + x + x)".repeat(20));
    refuses(line, goal(doubling), "10 million steps");
    let deepest = Project::with_case(&goal(format!("{}false{}", "(true && ".repeat(28), ")".repeat(28))));
    assert_eq!(under(CAPS, &deepest, line).code, 1);
}

#[test]
fn a_trace_with_too_many_calls() {
    let call = json!({"id": "c", "type": "function", "function": {"name": "send", "arguments": "{}"}});
    let asked = json!({"role": "assistant", "tool_calls": vec![call; 5001]});
    let trace = json!([{"role": "user", "content": "Send."}, asked]);
    refuses("promote case.yaml --to new.yaml", trace.to_string(), "over the limit of 5000");
}

#[test]
fn an_agent_that_prints_without_end() {
    under(CAPS, &Project::with_case(SAYS_OK), "run case.yaml -- yes").expect(3, "256 MiB");
}

#[test]
fn a_message_without_end() {
    let line = "serve case.yaml --stdio < /dev/zero";
    under(CAPS, &Project::with_case(SAYS_OK), line).expect(3, "16 MiB");
}

#[test]
fn a_world_of_100_000_records_is_within_the_limits() {
    let records = (1..100_000).map(|id| format!("        n{id}: {{<<: *first, text: Note {id}}}\n"));
    let project = Project::with_case(&format!(
        "task: Do nothing.\ngoal: after.notes.size() == 100000 && after.notes.n99999.team == 'blue'\nworld:
  tools: {{find: {{get: notes, args: {{id: string}}}}}}
  collections:\n    notes:\n      records:\n        n0: &first {{team: blue}}\n{}",
        records.collect::<String>()
    ));
    under(CAPS, &project, "run case.yaml --reference idle").expect(0, "1 passed");
}

#[test]
fn many_jobs_need_no_change_to_the_shells_limit_on_open_files() {
    let line = "run case.yaml --trials 30 --jobs 30 -- sh -c 'sleep 1; echo ok'";
    under("ulimit -S -n 40", &Project::with_case(SAYS_OK), line).expect(0, "30/30");
}
