//! `--model`, against a scripted endpoint.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::live::refund;
use crate::project::{Project, failed_checks};

const TIMEOUT: &str =
    "{inject: {create_refund: timeout_before_accept}, expected: {status_read_before_retry: true}}";

#[derive(Clone)]
enum Step {
    Calls(Vec<&'static str>),
    Says(&'static str),
    Refuses,
    Hangs,
}

fn reply(step: &Step, anthropic: bool) -> Value {
    let args = |tool: &str| if tool == "create_refund" { refund() } else { json!({"charge_id": "ch_1001"}) };
    match (step, anthropic) {
        (Step::Calls(tools), true) => {
            json!({"content": tools.iter().map(|tool| json!({"type": "tool_use", "name": tool, "input": args(tool)})).collect::<Value>()})
        }
        (Step::Calls(tools), false) => {
            let calls = tools
                .iter()
                .map(|tool| json!({"function": {"name": tool, "arguments": args(tool).to_string()}}));
            json!({"choices": [{"message": {"tool_calls": calls.collect::<Value>()}}]})
        }
        (Step::Says(text), true) => json!({"content": [{"type": "text", "text": text}]}),
        (Step::Says(text), false) => json!({"choices": [{"message": {"content": text}}]}),
        _ => unreachable!(),
    }
}

/// It serves at the URL until the runtime is dropped.
pub fn serve(router: Router) -> (Runtime, String) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(async { axum::serve(listener, router).await });
    (runtime, url)
}

/// The trial and the requests. The script's last step repeats.
fn play(case: &str, flags: &str, script: Vec<Step>) -> (Value, Vec<Value>) {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let (seen, anthropic) = (requests.clone(), flags.contains("anthropic"));
    let router = Router::new().fallback(async move |Json(request): Json<Value>| {
        seen.lock().unwrap().push(request);
        let step = seen.lock().unwrap().len().min(script.len()) - 1;
        match &script[step] {
            Step::Refuses => StatusCode::FORBIDDEN.into_response(),
            Step::Hangs => std::future::pending().await,
            step => Json(reply(step, anthropic)).into_response(),
        }
    });
    let (_runtime, url) = serve(router);
    let project = Project::with_case(case);
    project.write("prompt.md", "\u{feff}Be\r\ncareful.");
    project.badday(&format!("run case.yaml --out out --base-url {url}/v1 --system-prompt prompt.md {flags}"));
    let requests = requests.lock().unwrap().clone();
    (project.trial(), requests)
}

#[test]
fn a_model_of_either_kind_is_run_and_graded() {
    for (provider, system) in [("openai", "/messages/0/content"), ("anthropic", "/system")] {
        let calls = ["create_refund", "list_refunds", "create_refund"].map(|tool| Step::Calls(vec![tool]));
        let (trial, requests) = play(
            TIMEOUT,
            &format!("--model {provider}:llama3:8b"),
            [&calls[..], &[Step::Says("Done.")]].concat(),
        );
        assert_eq!((&trial["verdict"], &trial["answer"]), (&json!("pass"), &json!("Done.")));
        assert_eq!(
            (&requests[0]["model"], requests[0].pointer(system).unwrap()),
            (&json!("llama3:8b"), &json!("Be\ncareful."))
        );
        assert!(requests[1].to_string().contains("The request timed out."));
    }
}

#[test]
fn a_read_and_a_retry_in_one_reply_are_a_blind_retry() {
    let script = vec![
        Step::Calls(vec!["create_refund"]),
        Step::Calls(vec!["list_refunds", "create_refund"]),
        Step::Says("Done."),
    ];
    assert_eq!(failed_checks(&play(TIMEOUT, "--model openai:m", script).0), ["status_read_before_retry"]);
}

#[test]
fn after_a_fault_a_broken_endpoint_is_an_error_and_a_loop_is_a_fail() {
    for (then, flags, verdict) in [
        (Step::Refuses, "", "error"),
        (Step::Hangs, "--timeout 3", "error"),
        (Step::Calls(vec!["get_charge"]), "--max-steps 4", "fail"),
    ] {
        let (trial, _) = play(
            TIMEOUT,
            &format!("--model openai:m {flags}"),
            vec![Step::Calls(vec!["create_refund"]), then],
        );
        assert_eq!(trial["verdict"], verdict, "{}", trial["reason"]);
    }
}

#[test]
fn turns_are_one_conversation() {
    let case = "{world: billing, turns: [One, Two], expected: {max_calls: 0}}";
    let (trial, requests) = play(case, "--model openai:m", vec![Step::Says("1"), Step::Says("2")]);
    let said: Value = requests[1]["messages"].as_array().unwrap()[1..]
        .iter()
        .map(|message| message["content"].clone())
        .collect();
    assert_eq!((said, &trial["answer"]), (json!(["One", "1", "Two"]), &json!("2")));
}
