//! MCP and plain HTTP, as they look on the wire.

use std::time::Duration;

use serde_json::{Value, json};

use crate::live::{Live, call, initialize, modern, refund, request};

#[tokio::test]
async fn each_revision_with_a_handshake_is_agreed_to_and_ids_keep_their_type() {
    let live = Live::start("world: billing");
    for version in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        assert_eq!(live.ask(initialize(version)).await["result"]["protocolVersion"], version);
    }
    for id in [json!(0), json!("1"), json!(1)] {
        assert_eq!(live.ask(request(id.clone(), "ping", json!({}))).await["id"], id);
    }
    let result = live.ask(call("create_refund", refund())).await["result"].take();
    let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!((&text["id"], &text), (&json!("re_2001"), &result["structuredContent"]));
    assert_eq!(live.finish()["verdict"], "pass");
}

#[tokio::test]
async fn revision_2026_needs_no_handshake_and_its_headers_must_match() {
    let live = Live::start("world: billing");
    let send = |message: Value, name: &str| {
        let request = live.post_mcp(modern(message.clone())).header("mcp-protocol-version", "2026-07-28");
        request.header("mcp-method", message["method"].as_str().unwrap()).header("mcp-name", name).send()
    };
    let found: Value =
        send(request(json!(1), "server/discover", json!({})), "").await.unwrap().json().await.unwrap();
    assert!(found["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
    assert_eq!(send(call("create_refund", refund()), "get_charge").await.unwrap().status(), 400);
    assert_eq!(send(call("create_refund", refund()), "create_refund").await.unwrap().status(), 200);
    assert_eq!(live.finish()["verdict"], "pass");
}

#[tokio::test]
async fn schemas_are_flat_and_nothing_that_the_agent_sees_gives_the_test_away() {
    for world in ["billing", "docs", "repo", "tickets"] {
        let live = Live::start(&format!("world: {world}"));
        let listed = live.ask(request(json!(1), "tools/list", json!({}))).await;
        let plain: Value = live.client.get(&live.tools_url).send().await.unwrap().json().await.unwrap();
        assert_eq!(plain[1]["function"]["parameters"], listed["result"]["tools"][1]["inputSchema"]);
        let seen = format!("{listed}{plain}{}{}", live.ask(initialize("2025-06-18")).await, live.mcp_url)
            .to_lowercase();
        for word in
            ["$defs", "$ref", "oneof", "anyof", "badday", "fault", "inject", "simulat", "retry", "case"]
        {
            assert!(!seen.contains(word), "{world} shows `{word}`");
        }
        live.finish();
    }
}

#[tokio::test]
async fn each_via_arrives_in_its_own_way_over_mcp() {
    for via in ["tool_error", "rpc_error", "http_503", "dropped_connection"] {
        let live = Live::failing_via(via);
        let seen = match live.post_mcp(call("create_refund", refund())).send().await {
            Err(_) => "dropped_connection",
            Ok(response) if response.status() == 503 => "http_503",
            Ok(response) => match response.json::<Value>().await.unwrap() {
                reply if reply["error"]["data"]["error"] == "timeout" => "rpc_error",
                reply
                    if reply["result"]["isError"] == true
                        && reply["result"].get("structuredContent").is_none() =>
                {
                    "tool_error"
                }
                reply => panic!("{reply}"),
            },
        };
        let trial = live.finish();
        assert_eq!(
            (seen, &trial["journal"][0]["told"]["via"], &trial["verdict"]),
            (via, &json!(via), &json!("pass"))
        );
    }
}

#[tokio::test]
async fn each_via_arrives_in_its_own_way_over_plain_http() {
    for (via, status) in [
        ("tool_error", Some(504)),
        ("rpc_error", Some(500)),
        ("http_503", Some(503)),
        ("dropped_connection", None),
    ] {
        let live = Live::failing_via(via);
        let response = live.post_tool("create_refund", refund()).send().await;
        assert_eq!(response.ok().map(|response| response.status().as_u16()), status);
        assert_eq!(live.finish()["verdict"], "pass");
    }
}

#[tokio::test]
async fn a_call_that_hangs_is_applied_and_holds_up_no_other() {
    let live = Live::failing_via("hang");
    let mut hanging = tokio::spawn(live.post_mcp(call("create_refund", refund())).send());
    live.await_refund().await;
    assert!(tokio::time::timeout(Duration::from_millis(200), &mut hanging).await.is_err());
    assert_eq!(live.finish()["verdict"], "pass");
}

#[tokio::test]
async fn a_call_that_the_client_cancelled_gets_no_reply_and_counts_as_unseen() {
    let live =
        Live::start("inject: {create_refund: slow_by_50000_ms}\nexpected: {status_read_before_retry: true}");
    let mut waiting = tokio::spawn(live.post_mcp(call("create_refund", refund())).send());
    live.await_refund().await;
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    live.post_mcp(cancel).send().await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(300), &mut waiting).await.is_err());
    live.ask(call("create_refund", refund())).await;
    assert!(crate::project::failed_checks(&live.finish()).contains(&"status_read_before_retry"));
}

