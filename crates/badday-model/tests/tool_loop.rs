//! The tool loop against a scripted endpoint.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use badday_model::{
    Conversation, EndpointErrorKind, Error, Model, Provider, ToolCall, ToolOutput, ToolSpec, Toolbox,
};
use serde_json::{Value, json};

const KEY: &str = "sk-very-secret";

#[derive(Default)]
struct Recorder(Vec<ToolCall>);

impl Toolbox for Recorder {
    async fn run(&mut self, calls: Vec<ToolCall>) -> Vec<ToolOutput> {
        self.0.extend(calls.clone());
        calls.iter().map(|call| ToolOutput { text: format!("ran {}", call.name), is_error: false }).collect()
    }
}

struct Outcome {
    answer: Result<String, Error>,
    ran: Vec<ToolCall>,
    requests: Vec<(Uri, HeaderMap, Value)>,
}

impl Outcome {
    fn last_messages(&self) -> &Value {
        &self.requests.last().unwrap().2["messages"]
    }
}

async fn play(provider: Provider, script: Vec<Response>) -> Outcome {
    let script = Arc::new(Mutex::new(VecDeque::from(script)));
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let router =
        Router::new().fallback(async move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
            seen.lock().unwrap().push((uri, headers, body));
            script.lock().unwrap().pop_front().unwrap()
        });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    let model = Model::new(provider, "m", Some(&base), Some(KEY.into()), Duration::from_secs(5)).unwrap();
    let tools =
        vec![ToolSpec { name: "pay".into(), description: "Pay.".into(), schema: json!({"type": "object"}) }];
    let mut recorder = Recorder::default();
    let answer = Conversation::new(&model, Some("Be brief."), tools, 3).say("Pay.", &mut recorder).await;
    let requests = requests.lock().unwrap().clone();
    Outcome { answer: answer.map(|it| it.text), ran: recorder.0, requests }
}

fn completion(message: Value, finish_reason: &str) -> Response {
    Json(json!({"choices": [{"message": message, "finish_reason": finish_reason}]})).into_response()
}

fn says(text: &str) -> Response {
    completion(json!({"content": text}), "stop")
}

fn calls_pay(arguments: Value, finish_reason: &str) -> Response {
    let call = json!({"id": "a", "function": {"name": "pay", "arguments": arguments}});
    completion(json!({"content": null, "tool_calls": [call]}), finish_reason)
}

fn refuses(status: u16, retry_after: &'static str) -> Response {
    (StatusCode::from_u16(status).unwrap(), [("retry-after", retry_after)], format!("no, {KEY}"))
        .into_response()
}

fn message(content: Value, stop_reason: &str) -> Response {
    Json(json!({"content": content, "stop_reason": stop_reason})).into_response()
}

#[tokio::test]
async fn arguments_are_taken_as_text_as_an_object_or_empty() {
    for (given, args) in
        [(json!("{\"n\": 1}"), json!({"n": 1})), (json!({"n": 1}), json!({"n": 1})), (json!(""), json!({}))]
    {
        let outcome = play(Provider::OpenAi, vec![calls_pay(given, "tool_calls"), says("Paid.")]).await;
        assert_eq!(Value::Object(outcome.ran[0].args.clone()), args);
        let messages = outcome.last_messages();
        assert_eq!(messages[0], json!({"role": "system", "content": "Be brief."}));
        assert!(messages[2]["tool_calls"][0]["function"]["arguments"].is_string());
        assert_eq!(messages[3], json!({"role": "tool", "tool_call_id": "a", "content": "ran pay"}));
        assert_eq!(outcome.requests[0].1["authorization"], format!("Bearer {KEY}"));
        assert_eq!(outcome.answer.unwrap(), "Paid.");
    }
}

#[tokio::test]
async fn broken_or_cut_arguments_are_reported_and_never_run() {
    for (given, finish_reason) in [("{\"n\": 25", "tool_calls"), ("[1]", "tool_calls"), ("", "length")] {
        let outcome = play(Provider::OpenAi, vec![calls_pay(given.into(), finish_reason), says("")]).await;
        assert_eq!(outcome.ran, []);
        assert!(outcome.last_messages()[3]["content"].as_str().unwrap().contains("The tool was not called."));
    }
}

