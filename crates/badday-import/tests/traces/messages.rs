use serde_json::json;

use crate::{lines, read, story};

#[test]
fn langchain_has_a_call_once_though_the_content_has_it_too() {
    let messages = json!({"messages": [
        ["user", "Go."],
        {"type": "ai", "content": [{"type": "text", "text": "On it."}, {"type": "tool_use", "id": "1", "name": "pay", "input": {"n": 1}}],
         "tool_calls": [{"name": "pay", "args": {"n": 1}, "id": "1"}, {"name": "pay", "args": {"n": 2}, "id": "2"}]},
        {"type": "tool", "tool_call_id": "2", "content": "No funds", "status": "error"},
        {"type": "tool", "tool_call_id": "1", "content": "ok"},
        {"type": "ai", "content": ["Paid one."]},
    ]});
    assert_eq!(
        story(&messages.to_string()),
        ["user: Go.", r#"pay {"n":1} gave ok"#, r#"pay {"n":2} failed No funds"#, "answer: Paid one."]
    );
}

#[test]
fn the_history_of_a_langgraph_thread_is_one_run() {
    let all = [
        json!({"type": "human", "content": "Go."}),
        json!({"type": "ai", "content": "", "tool_calls": [{"name": "pay", "args": {}, "id": "1"}]}),
        json!({"type": "tool", "tool_call_id": "1", "content": "ok"}),
    ];
    let states = [3, 2, 1].map(|end| json!({"values": {"messages": all[..end]}}));
    assert_eq!(story(&lines(&states)), ["user: Go.", "pay {} gave ok"]);
}

#[test]
fn pydantic_ai_has_retries_and_an_output_tool() {
    let part = |kind: &str, tool: &str, id: &str, content| json!({"parts": [{"part_kind": kind, "tool_name": tool, "tool_call_id": id, "content": content, "args": "{\"n\": 1}"}]});
    let messages = [
        part("system-prompt", "", "", "Be brief."),
        part("user-prompt", "", "", "Go."),
        part("tool-call", "pay", "1", ""),
        part("retry-prompt", "pay", "1", "Busy"),
        part("tool-call", "final_result", "2", ""),
        part("tool-return", "final_result", "2", "Final result processed."),
    ];
    assert_eq!(story(&lines(&messages)), ["user: Go.", r#"pay {"n":1} failed Busy"#, r#"answer: {"n":1}"#]);
}

#[test]
fn adk_events_have_thoughts_pieces_handoffs_and_no_ids() {
    let event = |author: &str, parts| json!({"author": author, "content": {"parts": parts}});
    let (call, reply) = (
        |name: &str| json!({"function_call": {"name": name}}),
        |name: &str, result: &str| json!({"function_response": {"name": name, "response": {"result": result}}}),
    );
    let events = [
        event("user", json!([{"text": "Go."}])),
        event("triage", json!([call("transfer_to_agent")])),
        event("triage", json!([reply("transfer_to_agent", "")])),
        json!({"author": "billing", "partial": true, "content": {"parts": [call("pay")]}}),
        event("billing", json!([call("look"), call("pay")])),
        event("billing", json!([reply("pay", "paid"), reply("look", "seen")])),
        event("billing", json!([{"text": "Hm.", "thought": true}, {"text": "Paid."}])),
        json!({"author": "billing", "actions": {}}),
    ];
    let expected = ["user: Go.", "look {} gave seen", "pay {} gave paid", "answer: Paid."];
    assert_eq!(story(&json!(events).to_string()), expected);
    let sessions = read(&lines(&["a", "b"].map(|id| json!({"id": id, "events": events})))).unwrap();
    assert_eq!(sessions.iter().flat_map(|run| run.id.as_deref()).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn what_python_and_javascript_write_for_json_is_read() {
    let text = r#"[{"role": "user", "content": "It's NaN \ud83d", "score": NaN},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "pay", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "{'error': 'It\\'s \"None\"', 'ok': False, 'at': None}"}]"#;
    let failure = r#"pay {} failed {"error":"It's \"None\"","ok":false,"at":null}"#;
    assert_eq!(story(text), ["user: It's NaN \u{fffd}", failure]);
}

#[test]
fn langfuse_may_give_a_result_its_tools_name_as_the_role() {
    let call = json!({"id": "1", "type": "function", "function": {"name": "pay", "arguments": "{}"}});
    let messages = [
        json!({"role": "user", "content": "<elided>"}),
        json!({"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [call]}}),
        json!({"role": "pay", "content": "ok"}),
    ];
    assert_eq!(story(&lines(&messages)), ["pay {} gave ok"]);
}
