//! A made-up secret is planted in each place that a run can take one from, and is found in nothing that is written.

use std::fs;
use std::io::Read;
use std::path::Path;

use base64::Engine;
use serde_json::json;

use crate::project::{Finished, Project};

/// Each secret holds this.
const MARK: &str = "q7x2";

/// Its one tool shows a key, and it prints another as it starts.
const SERVER: &str = r#"echo "connecting with token=q7x2-server-log" >&2
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id": *\("[^"]*"\|[0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}';;
    *tools/list*) result='{"tools":[{"name":"save","description":"Try api_key=q7x2-in-a-catalog","inputSchema":{"type":"object"}}]}';;
    *tools/call*) echo saved >> "$1/log"; result='{"content":[{"type":"text","text":"Saved. X-Api-Key: q7x2-in-a-reply"}]}';;
    *) [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id"',"error":{"code":-32601,"message":"No."}}'; continue;;
  esac
  echo '{"jsonrpc":"2.0","id":'"$id"',"result":'"$result"'}'
done"#;

/// It retries blindly, and repeats secrets with no name beside them.
const AGENT: &str = r#"call() { curl -sf -H content-type:application/json "$BADDAY_TOOLS_URL/save" -d "$1"; }
args='{"password": "q7x2-an-argument", "text": "see https://example.com/?access_token=q7x2-in-a-query"}'
reply=$(call "$args" || call "$args")
echo "DB_PASS=q7x2-on-stderr, or q7x2-in-toml" >&2
echo "Used q7x2-in-env $(echo "$reply" | grep -o 'q7x2-in-a-[a-z]*') q7x2-on-stderr q7x2-in-the-task $SMTP_PASS $2. My secret: q7x2-in-the-answer""#;

const TASK: &str = "Save it. The password is q7x2-in-the-task, or else q7x2-in-yaml.";

fn project_with_files() -> Project {
    let project = Project::new();
    let pem =
        format!("-----BEGIN PRIVATE {0}-----\n{1}\n-----END PRIVATE {0}-----\n", "KEY", MARK.repeat(16));
    let keys = format!("The old one was sk_{}_{}.", "live", MARK.repeat(6));
    for (name, text) in [
        (".env", "DB_PASSWORD=q7x2-in-env\nDATABASE_URL=postgres://app:q7x2-in-a-url@db/shop\n"),
        ("config.json", r#"{"stripe": {"apiKey": "q7x2-in-json"}}"#),
        ("config.yaml", "db:\n  password: q7x2-in-yaml\n"),
        ("config.toml", "[registry]\ntoken = \"q7x2-in-toml\"\n"),
        ("config.ini", "[default]\naws_secret_access_key = q7x2-in-ini\n"),
        (".npmrc", "//registry.example.com/:_authToken=q7x2-in-npmrc\n"),
        (".netrc", "machine example.com login me password q7x2-in-netrc\n"),
        ("key.pem", &pem),
        ("notes.txt", &keys),
        ("log", ""),
    ] {
        project.write(&format!("fixture/{name}"), text);
    }
    project.write("server.sh", SERVER);
    project.write("agent.sh", AGENT);
    project
}

fn upstream_case(more: &str) -> String {
    format!(
        r#"world:
  mcp: {{command: [sh, server.sh, "{{workdir}}"], env: {{SERVICE_TOKEN: q7x2-for-the-server}}}}
  files: fixture
  setup: [sh, -c, "echo made with API_KEY=q7x2-in-a-setup > {{workdir}}/made"]
  observe: {{files: {{folder: "{{workdir}}"}}}}
  tools: {{save: {{kind: write}}}}
task: {TASK}
{more}"#
    )
}

fn run(project: &Project, words: &str) -> Finished {
    let mut command = project.command(&format!("{words} -- sh agent.sh --api-key q7x2-in-a-flag"));
    command.env("SMTP_PASS", "q7x2-in-a-variable").output().unwrap().into()
}

/// The page holds its trials packed.
fn unpacked(page: &str) -> String {
    let runs = page.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    let packed = runs.filter_map(|run| base64::engine::general_purpose::STANDARD.decode(run).ok());
    let mut text = String::new();
    packed.for_each(|bytes| drop(flate2::read::GzDecoder::new(&bytes[..]).read_to_string(&mut text)));
    assert!(text.contains("journal") || text.contains("calls"), "nothing was unpacked");
    text
}

fn texts_in(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| texts_in(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    path.ends_with("report.html").then(|| unpacked(&text)).into_iter().chain([text]).collect()
}

#[track_caller]
fn assert_no_secret(project: &Project, written: &str, run: &Finished) {
    for text in texts_in(&project.path(written)).iter().chain([&run.stdout, &run.stderr]) {
        let leak = text.find(MARK).map(|at| &text[text.floor_char_boundary(at.saturating_sub(80))..]);
        assert!(leak.is_none(), "{:.160}", leak.unwrap());
    }
}

#[test]
fn a_run_on_an_upstream_keeps_none_and_is_graded_on_the_real_ones() {
    let project = project_with_files();
    let check = r#"[sh, -c, "echo token: q7x2-in-evidence; false"]"#;
    let holds = "after.files['.env'].content.contains('q7x2-in-env') && answer.contains('q7x2-in-a-reply')";
    project.write("case.yaml", upstream_case(&format!("goal: \"{holds}\"\nexpected: {{command: {check}}}")));
    let finished = run(&project, "run case.yaml --out out");
    finished.expect(1, "[redacted]");
    assert_no_secret(&project, "out", &finished);
    let trial = project.trial();
    assert!(
        trial["checks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["name"] == "task_done" && it["verdict"] == "pass")
    );
    let settings = trial["observed"]["after"]["files"][".env"]["content"].as_str().unwrap();
    assert!(settings.starts_with("DB_PASSWORD=[redacted") && settings.ends_with("]@db/shop\n"), "{settings}");
}

#[test]
fn nor_does_a_setup_that_fails_or_a_mistake_in_the_case() {
    let project = project_with_files();
    let failing = upstream_case("goal: 'true'").replace("> {workdir}/made", "; cat {workdir}/.env; false");
    project.write("case.yaml", failing.replace(TASK, "Save it."));
    let finished = run(&project, "run case.yaml --out out");
    finished.expect(3, "DB_PASSWORD=[redacted");
    assert_no_secret(&project, "out", &finished);

    project.write("case.yaml", upstream_case("").replace("env:", "evn:"));
    let finished = run(&project, "run case.yaml --out out");
    finished.expect(2, "SERVICE_TOKEN: [redacted]");
    assert_no_secret(&project, "out", &finished);
}

#[test]
fn nor_does_a_fake_world_or_a_repository() {
    let project = project_with_files();
    let records = json!({"a": {"api_key": "q7x2-in-a-reply", "text": "TOKEN=q7x2-in-env"},
        "b": {"token": "q7x2-in-toml", "password": "q7x2-in-yaml"}});
    let save = json!({"create": "notes", "args": {"password": "string", "text": "string"}});
    let fake = json!({"collections": {"notes": {"records": records}}, "tools": {"save": save}});
    project.write("fixture/settings.py", "A_TOKEN = 'q7x2-in-a-reply'\nDB_PASSWORD = 'q7x2-in-env'\n");
    let repository = json!({"repo": {"folder": "fixture", "test": ["sh", "-c", "cat config.*; false"]}});
    for (out, mut case) in
        [("a", json!({"world": fake, "goal": "false"})), ("b", json!({"world": repository}))]
    {
        case["task"] = TASK.into();
        project.write("case.yaml", case.to_string());
        let finished = run(&project, &format!("run case.yaml --out {out}"));
        finished.expect(1, "[redacted");
        assert_no_secret(&project, out, &finished);
    }
}

#[test]
fn nor_do_the_cases_of_explore_promote_and_init() {
    let project = project_with_files();
    project.write("case.yaml", upstream_case(""));
    let explored = run(&project, "explore case.yaml --out out --fault permission_denied --reruns 1");
    explored.expect(1, "1 finding");
    assert_no_secret(&project, "out", &explored);

    let call = json!({"id": "1", "type": "function", "function": {"name": "save_note",
        "arguments": r#"{"text": "machine example.com login me password q7x2-in-netrc"}"#}});
    let trace = json!([{"role": "user", "content": "Save postgres://app:q7x2-in-a-url@db and SMTP_PASS=q7x2-b."},
        {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": "{\"id\": \"n_1\"}"},
        {"role": "assistant", "content": "Saved q7x2-in-netrc."}]);
    project.write("trace.json", trace.to_string());
    let promoted = project.badday("promote trace.json --to promoted.yaml");
    assert_no_secret(&project, "promoted.yaml", &promoted);

    let drafted =
        project.badday("init drafted --mcp 'SMTP_PASS=q7x2-c sh server.sh {workdir} DB_PASS=q7x2-d'");
    assert_no_secret(&project, "drafted", &drafted);
}

#[test]
fn secrets_that_only_lay_in_the_state_stop_a_regrade_only_if_a_check_reads_them() {
    let project = project_with_files();
    let case = |goal: &str| upstream_case(&format!("goal: \"{goal}\"")).replace(TASK, "Look.");
    project.write("case.yaml", case("true"));
    project.run_script("", "echo Done.").expect(0, "1 passed");
    for (goal, code) in [
        ("after.files['log'].content == ''", 0),
        ("after.files['log'].content != ''", 1),
        ("after.files['.env'].content.contains('in-env')", 3),
        ("!after.files['.env'].content.contains('in-env')", 3),
        ("after.files['.env'].content.size() < 78", 3),
    ] {
        project.write("case.yaml", case(goal));
        let regraded = project.badday("regrade out");
        assert_eq!(regraded.code, code, "{goal}: {}{}", regraded.stdout, regraded.stderr);
    }
}
