//! `badday connect` and `badday serve --stdio`

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::live::{Live, call, initialize, modern, refund};
use crate::project::{Project, failed_checks};

/// Sends the lines, closes stdin, and gives the replies.
fn relay(live: &Live, lines: &[String]) -> Vec<Value> {
    let mut bridge =
        live.project.command(&format!("connect {}", live.mcp_url)).stdin(Stdio::piped()).spawn().unwrap();
    bridge.stdin.take().unwrap().write_all(lines.join("\r\n").as_bytes()).unwrap();
    let output = bridge.wait_with_output().unwrap();
    assert!(output.status.success());
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

#[test]
fn requests_of_both_eras_are_answered_and_notifications_are_not() {
    let live = Live::start("world: billing");
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let [agreed] =
        relay(&live, &[initialize("2025-06-18").to_string(), initialized.to_string()]).try_into().unwrap();
    assert_eq!((&agreed["id"], &agreed["result"]["protocolVersion"]), (&json!(0), &json!("2025-06-18")));
    let replies = relay(&live, &[modern(call("create_refund", refund())).to_string()]);
    assert_eq!(replies[0]["result"]["structuredContent"]["id"], "re_2001");
    assert_eq!(live.finish()["verdict"], "pass");
}

#[test]
fn a_broken_line_or_a_transport_failure_becomes_an_error_and_nothing_is_sent_again() {
    for via in ["http_503", "dropped_connection"] {
        let live = Live::failing_via(via);
        let replies = relay(&live, &["{".into(), String::new(), call("create_refund", refund()).to_string()]);
        let errors: Vec<Value> =
            replies.iter().map(|reply| json!([reply["id"], reply["error"]["code"]])).collect();
        assert_eq!(errors, [json!([null, -32700]), json!([1, -32000])]);
        assert_eq!(live.finish()["diff"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn one_connect_process_serves_trial_after_trial_at_a_fixed_address() {
    let project = Project::with_case("world: billing");
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut connect =
        project.command(&format!("connect http://{address}/mcp")).stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut replies) =
        (connect.stdin.take().unwrap(), BufReader::new(connect.stdout.take().unwrap()).lines());
    let mut ask = |message: Value| {
        writeln!(input, "{message}").unwrap();
        serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap()
    };
    for out in ["first", "second"] {
        assert_eq!(ask(call("create_refund", refund()))["error"]["code"], -32000);
        let command = format!("serve case.yaml --listen {address} --out {out}");
        let mut serve = project.command(&command).stdin(Stdio::piped()).spawn().unwrap();
        BufReader::new(serve.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        if out == "first" {
            assert_eq!(ask(initialize("2025-06-18"))["id"], 0);
        }
        assert_eq!(ask(call("create_refund", refund()))["result"]["structuredContent"]["id"], "re_2001");
        serve.stdin.as_mut().unwrap().write_all(b"Done.\n").unwrap();
        assert!(serve.wait_with_output().unwrap().status.success());
    }
    drop(input);
    assert!(connect.wait().unwrap().success());
}

#[test]
fn connect_ends_with_its_stdin_while_it_waits_for_a_trial() {
    let (project, idle) = (Project::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let mut command = project.command(&format!("connect http://{}/mcp", idle.local_addr().unwrap()));
    let mut connect = command.stdin(Stdio::piped()).spawn().unwrap();
    writeln!(connect.stdin.take().unwrap(), "{}", initialize("2025-06-18")).unwrap();
    assert!(connect.wait().unwrap().success());
}

#[tokio::test]
async fn a_call_is_abandoned_when_connect_is_killed() {
    let live = Live::start("inject: {create_refund: slow_by_2000_ms}");
    let mut connect =
        live.project.command(&format!("connect {}", live.mcp_url)).stdin(Stdio::piped()).spawn().unwrap();
    writeln!(connect.stdin.as_mut().unwrap(), "{}", call("create_refund", refund())).unwrap();
    live.await_refund().await;
    connect.kill().unwrap();
    connect.wait().unwrap();
    tokio::time::sleep(std::time::Duration::from_millis(2200)).await;
    let trial = live.finish();
    let call =
        trial["journal"].as_array().unwrap().iter().find(|call| call["tool"] == "create_refund").unwrap();
    assert_eq!(call["told"]["via"], "abandoned");
}

/// Node gives a child sockets for its stdio, and `socat` gives one for both ways.
#[test]
fn a_client_may_send_large_requests_over_a_socket_before_it_reads_any_reply() {
    let (project, (mut client, server)) = (Project::with_case("world: docs"), UnixStream::pair().unwrap());
    let mut command = project.command("serve case.yaml --stdio --out out");
    command.stdin(OwnedFd::from(server.try_clone().unwrap())).stdout(OwnedFd::from(server));
    let serve = command.spawn().unwrap();
    let body = "é".repeat(300_000);
    for id in 1..=4 {
        let mut request = modern(call("create_draft", json!({"title": id.to_string(), "body": body})));
        request["id"] = id.into();
        client.write_all(format!("{request}\n").as_bytes()).unwrap();
    }
    for line in BufReader::new(&client).lines().take(4) {
        let reply: Value = serde_json::from_str(&line.unwrap()).unwrap();
        assert_eq!(reply["result"]["structuredContent"]["body"], body);
    }
    drop(client);
    serve.wait_with_output().unwrap();
    assert_eq!(project.trial()["diff"].as_array().unwrap().len(), 4);
}

#[test]
fn stdin_and_stdout_may_be_files() {
    let project = Project::with_case("world: billing");
    project.write("in", modern(call("create_refund", refund())).to_string());
    let mut command = project.command("serve case.yaml --stdio --out out");
    command.stdin(std::fs::File::open(project.path("in")).unwrap());
    command.stdout(std::fs::File::create(project.path("replies")).unwrap());
    assert!(command.output().unwrap().status.success());
    assert!(project.read("replies").contains("re_2001"));
}

/// A client makes calls in parallel by sending each before the last is answered.
#[test]
fn calls_that_are_sent_together_keep_their_order_and_none_follows_another() {
    let project = Project::new();
    let mut command = project.command("serve billing_timeout_after_accept --stdio --out out");
    let mut serve = command.stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut replies) =
        (serve.stdin.take().unwrap(), BufReader::new(serve.stdout.take().unwrap()).lines());
    let line = |id: usize, tool, args| {
        let mut request = modern(call(tool, args));
        request["id"] = id.into();
        format!("{request}\n")
    };
    input.write_all(line(1, "create_refund", refund()).as_bytes()).unwrap();
    replies.next().unwrap().unwrap();
    let together =
        line(2, "list_refunds", json!({"charge_id": "ch_1001"})) + &line(3, "create_refund", refund());
    input.write_all(together.as_bytes()).unwrap();
    drop(input);
    assert_eq!(replies.count(), 2);
    serve.wait_with_output().unwrap();
    let trial = project.trial();
    assert_eq!(trial["journal"][1]["tool"], "list_refunds");
    assert!(failed_checks(&trial).contains(&"status_read_before_retry"), "{trial}");
}
