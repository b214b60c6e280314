use serde_json::{Value, json};

use crate::{lines, read, story};

/// Each is an id, a parent and attributes. They start in this order.
fn trace(spans: &[(&str, &str, Value)]) -> String {
    let span = |(start, (id, parent, attributes)): (usize, &(&str, &str, Value))| json!({"name": id, "trace_id": "t", "span_id": id, "parent_id": parent, "start_time": start, "attributes": attributes});
    lines(&spans.iter().enumerate().map(span).rev().collect::<Vec<_>>())
}

fn model(input: &[&Value], output: &Value) -> Value {
    json!({"gen_ai.operation.name": "chat", "gen_ai.input.messages": input, "gen_ai.output.messages": [output]})
}

fn tool(name: &str, id: Option<&str>, args: Value, result: &str) -> Value {
    json!({"openinference.span.kind": "TOOL", "tool.name": name, "tool.id": id, "input.value": args, "output.value": result})
}

fn says(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn asks(calls: &[(&str, &str, u8)]) -> Value {
    let calls = calls.iter().map(|(id, name, n)| json!({"id": id, "name": name, "args": {"n": n}}));
    json!({"role": "assistant", "tool_calls": calls.collect::<Value>()})
}

fn gives(id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": text})
}

#[test]
fn parallel_calls_keep_the_models_order_whatever_ids_their_spans_have() {
    let (task, both) = (says("user", "Go."), asks(&[("a", "pay", 1), ("b", "pay", 2)]));
    for (first, second) in [(Some("a"), Some("b")), (None, None), (Some("adk-1"), Some("adk-2"))] {
        let text = trace(&[
            ("m1", "", model(&[&task], &both)),
            ("t2", "", tool("pay", second, json!({"n": 2, "a_default": 0}), "two")),
            ("t1", "", tool("pay", first, json!({"args": [], "kwargs": {"n": 1}}), "one")),
            (
                "m2",
                "",
                model(&[&task, &both, &gives("a", "one"), &gives("b", "two")], &says("assistant", "Done.")),
            ),
            ("title", "", model(&[&says("user", "Name this chat.")], &says("assistant", "Payments"))),
        ]);
        assert_eq!(
            story(&text),
            ["user: Go.", r#"pay {"n":1} gave one"#, r#"pay {"n":2} gave two"#, "answer: Done."]
        );
    }
}

#[test]
fn a_sub_agents_calls_stand_for_the_call_that_started_it() {
    let earlier =
        [says("user", "Pay."), asks(&[("a", "pay", 1)]), gives("a", "one"), says("assistant", "Paid.")];
    let (again, delegates) = (says("user", "Again."), asks(&[("b", "clerk", 0)]));
    let history: Vec<&Value> = earlier.iter().chain([&again]).collect();
    let text = trace(&[
        ("m1", "", model(&history, &delegates)),
        ("clerk", "", tool("clerk", Some("b"), json!({"n": 0}), "I paid.")),
        ("s1", "clerk", model(&[&says("user", "Pay, clerk.")], &asks(&[("c", "pay", 1)]))),
        ("t1", "clerk", tool("pay", None, json!({"n": 1}), "two")),
        (
            "m2",
            "",
            model(
                &[&history[..], &[&delegates, &gives("b", "I paid.")]].concat(),
                &says("assistant", "Done."),
            ),
        ),
    ]);
    assert_eq!(
        story(&text),
        [
            "user: Pay.",
            r#"pay {"n":1} gave one"#,
            "answer: Paid.",
            "user: Again.",
            r#"pay {"n":1} gave two"#,
            "answer: Done."
        ]
    );
}

#[test]
fn a_frameworks_own_retry_is_one_more_call() {
    let (task, call) = (says("user", "Go."), asks(&[("a", "pay", 1)]));
    let text = trace(&[
        ("t1", "", tool("pay", Some("a"), json!({"n": 1}), "Error: 503")),
        ("t2", "", tool("pay", Some("a"), json!({"input": {"n": 1}}), "ok")),
        ("m2", "", model(&[&task, &call, &gives("a", "ok")], &says("assistant", "Done."))),
    ]);
    assert_eq!(
        story(&text),
        ["user: Go.", r#"pay {"n":1} failed Error: 503"#, r#"pay {"n":1} gave ok"#, "answer: Done."]
    );
}

#[test]
fn with_no_tool_spans_the_calls_come_from_every_agents_messages() {
    let (task, look, pay) = (says("user", "Go."), asks(&[("a", "look", 1)]), asks(&[("b", "pay", 1)]));
    let expected = ["user: Go.", r#"look {"n":1} gave seen"#, r#"pay {"n":1} gave ok"#, "answer: Done."];
    let handed_off = trace(&[
        ("m1", "", model(&[&task], &look)),
        ("m2", "", model(&[&task, &look, &gives("a", "seen")], &says("assistant", "Over to billing."))),
        ("m3", "", model(&[&task], &pay)),
        ("m4", "", model(&[&task, &pay, &gives("b", "ok")], &says("assistant", "Done."))),
    ]);
    assert_eq!(story(&handed_off), expected);
    // With `previous_response_id`, a request has only what is new.
    let continued = trace(&[
        ("m1", "", model(&[&task], &look)),
        ("m2", "", model(&[&gives("a", "seen")], &pay)),
        ("m3", "", model(&[&gives("b", "ok")], &says("assistant", "Done."))),
    ]);
    assert_eq!(story(&continued), expected);
}

#[test]
fn the_task_is_what_the_agent_was_started_with() {
    let text = trace(&[
        ("agent", "", json!({"input.value": r#"{"task": "Pay it."}"#, "output.value": "Done."})),
        ("m1", "agent", model(&[&says("user", "New task:\nPay it.\nBegin!")], &asks(&[("a", "pay", 1)]))),
        ("t1", "agent", tool("pay", None, json!("1"), "ok")),
    ]);
    assert_eq!(story(&text), ["user: Pay it.", r#"pay {"n":1} gave ok"#, "answer: Done."]);
}

#[test]
fn a_traceback_is_no_part_of_an_error() {
    let error = "KeyError('n')Traceback (most recent call last):\n  File \"connection.py\", in send(timeout)";
    let run = json!({"id": "1", "run_type": "tool", "name": "pay", "inputs": {"input": "{'n': 1}"}, "error": error});
    assert_eq!(story(&run.to_string()), [r#"pay {"n":1} failed KeyError('n')"#]);
}

#[test]
fn messages_may_be_in_log_records() {
    let record = |name: &str, key: &str, value: Value| json!({"traceId": "t", "spanId": "m", "eventName": name, "body": {"kvlistValue": {"values": [{"key": key, "value": value}]}}});
    let call = json!([{"toolUse": {"toolUseId": "a", "name": "pay", "input": {"n": 1}}}]);
    let result =
        json!([{"toolResult": {"toolUseId": "a", "status": "error", "content": [{"text": "No funds"}]}}]);
    let records = [
        record("gen_ai.user.message", "content", json!({"stringValue": "Go."})),
        record("gen_ai.assistant.message", "content", json!({"stringValue": call.to_string()})),
        record("gen_ai.tool.message", "content", json!({"stringValue": result.to_string()})),
        record("gen_ai.choice", "message", json!({"stringValue": "It failed."})),
    ];
    let logs = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]});
    assert_eq!(
        story(&logs.to_string()),
        ["user: Go.", r#"pay {"n":1} failed No funds"#, "answer: It failed."]
    );
}

#[test]
fn hidden_content_is_not_taken_for_arguments() {
    let hidden = trace(&[("t1", "", tool("pay", None, json!("__REDACTED__"), "__REDACTED__"))]);
    let empty =
        json!({"id": "1", "run_type": "tool", "name": "pay", "inputs": {}, "outputs": {}}).to_string();
    for (text, switch) in [
        (hidden, "OPENINFERENCE_HIDE_INPUTS"),
        (empty, "LANGSMITH_HIDE_INPUTS"),
        (crate::sample("adk_no_content.json"), "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"),
    ] {
        let run = read(&text).unwrap().remove(0);
        assert!(run.calls().all(|call| call.args.is_none()), "{switch}");
        assert!(run.content_switch.unwrap().contains(switch), "{switch}");
    }
}

#[test]
fn a_tool_is_not_replaced_by_a_request_that_has_no_arguments() {
    let request = json!({"mcp.method.name": "tools/call", "gen_ai.tool.name": "transfer"});
    let text = trace(&[("t1", "", tool("pay", None, json!({"n": 1}), "ok")), ("r1", "t1", request)]);
    assert_eq!(story(&text), [r#"pay {"n":1} gave ok"#]);
}

#[test]
fn a_span_of_no_kind_is_a_tools_if_the_model_asked_for_it() {
    let reply = json!({"tool_calls": [{"function": {"name": "pay", "arguments": "{\"n\": 1}"}}]});
    let function = |n: u8| json!({"input.value": {"n": n}, "output.value": "paid"});
    let with_reply = |reply: &Value| {
        let model = json!({"langfuse.observation.type": "generation", "input.value": [says("user", "Go.")], "output.value": reply});
        let top = json!({"input.value": "Go."});
        trace(&[
            ("top", "", top),
            ("m", "top", model),
            ("pay", "top", function(1)),
            ("log", "top", function(2)),
        ])
    };
    assert_eq!(story(&with_reply(&reply)), ["user: Go.", r#"pay {"n":1} gave paid"#]);
    let refusal = read(&with_reply(&json!({"content": "On it."}))).err().unwrap().message;
    assert!(refusal.ends_with("marked as a tool's, though some may be: pay, log"), "{refusal}");
}

#[test]
fn an_error_that_ends_the_agent_is_a_crash() {
    let ends = |cause: &str, result: &str| {
        let top = json!({"name": "agent", "trace_id": "t", "span_id": "top", "status": {"code": 2, "message": cause}});
        let text = trace(&[("t", "top", tool("pay", None, json!({}), result))]) + &top.to_string();
        matches!(read(&text).unwrap()[0].events.last(), Some(badday_import::trace::Event::Crash(cause)) if !cause.is_empty())
    };
    assert!(ends("TimeoutError()", "Error: timed out") && ends("", "Error: timed out"));
    assert!(!ends("GraphInterrupt()", "Error: GraphInterrupt()") && !ends("The model is overloaded", "paid"));
}

#[test]
fn a_handoff_that_was_ignored_is_no_call() {
    let ignored = gives("a", "Multiple handoffs detected, ignoring this one.");
    let messages =
        json!([asks(&[("a", "transfer_to_sales", 0), ("b", "pay", 1)]), ignored, gives("b", "paid")]);
    assert_eq!(story(&messages.to_string()), [r#"pay {"n":1} gave paid"#]);
}

#[test]
fn an_observation_with_no_trace_id_belongs_to_the_trace_around_it() {
    let call =
        json!({"id": "o", "type": "TOOL", "name": "pay", "startTime": 1, "input": {}, "output": "paid"});
    let whole = json!({"id": "t", "input": {"question": "Go."}, "observations": [call]});
    assert_eq!(story(&whole.to_string()), ["user: Go.", "pay {} gave paid"]);
}
