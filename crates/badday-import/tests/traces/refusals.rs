use serde_json::{Value, json};

use crate::{read, read_among, sample};

fn span(name: &str, attributes: Value) -> Value {
    json!({"name": name, "span_id": name, "attributes": attributes})
}

#[test]
fn only_a_conversation_that_was_read_whole_is_said_to_have_no_tool_calls() {
    let answer = json!({"role": "assistant", "content": "Hi."});
    let chat = span("chat", json!({"gen_ai.operation.name": "chat", "gen_ai.output.messages": [answer]}));
    for (file, cause) in [
        (json!({"steps": [], "agent": "a"}), "no format that `promote` reads: its keys are steps, agent"),
        (json!({"resourceMetrics": []}), "logs or metrics, and no spans"),
        (json!({"data": []}), "this export has no spans"),
        (
            json!({"data": [{"id": "t", "input": "Go.", "observations": ["o1"]}]}),
            "lists traces, without their spans",
        ),
        (json!({"id": "1", "run_type": "chain", "name": "agent"}), "1 span (agent), and none is marked"),
        (span("GET /", json!({})), "1 span (GET /), and none is marked"),
        (span("chat", json!({"gen_ai.operation.name": "chat"})), "this trace has no content"),
        (json!([chat, span("claude_code.tool", json!({}))]), "shows a tool call (`claude_code.tool`)"),
        (
            json!([{"role": "assistant", "parts": [{"type": "tool-pay"}]}, answer]),
            "shows a tool call (`tool-pay`)",
        ),
        (
            json!([{"role": "assistant", "content": "Hi.", "toolCalls": [{}]}]),
            "shows a tool call (`toolCalls`)",
        ),
        (json!([{"role": "user", "content": "Hi."}]), "no reply of the model"),
        (chat, "this trace has no tool calls"),
        (answer, "this trace has no tool calls"),
    ] {
        let problem = read(&file.to_string()).err().unwrap();
        assert!(problem.message.contains(cause), "{file}: {}", problem.message);
    }
    assert!(read(&sample("no_tool_call.json")).err().unwrap().message.contains("no tool calls"));
}

#[test]
fn an_export_that_is_not_json_is_named() {
    for (name, cause) in
        [("traces.csv", "a table"), ("runs.parquet", "Parquet"), ("trace.json.gz", "compressed")]
    {
        let problem = read_among(&[(name, "id,name\n1,pay\n")]).err().unwrap();
        assert!(problem.message.contains(cause), "{}", problem.message);
    }
}