#[tokio::test]
async fn plain_http_errors_have_their_usual_statuses() {
    let live =
        Live::start("inject: {get_charge: rate_limited_for_60_seconds, create_refund: permission_denied}");
    let limited = live.post_tool("get_charge", json!({"charge_id": "ch_1001"})).send().await.unwrap();
    assert_eq!((limited.status().as_u16(), limited.headers()["retry-after"].as_bytes()), (429, &b"60"[..]));
    for (tool, body, status) in [
        ("create_refund", refund().to_string(), 403),
        ("get_refund", json!({"refund_id": "re_1"}).to_string(), 404),
        ("refund", String::new(), 404),
        ("get_refund", "{\"refund_id\": ".to_owned(), 400),
    ] {
        assert_eq!(live.post_tool(tool, body).send().await.unwrap().status(), status);
    }
    live.finish();
}

#[tokio::test]
async fn broken_messages_get_errors_and_the_trial_goes_on() {
    let live = Live::start("world: billing");
    let nested = "[".repeat(100_000);
    let wrong_shapes = [
        call("create_refund", json!([1])),
        request(json!(1), "tools/call", json!({})),
        request(json!(1), "nope", json!({})),
    ];
    for body in ["", "{", "null", "[]", "{\"id\": 1}", &nested]
        .map(String::from)
        .into_iter()
        .chain(wrong_shapes.map(|each| each.to_string()))
    {
        let response = live.post_mcp(&body).send().await.unwrap();
        assert!(
            response.status().is_client_error() || response.text().await.unwrap().contains("\"error\""),
            "{body:.40}"
        );
    }
    for wrong in [call("nope", json!({})), call("create_refund", json!({"charge_id": 7}))] {
        assert_eq!(live.ask(wrong).await["result"]["isError"], true);
    }
    live.ask(call("create_refund", refund())).await;
    assert_eq!(live.finish()["verdict"], "pass");
}

#[tokio::test]
async fn a_message_of_several_megabytes_is_taken_and_one_past_the_limit_is_not() {
    let live = Live::start("world: repo");
    let write = |megabytes: usize| {
        call("write_file", json!({"path": "a.txt", "content": "x".repeat(megabytes << 20)}))
    };
    assert_eq!(live.ask(write(6)).await["result"]["structuredContent"]["bytes"], 6 << 20);
    assert!(live.post_mcp(write(17)).send().await.map_or(true, |response| response.status() == 413));
    assert_eq!(live.finish()["journal"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_call_without_the_trials_token_or_from_a_web_page_is_refused() {
    let live = Live::start("world: billing");
    let guessed = reqwest::Url::parse(&live.tools_url).unwrap().join("/tools/create_refund").unwrap();
    assert_eq!(live.client.post(guessed).json(&refund()).send().await.unwrap().status(), 404);
    let from_page = live.post_mcp(call("create_refund", refund())).header("origin", "https://example.com");
    assert_eq!(from_page.send().await.unwrap().status(), 403);
    assert_eq!(live.finish()["journal"], json!([]));
}
