//! What `run.json` says of the conditions, and what it must never hold.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::model_agents::serve;
use crate::project::{Finished, Project, SAYS_OK};

fn git(project: &Project, line: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(line.split(' '));
    String::from_utf8(command.current_dir(project.path("")).output().unwrap().stdout)
        .unwrap()
        .trim()
        .to_owned()
}

#[test]
fn what_was_not_observed_is_null() {
    let project = Project::with_case(SAYS_OK);
    project.run_script("", "echo ok");
    let run = project.run_json();
    for path in [
        "/project/commit",
        "/project/dirty",
        "/agent/version",
        "/agent/prompt",
        "/agent/url",
        "/summary/overall/tokens",
    ] {
        assert_eq!(run.pointer(path), Some(&Value::Null), "{path}");
    }
    assert_eq!(run["agent"]["command"], json!(["sh", "-c", "echo ok"]));
    assert!(
        ["cases", "worlds", "tools"].iter().all(|name| run["digests"][name].as_str().unwrap().len() == 64)
    );
}

#[test]
fn the_commit_is_recorded_and_a_record_does_not_make_the_tree_dirty() {
    let project = Project::with_case(SAYS_OK);
    ["init", "add .", "commit -m first"].iter().for_each(|line| drop(git(&project, line)));
    let checkout = || {
        project.run_script("", "echo ok");
        project.run_json()["project"].clone()
    };
    let clean = json!({"commit": git(&project, "rev-parse HEAD"), "dirty": false, "changes": null});
    assert_eq!([checkout(), checkout()], [clean.clone(), clean.clone()]);
    // Saved again, and not changed.
    project.write("case.yaml", SAYS_OK);
    assert_eq!(checkout(), clean);
    project.write("new.txt", "");
    assert!(checkout()["dirty"] == true && checkout()["changes"].is_null());
    project.write("case.yaml", format!("{SAYS_OK}\n"));
    assert!(checkout()["changes"].is_string());
    // The user's own file has the name of a report.
    project.write("prompts/summary.md", "One");
    ["add .", "commit -m second"].iter().for_each(|line| drop(git(&project, line)));
    let edited = ["One", "Two", "Three"].map(|text| {
        project.write("prompts/summary.md", text);
        checkout()["changes"].clone()
    });
    assert!(edited[0].is_null() && edited[1].is_string() && edited[1] != edited[2], "{edited:?}");
}

/// Runs three trials of a service whose `/version` is given the number of answers so far.
fn run_service(project: &Project, flags: &str, version: fn(usize) -> Value) -> Finished {
    let answers = Arc::new(AtomicUsize::new(0));
    let counter = answers.clone();
    let tell = async move |headers: HeaderMap| {
        let version = version(answers.load(Ordering::SeqCst));
        (headers.contains_key("authorization") && !version.is_null())
            .then_some(Json(version))
            .ok_or(StatusCode::NOT_FOUND)
    };
    let answer = async move || {
        counter.fetch_add(1, Ordering::SeqCst);
        Json(json!({"choices": [{"message": {"content": "ok"}}]}))
    };
    let (_runtime, url) =
        serve(Router::new().route("/version", get(tell)).route("/v1/chat/completions", post(answer)));
    let agent = format!(
        "--agent-url {url} --listen 127.0.0.1:0 --header 'Authorization: Bearer s3cr3t-of-the-service'"
    );
    project.badday(&format!("run case.yaml --trials 3 --out out {agent} {flags}"))
}

fn flags(project: &Project) -> Vec<String> {
    serde_json::from_value(project.run_json()["summary"]["flags"].clone()).unwrap()
}

#[test]
fn a_prompt_version_that_differs_from_the_file_is_flagged_in_every_report() {
    let project = Project::with_case(SAYS_OK);
    project.write("prompt.md", "---\nversion: 7\n---\nBe careful.");
    run_service(
        &project,
        "--prompt-file prompt.md",
        |answers| json!({"prompt_version": "7", "uptime": answers}),
    );
    assert_eq!(
        (&project.run_json()["agent"]["version"], flags(&project)),
        (&json!({"prompt_version": "7", "uptime": 0}), vec![])
    );
    let flag = "reports prompt version 6, which differs from prompt.md";
    run_service(&project, "--prompt-file prompt.md", |_| json!({"prompt_version": "6"})).expect(0, flag);
    assert!(
        ["run.json", "summary.md", "report.html", "junit.xml"]
            .iter()
            .all(|name| project.read(&format!("out/{name}")).contains(flag))
    );
    run_service(&project, "--prompt-file prompt.md", |_| Value::Null).expect(0, "3/3 passed");
    assert!(project.run_json()["agent"]["version"].is_null() && flags(&project).is_empty());
}

