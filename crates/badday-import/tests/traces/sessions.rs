use serde_json::{Value, json};

use crate::{double_refund, lines, read, read_among, sample, story, told};

fn row(kind: &str, content: Value, more: Value) -> Value {
    let mut row = json!({"type": kind, "sessionId": "s", "message": {"role": kind, "content": content}});
    row.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    row
}

fn says(kind: &str, text: &str) -> Value {
    row(kind, text.into(), Value::Null)
}

fn uses(id: &str, name: &str, more: Value) -> Value {
    row("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": {}}]), more)
}

fn gets(id: &str, text: &str, more: Value) -> Value {
    row("user", json!([{"type": "tool_result", "tool_use_id": id, "content": text}]), more)
}

#[test]
fn a_half_written_last_line_is_left_out_of_a_session_only() {
    for name in ["claude_code.jsonl", "codex.jsonl"] {
        assert_eq!(story(&(sample(name) + r#"{"type":"user","mess"#)), double_refund(), "{name}");
    }
    let cut = read(&(sample("langsmith.jsonl") + r#"{"id":"1","inp"#)).err().unwrap();
    assert!(cut.help.unwrap().contains("cut off"));
}

#[test]
fn claude_codes_task_is_what_the_user_typed() {
    let command =
        |name: &str| format!("<command-name>/{name}</command-name>\n<command-args>now</command-args>");
    let rows = [
        row("user", "Caveat: local commands follow.".into(), json!({"isMeta": true})),
        says("user", &command("model")),
        says("user", "<local-command-stdout>Set.</local-command-stdout>"),
        says(
            "user",
            "<system-reminder>Be good.</system-reminder><ide_opened_file>a.py</ide_opened_file> Pay <b>it</b>.",
        ),
        uses("1", "ToolSearch", Value::Null),
        uses("2", "mcp__bank__pay", json!({"uuid": "again"})),
        uses("2", "mcp__bank__pay", json!({"uuid": "again"})),
        gets("2", "ok\n<system-reminder>Mind the list.</system-reminder>", Value::Null),
        says("assistant", "Paid."),
        says("user", "[Request interrupted by user]"),
        row("user", "A summary.".into(), json!({"isCompactSummary": true})),
        says("user", &command("ship")),
        uses("3", "mcp__a__send", Value::Null),
        uses("4", "mcp__b__send", Value::Null),
        gets("4", "b", Value::Null),
        gets("3", "a", Value::Null),
    ];
    assert_eq!(
        story(&lines(&rows)),
        [
            "user: Pay <b>it</b>.",
            "pay {} gave ok",
            "answer: Paid.",
            "user: /ship now",
            "mcp__a__send {} gave a",
            "mcp__b__send {} gave b"
        ]
    );
}

#[test]
fn the_calls_of_claude_codes_sub_agent_are_read_wherever_they_are() {
    let aside = || json!({"isSidechain": true});
    let its = lines(&[
        row("user", "Pay, clerk.".into(), aside()),
        uses("2", "pay", aside()),
        gets("2", "ok", aside()),
        row("assistant", "I paid.".into(), aside()),
    ]);
    let start = lines(&[says("user", "Go."), uses("1", "Agent", Value::Null)]);
    let end = lines(&[
        gets("1", "I paid.", json!({"toolUseResult": {"agentId": "a1"}})),
        says("assistant", "Done."),
    ]);
    let (apart, expected) = (format!("{start}{end}"), ["user: Go.", "pay {} gave ok", "answer: Done."]);
    assert_eq!(story(&format!("{start}{its}{end}")), expected);
    for place in ["s/subagents/agent-a1.jsonl", "agent-a1.jsonl"] {
        assert_eq!(told(&read_among(&[("s.jsonl", &apart), (place, &its)]).unwrap()[0]), expected);
    }
    assert_eq!(story(&apart), ["user: Go.", "Agent {} gave I paid.", "answer: Done."]);
    assert_eq!(story(&its), ["user: Pay, clerk.", "pay {} gave ok", "answer: I paid."]);
}

#[test]
fn sessions_in_one_file_are_runs_of_their_own() {
    let (claude, codex) = (sample("claude_code.jsonl"), sample("codex.jsonl"));
    let other =
        claude.replace("\"uuid\": \"", "\"uuid\": \"2").replace("\"sessionId\": \"", "\"sessionId\": \"2");
    for text in [claude + &other, codex.repeat(2)] {
        assert_eq!(read(&text).unwrap().iter().map(told).collect::<Vec<_>>(), [double_refund(); 2]);
    }
}

fn codex(items: &[Value]) -> String {
    lines(&items.iter().map(|item| json!({"type": "response_item", "payload": item})).collect::<Vec<_>>())
}

fn called(id: &str, name: &str, output: &str) -> [Value; 2] {
    [
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": "{}"}),
        json!({"type": "function_call_output", "call_id": id, "output": output}),
    ]
}

#[test]
fn codex_tells_of_a_failure_in_many_ways() {
    let end = |id: &str, result: Value| json!({"type": "mcp_tool_call_end", "call_id": id, "invocation": {"server": "bank", "tool": "pay"}, "result": result});
    let typed = |text: &str| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let [pay, paid] = called("3", "mcp__bank__pay", "No funds");
    let items = [
        &[typed("<environment_context>bash</environment_context>"), typed("<task>Go.</task>")][..],
        &[json!({"type": "user_message", "message": "<task>Go.</task>"})],
        &called("0", "update_plan", "Plan updated"),
        &called("1", "shell", r#"{"output": "no", "metadata": {"exit_code": 1}}"#),
        &called(
            "2",
            "exec_command",
            "Chunk ID: f2\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nno",
        ),
        &[
            pay,
            end("3", json!({"Ok": {"content": [{"type": "text", "text": "No funds"}], "isError": true}})),
            paid,
        ],
        &[json!({"type": "custom_tool_call", "call_id": "4", "name": "exec", "input": "await tools.pay()"})],
        &[
            end("5", json!({"Err": "gone"})),
            json!({"type": "custom_tool_call_output", "call_id": "4", "output": ""}),
        ],
    ];
    assert_eq!(
        story(&codex(&items.concat())),
        [
            "user: <task>Go.</task>",
            "shell {} failed no",
            "exec_command {} failed no",
            "pay {} failed No funds",
            "pay {} failed gone"
        ]
    );
}

#[test]
fn the_calls_of_codexs_sub_agent_are_read_from_its_file() {
    let look = called("1", "look", "seen");
    let main = codex(&[look.clone(), called("2", "spawn_agent", r#"{"agent_id": "a1"}"#)].concat());
    let forked = codex(&[look, called("3", "pay", "ok")].concat());
    let runs = read_among(&[("rollout-1-s.jsonl", &main), ("rollout-2-a1.jsonl", &forked)]).unwrap();
    assert_eq!(told(&runs[0]), ["look {} gave seen", "pay {} gave ok"]);
}

#[test]
fn a_session_whose_ids_were_removed_is_one_run() {
    let row = |role: &str, content| json!({"type": role, "message": {"role": role, "content": content}});
    let rows = [
        row("user", json!("Go.")),
        row("assistant", json!([{"type": "tool_use", "id": "a", "name": "pay", "input": {}}])),
        row("user", json!([{"type": "tool_result", "tool_use_id": "a", "content": "paid"}])),
    ];
    assert_eq!(story(&lines(&rows)), ["user: Go.", "pay {} gave paid"]);
}

#[test]
fn a_sub_agent_of_codex_may_start_on_a_later_day() {
    let session = |name: &str, output: &str| {
        let call = json!({"type": "function_call", "call_id": name, "name": name, "arguments": "{}"});
        let result = json!({"type": "function_call_output", "call_id": name, "output": output});
        lines(&[call, result].map(|item| json!({"type": "response_item", "payload": item})))
    };
    let files = [
        ("2026/12/31/rollout-1-main.jsonl", &*session("spawn_agent", r#"{"agent_id": "sub"}"#)),
        ("2027/01/01/rollout-2-sub.jsonl", &*session("pay", "paid")),
    ];
    assert_eq!(told(&read_among(&files).unwrap()[0]), ["pay {} gave paid"]);
}
