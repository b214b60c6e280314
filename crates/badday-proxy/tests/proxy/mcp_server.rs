use badday_core::{Verdict, Via};
use serde_json::{Value, json};

use crate::trial::{LiveTrial, post};

/// Answers each call with the result in `result.json`, or exits if that is empty.
const SERVER: &str = r#"while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([^,]*\),.*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion": "2025-11-25"}' ;;
    *tools/list*) result='{"tools": [{"name": "list_rows", "annotations": {"readOnlyHint": true}}]}' ;;
    *tools/call*) result=$(cat result.json); [ -n "$result" ] || exit 7 ;;
    *tasks/*) result=$(cat task.json) ;;
    *) continue ;;
  esac
  printf '{"jsonrpc": "2.0", "id": %s, "result": %s}\n' "$id" "$result"
done"#;

async fn open(inject: &str, result: &str) -> LiveTrial {
    open_with_task(inject, result, "").await
}

/// `task` is the result of any request about a task.
async fn open_with_task(inject: &str, result: &str, task: &str) -> LiveTrial {
    let case = format!(
        "{{world: {{mcp: {{command: [sh, server.sh]}}}}, task: Read., inject: {{{inject}}}, expected: {{called: list_rows}}}}"
    );
    LiveTrial::open(&case, &[("server.sh", SERVER), ("result.json", result), ("task.json", task)]).await
}

async fn list_rows(live: &LiveTrial) -> String {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_rows"}});
    post(&live.tools.mcp[0].1).json(&call).send().await.unwrap().text().await.unwrap()
}

fn rows(count: usize) -> Value {
    json!({"items": (0..count).map(|id| json!({"id": id, "note": "nothing to add"})).collect::<Value>(), "next_cursor": "more"})
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_reply_passes_byte_for_byte_and_is_journalled_without_being_parsed() {
    let rows = rows(20_000);
    let text = json!([{"type": "text", "text": format!("{rows:#}")}]);
    for result in [
        format!(r#"{{"content":  {text}, "odd": 1.50}}"#),
        format!(r#"{{"content": [], "structuredContent": {rows}}}"#),
    ] {
        let live = open("", &result).await;
        assert!(list_rows(&live).await == format!(r#"{{"jsonrpc": "2.0", "id": 1, "result": {result}}}"#));
        let trial = live.finish().await;
        assert!(trial.journal[0].told.body.large_text() == Some(&rows.to_string()));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cut_listing_loses_the_cursor_that_would_skip_the_rest() {
    let result = json!({"content": [{"type": "text", "text": rows(20_000).to_string()}]});
    let live = open("list_rows: truncated_read_after_40_bytes", &result.to_string()).await;
    let reply: Value = serde_json::from_str(&list_rows(&live).await).unwrap();
    let cut: Value = serde_json::from_str(reply["result"]["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(cut, json!({"items": rows(1)["items"], "next_cursor": null, "truncated": true}));
    assert!(*live.finish().await.journal[0].upstream[0].reply == rows(20_000));
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_fields_with_one_name_the_last_counts() {
    let live = open("", r#"{"structuredContent": {"n": 1}, "structuredContent": {"n": 2}}"#).await;
    assert_eq!(*live.call("list_rows", json!({})).await.body, json!({"n": 2}));
    assert_eq!(live.finish().await.verdict, Verdict::Pass);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_dies_is_an_error_and_not_the_agents_failure() {
    let live = open("", "").await;
    assert_eq!(live.call("list_rows", json!({})).await.via, Via::DroppedConnection);
    let trial = live.finish().await;
    assert_eq!(trial.verdict, Verdict::Error);
    assert!(trial.reason.as_ref().unwrap().contains('7'), "{:?}", trial.reason);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_embedded_resource_is_read_and_cut_as_text_is() {
    let image = json!({"type": "image", "data": "/wA=", "mimeType": "image/png"});
    for (key, whole, cut) in
        [("text", "abcdef", "ab\n[truncated: true]"), ("blob", "YWJjZGVm", "YWIKW3RydW5jYXRlZDogdHJ1ZV0=")]
    {
        let result =
            |text| json!({"content": [image, {"type": "resource", "resource": {"uri": "a:b", key: text}}]});
        let live = open("list_rows: truncated_read_after_2_bytes", &result(whole).to_string()).await;
        assert_eq!(serde_json::from_str::<Value>(&list_rows(&live).await).unwrap()["result"], result(cut));
        let summary = json!({"bytes": 2, "sha256": badday_core::sha256(b"\xff\0")});
        assert_eq!(*live.finish().await.journal[0].upstream[0].reply, json!(["abcdef", summary]));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_result_of_a_task_is_the_reply_to_its_call() {
    let result = json!({"content": [{"type": "text", "text": "three rows"}]});
    let started = json!({"taskId": "t1", "status": "working"});
    for (created, method, fetched) in [
        (json!({"task": started}), "tasks/result", result.clone()),
        (
            json!({"resultType": "task", "taskId": "t1", "status": "working"}),
            "tasks/get",
            json!({"taskId": "t1", "status": "completed", "result": result}),
        ),
    ] {
        for fetches in [false, true] {
            let live = open_with_task("", &created.to_string(), &fetched.to_string()).await;
            assert_eq!(serde_json::from_str::<Value>(&list_rows(&live).await).unwrap()["result"], created);
            if fetches {
                let request =
                    json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": {"taskId": "t1"}});
                let reply = post(&live.tools.mcp[0].1).json(&request).send().await.unwrap();
                assert_eq!(reply.json::<Value>().await.unwrap()["result"], fetched);
            }
            let wanted = if fetches { json!("three rows") } else { started.clone() };
            assert_eq!(*live.finish().await.journal[0].told.body, wanted);
        }
    }
}