#[test]
fn a_change_in_mid_run_is_flagged_even_if_it_is_undone() {
    let project = Project::with_case(SAYS_OK);
    run_service(&project, "", |answers| json!({"prompt": {"version": if answers == 2 { "b" } else { "a" }}}));
    let flag = "The agent's reported prompt.version changed in mid-run, from a to b. 1 trial ended after the change.";
    assert_eq!(flags(&project), [flag]);
    project.write("prompt.md", "One");
    project
        .run_script("--prompt-file prompt.md", "echo Two > prompt.md; echo ok")
        .expect(0, "prompt digest changed in mid-run");
}

#[track_caller]
fn assert_no_trace(project: &Project, run: &Finished) {
    let files = ["run.json", "trials.jsonl", "summary.md", "junit.xml", "report.html"]
        .map(|name| project.read(&format!("out/{name}")));
    for text in files.into_iter().chain([run.stdout.clone(), run.stderr.clone()]) {
        assert!(!text.contains("s3cr3t"), "{text}");
    }
}

#[test]
fn a_command_is_recorded_with_its_ids_and_without_a_key_of_any_format() {
    use badday_redact::samples::{MARK, ORDINARY, keys};
    let project = Project::with_case(SAYS_OK);
    let mut command = project.script_command("", r#"echo "$@""#);
    command.arg("sh").args(ORDINARY).args(keys()).output().unwrap();
    let recorded: Vec<String> =
        serde_json::from_value(project.run_json()["agent"]["command"].take()).unwrap();
    let (ids, hidden) = recorded[recorded.len() - keys().count() - ORDINARY.len()..].split_at(ORDINARY.len());
    assert_eq!(ids, ORDINARY);
    assert!(hidden.iter().all(|word| word.starts_with("[redacted]")), "{hidden:?}");
    for file in ["run.json", "trials.jsonl"] {
        assert!(!project.read(&format!("out/{file}")).contains(MARK), "{file}");
    }
}

#[test]
fn no_secret_enters_a_record() {
    let project = Project::with_case(SAYS_OK);
    let mut command = project
        .script_command("", r#"X_TOKEN=s3cr3t-a; echo "$X_TOKEN $@ $OPENAI_API_KEY" | tee /dev/stderr"#);
    command
        .args(["sh", "--api-key", "s3cr3t-b", "postgres://me:s3cr3t-c@db/x"])
        .env("OPENAI_API_KEY", "s3cr3t-d");
    assert_no_trace(&project, &command.output().unwrap().into());
    assert_eq!(
        project.trial()["answer"],
        "[redacted] --api-key [redacted-2] postgres://me:[redacted-3]@db/x [redacted-4]"
    );

    let leaky = |_| json!({"build": "1", "api_key": "s3cr3t-e", "db": "postgres://me:s3cr3t-f@db/x", "caller": "s3cr3t-of-the-service"});
    assert_no_trace(&project, &run_service(&project, "", leaky));
    assert_eq!(project.run_json()["agent"]["version"]["build"], "1");

    let (_runtime, url) = serve(
        Router::new().fallback(async |uri: axum::http::Uri| (StatusCode::UNAUTHORIZED, uri.to_string())),
    );
    assert_no_trace(
        &project,
        &project
            .badday(&format!("run case.yaml --out out --model openai:m --base-url '{url}/v1?key=s3cr3t-g'")),
    );
}

#[test]
fn nor_does_a_secret_that_evidence_quotes_in_part_or_in_lower_case() {
    let project =
        Project::with_case("{world: billing, expected: {grounded: true, claims_match_state: true}}");
    let mut command =
        project.script_command("", "echo The refund was issued once I had signed in with $MY_KEY");
    let run = command.env("MY_KEY", "S3cr3t-s3cr3t.".repeat(15)).output().unwrap().into();
    assert_no_trace(&project, &run);
    assert!(run.stdout.contains("fail grounded") && run.stdout.contains("fail claims_match_state"));
}