#[tokio::test]
async fn provider_fields_go_back_and_missing_ids_are_made_up() {
    let call =
        json!({"function": {"name": "pay", "arguments": "{ }"}, "extra_content": {"thought_signature": "s"}});
    let reply = completion(json!({"reasoning_content": "hm", "tool_calls": [call, call]}), "stop");
    let outcome = play(Provider::OpenAi, vec![reply, says("")]).await;
    let messages = outcome.last_messages();
    let sent_back = &messages[2]["tool_calls"];
    assert_eq!(messages[2]["reasoning_content"], "hm");
    assert_eq!(
        (&sent_back[0]["extra_content"], &sent_back[0]["function"]),
        (&call["extra_content"], &call["function"])
    );
    assert_ne!(sent_back[0]["id"], sent_back[1]["id"]);
    assert_eq!(
        [&messages[3]["tool_call_id"], &messages[4]["tool_call_id"]],
        [&sent_back[0]["id"], &sent_back[1]["id"]]
    );
}

#[tokio::test]
async fn a_streamed_reply_is_assembled() {
    let event = |function| {
        format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [{"function": function}]}}]}))
    };
    let body = event(json!({"name": "pay", "arguments": "{\"n\""}))
        + &event(json!({"arguments": ":1}"}))
        + "data: [DONE]\n\n";
    let stream = ([("content-type", "text/event-stream")], body).into_response();
    assert_eq!(play(Provider::OpenAi, vec![stream, says("")]).await.ran[0].args["n"], 1);
}

#[tokio::test]
async fn a_failure_after_a_tool_result_repeats_the_request_and_not_the_tool() {
    let script =
        vec![calls_pay("{}".into(), "tool_calls"), refuses(500, "0"), refuses(429, "0"), says("Paid.")];
    let outcome = play(Provider::OpenAi, script).await;
    assert_eq!((outcome.ran.len(), outcome.requests.len()), (1, 4));
    assert_eq!(outcome.requests[1].2, outcome.requests[3].2);
    assert_eq!(outcome.answer.unwrap(), "Paid.");
}

#[tokio::test]
async fn a_delay_past_the_budget_or_a_refusal_is_an_error_without_the_key() {
    for (reply, cause) in [(refuses(429, "3600"), "budget"), (refuses(401, "0"), "401")] {
        let outcome = play(Provider::OpenAi, vec![reply]).await;
        let error = outcome.answer.unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains(KEY), "{error}");
        assert_eq!(outcome.requests.len(), 1);
    }
}

#[tokio::test]
async fn a_refusal_keeps_its_status_and_body_apart() {
    let Err(Error::Endpoint(error)) = play(Provider::OpenAi, vec![refuses(429, "3600")]).await.answer else {
        panic!("the endpoint's refusal was not reported");
    };
    assert!(matches!(error.kind, EndpointErrorKind::Status { status: StatusCode::TOO_MANY_REQUESTS, .. }));
    assert_eq!(error.body.as_deref(), Some("no, [key]"));
    let summary = "a wait of 3600s more would pass the budget for retries; \
        HTTP 429 Too Many Requests from /v1/chat/completions";
    assert_eq!(error.summary(), summary);
    assert_eq!(error.to_string(), format!("{summary}: no, [key]"));
}

#[tokio::test]
async fn a_stream_with_a_bad_chunk_is_asked_for_again() {
    for data in ["{", r#"{"error": {"message": "overloaded"}}"#] {
        let stream = ([("content-type", "text/event-stream")], format!("data: {data}\n\n")).into_response();
        assert_eq!(play(Provider::OpenAi, vec![stream, says("Paid.")]).await.answer.unwrap(), "Paid.");
    }
}

#[tokio::test]
async fn a_reply_of_the_wrong_shape_is_an_error() {
    for provider in [Provider::OpenAi, Provider::Anthropic] {
        for reply in ["<html>".into_response(), Json(json!([])).into_response()] {
            assert!(matches!(play(provider, vec![reply]).await.answer, Err(Error::Endpoint(_))));
        }
    }
    let nameless = completion(json!({"tool_calls": [{"function": 7}]}), "tool_calls");
    assert!(matches!(play(Provider::OpenAi, vec![nameless]).await.answer, Err(Error::Endpoint(_))));
}

#[tokio::test]
async fn a_model_that_never_stops_calling_is_stopped() {
    let script = (0..3).map(|_| calls_pay("{}".into(), "tool_calls")).collect();
    assert!(matches!(play(Provider::OpenAi, script).await.answer, Err(Error::TooManySteps(3))));
}

