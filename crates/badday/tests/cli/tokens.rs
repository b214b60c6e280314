//! Tokens, their cap, and the note on calls that never vary.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::model_agents::serve;
use crate::project::{Project, SAYS_OK};

const NOTE: &str =
    "same calls in every trial of billing_happy_path (create_refund). That step could be plain code.";

/// A model that refunds with a fresh key, then answers. Each reply costs 100 tokens. `amount` is given the
/// number of the request.
fn model(amount: fn(usize) -> usize) -> (Runtime, String, Arc<AtomicUsize>) {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let (runtime, url) = serve(Router::new().fallback(async move |Json(request): Json<Value>| {
        let number = counter.fetch_add(1, Ordering::SeqCst);
        let args = json!({"charge_id": "ch_1001", "amount_cents": amount(number), "idempotency_key": format!("k{number}")});
        let message = match request["messages"][1].is_null() {
            true => json!({"tool_calls": [{"function": {"name": "create_refund", "arguments": args.to_string()}}]}),
            false => json!({"content": "The refund was issued."}),
        };
        Json(json!({"choices": [{"message": message}], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}))
    }));
    (
        runtime,
        format!("run billing_happy_path --trials 4 --out out --model openai:m --base-url {url}"),
        requests,
    )
}

#[test]
fn a_model_gets_no_request_past_the_cap_and_a_resumed_run_counts_on() {
    let ((_runtime, line, requests), project) = (model(|_| 2500), Project::new());
    project.badday(&format!("{line} --max-tokens 450")).expect(3, "It spent 500 tokens, and its cap is 450.");
    assert_eq!((requests.load(Ordering::SeqCst), project.trials().len()), (5, 2));
    assert_eq!(project.trials()[0]["tokens"], json!({"input": 180, "output": 20}));
    project.badday(&format!("{line} --max-tokens 500 --resume")).expect(3, "The run lacks 2 trials.");
    assert_eq!(requests.load(Ordering::SeqCst), 5);
    project.badday(&format!("{line} --max-tokens 900 --resume")).expect(0, "4/4 passed");
    assert_eq!(
        project.run_json()["summary"]["overall"]["tokens"],
        json!({"input": 720, "output": 80, "trials": 4})
    );
}

#[test]
fn a_command_tells_its_tokens_in_a_file_and_a_cap_without_them_stops_the_run() {
    let project = Project::with_case(SAYS_OK);
    let spends = r#"for _ in 1 2; do echo '{"input_tokens": 7, "output_tokens": 3}' >> "$BADDAY_USAGE"; done; echo ok"#;
    project.run_script("--trials 9 --max-tokens 50", spends).expect(3, "It spent 60 tokens");
    project.run_script("--trials 9 --max-tokens 50", "echo ok").expect(3, "--max-tokens cannot be kept");
    assert!(project.trial()["tokens"].is_null());
    project.run_script("", &format!("{spends}; echo broken >> \"$BADDAY_USAGE\"")).expect(0, "1 passed");
    assert!(project.trial()["tokens"].is_null());
}

#[test]
fn the_same_calls_in_every_trial_get_a_note_only_from_a_model() {
    let ((_steady, steady, _), (_varying, varying, _)) = (model(|_| 2500), model(|number| 2500 + number / 6));
    let project = Project::new();
    project.badday(&steady).expect(0, NOTE);
    for report in ["summary.md", "report.html", "junit.xml"] {
        assert!(project.read(&format!("out/{report}")).contains(NOTE), "{report}");
    }
    for line in [
        varying,
        steady.replace("--trials 4", "--trials 1"),
        "run billing_happy_path --trials 4 --reference naive".into(),
    ] {
        assert!(!project.badday(&line).stdout.contains("plain code"), "{line}");
    }
}
