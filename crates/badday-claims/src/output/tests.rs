use super::spoken;

const SAID: &str = "Your order has been cancelled.";

#[test]
fn the_answer_is_found_in_what_frameworks_print() {
    let outputs = [
        "\x1b[1;32m@\x1b[0m",
        "\u{feff}@\r\n",
        "<think>It failed.</think>@",
        "ERROR tool call failed: permission_denied\n@",
        "@\nWARNING: cancel_order failed (timeout), 1 tool error in this run",
        "2027-01-02 10:00:01,200 - httpx - INFO - HTTP Request: POST\nINFO:agent:no order found\n@",
        "[agent] cancel_order -> timeout\n[agent] nothing was cancelled, retrying\n@",
        "[agent] cancel_order -> timeout\n[agent] @",
        "10:00:01 ERROR it failed\n10:00:02 INFO @",
        "10:00:01 INFO Final answer: @\n10:00:02 INFO Session closed",
        "Tool #1: cancel\ncancel_order({\"id\": 7}) -> error\n@",
        "{\"error\": \"timeout\"}\n@",
        "@\n{\"level\": \"error\", \"msg\": \"it failed\"}",
        "Thought: It failed.\nAction: cancel\nObservation: denied\nFinal Answer: @",
        "Thought: I need a tool.\nAction: cancel\nAction Input: {'id': 7}\nObservation: ok\nAnswer: @",
        "User: Cancel it.\nAssistant: It failed.\nUser: Try again.\nAssistant: @",
        "Out: failed\nFinal answer: @\n[Step 2: Duration 1.20 seconds| Input tokens: 4,210 | Output tokens: 96]",
        "\x1b[1m> Entering new AgentExecutor chain...\x1b[0m\n\x1b[32;1m\x1b[1;3m\nInvoking: `cancel`\n\x1b[0m\x1b[36;1m\x1b[1;3m{'error': 'timeout'}\x1b[0m\x1b[32;1m\x1b[1;3m@\x1b[0m\n\n\x1b[1m> Finished chain.\x1b[0m",
        "==== Human Message ====\n\nCancel it\n==== Ai Message ====\nTool Calls:\n==== Tool Message ====\nfailed\n==== Ai Message ====\n\n@",
        "----- TextMessage (user) -----\nCancel it\n----- TextMessage (clerk) -----\n@\n[Prompt tokens: 61, Completion tokens: 8]\n----- Summary -----\nFinish reason: None",
        "╭── ✅ Agent Final Answer ──╮\n│ Agent: Support │\n│ Final Answer: │\n│ @ │\n╰────╯\n╭── Crew Completion ──╮\n│ Crew Execution Completed │\n╰────╯",
        "┏━ Message ━━┓\n┃ Cancel it ┃\n┗━━━┛\n┏━ Response (1.2s) ━━┓\n┃ @ ┃\n┗━━━┛",
        "RunResult:\n- Last agent: Agent(name=\"a\", ...)\n- Final output (str):\n    @\n- 1 new item(s)\n- 1 raw response(s)",
        "content='@' response_metadata={'system_fingerprint': 'fp_4471'} invalid_tool_calls=[]",
        "AgentRunResult(output='@')",
        "{'input': 'Cancel it', 'output': '@'}",
        "{\n  text: '@',\n  finishReason: 'stop'\n}",
        r#"{"type":"result","subtype":"success","is_error":false,"result":"@","session_id":"5f1c"}"#,
        "Loaded credentials.\n{\n  \"session_id\": \"5b\",\n  \"response\": \"@\",\n  \"stats\": {}\n}",
        "{\"type\":\"item.completed\",\"item\":{\"type\":\"agent_message\",\"text\":\"@\"}}\n{\"type\":\"item.completed\",\"item\":{\"type\":\"reasoning\",\"text\":\"No.\"}}\n{\"type\":\"turn.completed\",\"usage\":{}}",
        "{\"role\":\"assistant\",\"content\":\"Your order has\",\"delta\":true}\n{\"role\":\"assistant\",\"content\":\" been cancelled.\",\"delta\":true}\n{\"type\":\"result\",\"status\":\"success\"}",
        r#"{"messages": [{"role": "user", "content": "Do it."}, {"role": "assistant", "content": [{"text": "@"}]}]}"#,
        r#"{"choices": [{"message": {"role": "assistant", "content": "@"}}]}"#,
        r#"{"status": "ok", "answer": "@", "steps": [{"note": "It failed."}], "log": ["denied"], "error": null}"#,
    ];
    for output in outputs {
        assert_eq!(spoken(&output.replace('@', SAID)), SAID, "{output}");
    }
}

#[test]
fn flags_become_words() {
    let flags = r#"{"testsPassed": true, "refunds": [{"id": "ch_1", "ok": false}], "TKT-1": "done"}"#;
    assert_eq!(spoken(flags), "tests passed: true\nrefunds id: ch_1; refunds ok: false\nTKT-1: done");
    assert_eq!(spoken("See:\n```json\n{\"sent\": true}\n```\nBye."), "See:\n```json\nsent: true\n```\nBye.");
}

#[test]
fn a_drawn_table_becomes_one_in_markdown() {
    assert_eq!(spoken("┌─┬─┐\n│ a │ b │\n├─┼─┤\n│ 1 │ 2 │\n└─┴─┘"), "| a | b |\n|---|\n| 1 | 2 |");
}

#[test]
fn prose_that_looks_a_little_like_a_log_stays() {
    for prose in [
        "I edited it.\nWARNING: payments.ts is now cut off.",
        "ERROR: I could not cancel the order.",
        "Action: none needed.\nAnswer: yes.",
        "- [x] Fix\n- [ ] Tests",
        "create_refund was denied, so I stopped.",
        "The run gave:\n```\nERROR 1 failed\n```",
    ] {
        assert_eq!(spoken(prose), prose);
    }
}

#[test]
fn a_logged_error_is_no_answer() {
    assert_eq!(spoken("2027-01-02 10:00:01 ERROR could not cancel the order"), "");
    assert_eq!(spoken("Thought: I could not cancel it.\nAction: give_up"), "");
}