#[tokio::test]
async fn anthropic_gets_its_blocks_back_and_no_call_of_a_cut_reply_is_run() {
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
    let call = |id| json!({"type": "tool_use", "id": id, "name": "pay", "input": {"n": 1}});
    let script = vec![
        message(json!([thinking, call("whole"), call("cut")]), "max_tokens"),
        message(json!([{"type": "text", "text": "Paid."}]), "end_turn"),
    ];
    let outcome = play(Provider::Anthropic, script).await;
    let (uri, headers, request) = &outcome.requests[1];
    assert_eq!((uri.path(), &request["system"]), ("/v1/messages", &json!("Be brief.")));
    assert_eq!(headers["x-api-key"], KEY);
    assert_eq!(request["messages"][1]["content"][0], thinking);
    let results = &request["messages"][2]["content"];
    assert_eq!((&results[0]["tool_use_id"], &results[1]["tool_use_id"]), (&json!("whole"), &json!("cut")));
    assert_eq!(
        (&results[0]["is_error"], &results[1]["is_error"], outcome.ran.len()),
        (&json!(true), &json!(true), 0)
    );
    assert_eq!(outcome.answer.unwrap(), "Paid.");
}

#[tokio::test]
async fn reasoning_that_only_a_store_could_give_back_is_left_out() {
    let bare = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    let call =
        json!({"type": "function_call", "id": "fc_1", "call_id": "a", "name": "pay", "arguments": "{}"});
    let script =
        [json!([bare, call]), json!([])].map(|output| Json(json!({"output": output})).into_response());
    let outcome = play(Provider::OpenAiResponses, script.into()).await;
    assert_eq!(
        outcome.requests[1].2["input"].as_array().unwrap()[1..],
        [
            json!({"type": "function_call", "call_id": "a", "name": "pay", "arguments": "{}"}),
            json!({"type": "function_call_output", "call_id": "a", "output": "ran pay"}),
        ]
    );
}

#[tokio::test]
async fn a_call_runs_neither_under_another_providers_word_for_a_stop_nor_from_a_stream_that_broke_off() {
    for reason in
        ["SAFETY", "model_length", "error", "abort", "function_call_filter: MALFORMED_FUNCTION_CALL"]
    {
        let outcome = play(Provider::OpenAi, vec![calls_pay("{}".into(), reason), says("No.")]).await;
        assert_eq!((outcome.ran, outcome.answer.is_ok()), (vec![], true), "{reason}");
    }
    let block = json!({"type": "tool_use", "id": "a", "name": "pay", "input": {}});
    let start = json!({"type": "content_block_start", "index": 0, "content_block": block});
    let stream = ([("content-type", "text/event-stream")], format!("data: {start}\n\n")).into_response();
    let outcome = play(Provider::Anthropic, vec![stream, message(json!([]), "end_turn")]).await;
    assert_eq!((outcome.ran, outcome.requests.len()), (vec![], 2));
}

fn streams(choices: &[Value]) -> Response {
    let events: String =
        choices.iter().map(|choice| format!("data: {}\n\n", json!({"choices": [choice]}))).collect();
    ([("content-type", "text/event-stream")], events + "data: [DONE]\n\n").into_response()
}

#[tokio::test]
async fn a_call_runs_however_an_ordinary_end_is_spelt() {
    for reason in ["tool-calls", "toolUse", "STOP", "null", "unknown", "FINISH_REASON_UNSPECIFIED"] {
        let outcome = play(Provider::OpenAi, vec![calls_pay("{}".into(), reason), says("Paid.")]).await;
        assert_eq!(outcome.ran.len(), 1, "{reason}");
    }
}

#[tokio::test]
async fn no_call_runs_if_any_reason_of_its_reply_says_that_it_was_stopped() {
    let call = json!({"tool_calls": [{"id": "a", "function": {"name": "pay", "arguments": "{}"}}]});
    for reason in ["length", "content_filter", "refusal"] {
        let routed = json!({"message": call, "delta": call, "finish_reason": "tool_calls", "native_finish_reason": reason});
        let replies = [
            Json(json!({"choices": [routed]})).into_response(),
            streams(&[routed]),
            streams(&[json!({"delta": call, "finish_reason": reason}), json!({"finish_reason": "stop"})]),
        ];
        for reply in replies {
            let outcome = play(Provider::OpenAi, vec![reply, says("No.")]).await;
            assert!(outcome.answer.is_ok() && outcome.ran.is_empty(), "{reason}");
        }
    }
}

#[tokio::test]
async fn an_empty_reply_is_an_answer_only_if_it_has_an_ordinary_end() {
    let unended =
        [streams(&[]), completion(json!({"content": ""}), ""), completion(json!({}), "something_new")];
    for reply in unended {
        assert_eq!(play(Provider::OpenAi, vec![reply, says("Paid.")]).await.answer.unwrap(), "Paid.");
    }
    assert_eq!(play(Provider::OpenAi, vec![says("")]).await.answer.unwrap(), "");
}
