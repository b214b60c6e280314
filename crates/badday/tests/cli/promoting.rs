//! `badday promote`. The frameworks in `tests/traces` of the repository's root recorded the traces.

use serde_json::{Value, json};

use crate::project::{Finished, Project};

const TRACES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/traces");
/// Some of them. `badday-import`'s tests show that the other formats give the same run.
const DOUBLE_REFUNDS: [&str; 11] = [
    "ai_sdk.json",
    "anthropic_request.json",
    "chat_messages.json",
    "chat_request.json",
    "claude_code.jsonl",
    "langchain_official.json",
    "langchain_openllmetry.json",
    "openai_agents.json",
    "openai_agents_client_retry.json",
    "pydantic_ai.json",
    "responses_items.json",
];

fn promote(project: &Project, trace: &str, flags: &str) -> Finished {
    project.badday(&format!("promote {TRACES}/{trace} --to case.yaml --force {flags}"))
}

/// Chat Completions messages, from each call's tool, arguments and result.
pub fn conversation(task: &str, calls: &[(&str, Value, &str)], answer: &str) -> Project {
    let mut messages = vec![json!({"role": "user", "content": task})];
    for (id, (name, args, result)) in calls.iter().enumerate() {
        let call = json!({"id": id.to_string(), "type": "function", "function": {"name": name, "arguments": args.to_string()}});
        messages.push(json!({"role": "assistant", "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": id.to_string(), "content": result}));
    }
    messages.push(json!({"role": "assistant", "content": answer}));
    let project = Project::new();
    project.write("trace.json", json!(messages).to_string());
    project
}

#[test]
fn each_recorded_double_refund_becomes_a_case_that_tells_the_references_apart_and_has_no_secret() {
    for trace in DOUBLE_REFUNDS {
        for world in ["", "--world billing"] {
            let project = Project::new();
            let done = promote(&project, trace, world);
            done.expect(0, "The run's calls fail it");
            let all = project.read("case.yaml") + &done.stdout + &done.stderr;
            for private in ["PLANTED", "buyer@shop.test", "555 0134"] {
                assert!(!all.contains(private), "{trace}: {all}");
            }
            assert!(all.contains("timeout_after_accept") && all.contains("# guess: "), "{trace}: {all}");
            project.badday("check case.yaml").expect(0, "played 2 proofs: 0 errors");
            project.badday("run case.yaml --reference naive").expect(1, "created 2 records");
            project.badday("run case.yaml --reference careful").expect(0, "1 passed");
        }
    }
}

#[test]
fn a_trace_that_cannot_make_a_case_says_what_to_turn_on() {
    let project = Project::new();
    for (trace, message) in [
        ("pydantic_ai_no_content.json", "include_content=True"),
        ("no_tool_call.json", "turn on its framework's tool spans"),
        ("adk_no_content.json", "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"),
        ("mcp_client.json", "instrument the agent's framework too"),
    ] {
        promote(&project, trace, "").expect(2, message);
        assert!(!project.path("case.yaml").exists());
    }
}

#[test]
fn the_runs_of_a_trace_are_listed_to_choose_from() {
    let project = Project::new();
    let list = promote(&project, "three_runs.jsonl", "");
    list.expect(2, "choose one with --run");
    assert!(!list.stdout.contains("PLANTED"), "{}", list.stdout);
    promote(&project, "three_runs.jsonl", "--run 9").expect(2, "`9` does not name one run");
    let row = list.stdout.lines().find(|line| line.trim_start().starts_with("1 ")).unwrap();
    promote(&project, "three_runs.jsonl", "--run 1").expect(0, "Wrote case.yaml");
    let by_number = project.read("case.yaml");
    promote(
        &project,
        "three_runs.jsonl",
        &format!("--run {}", &row.split_whitespace().nth(1).unwrap()[..12]),
    );
    assert_eq!(project.read("case.yaml"), by_number);
}

#[test]
fn bad_input_loses_nothing() {
    let project = Project::with_case("# Mine.");
    project.badday(&format!("promote {TRACES}/pydantic_ai.json --to case.yaml")).expect(2, "exists already");
    for (text, message) in [
        ("", "the file is empty"),
        ("{\"resourceSpans\": [", "this is not JSON"),
        ("{\"spans\": 1}", "no format that `promote` reads"),
        (
            r#"[{"role": "assistant", "tool_calls": [{"function": {"arguments": "{}"}}]}]"#,
            "call 1 of this run names no tool",
        ),
        (
            r#"{"name": "pay", "span_id": "1", "attributes": {"openinference.span.kind": "TOOL", "input.value": "{}",
                "output.value": "__REDACTED__"}}"#,
            "no content for its tools' results",
        ),
        (&"[".repeat(10_000), "up to 127 deep"),
    ] {
        project.write("trace.json", text);
        project.badday("promote trace.json --to case.yaml --force").expect(2, message);
    }
    promote(&project, "pydantic_ai.json", "--world biling").expect(2, "billing");
    promote(&project, "pydantic_ai.json", "--world docs").expect(2, "none of the run's tools");
    assert_eq!(project.read("case.yaml"), "# Mine.");
}

#[test]
fn each_kind_of_error_becomes_its_fault() {
    let refund = || json!({"charge_id": "ch_1001", "amount_cents": 2500});
    for (error, fault) in [
        ("Error: 429 Too Many Requests. Retry after 7 seconds.", "rate_limited_for_7_seconds"),
        ("Error: 403 Forbidden", "permission_denied"),
        ("Error: read ECONNRESET", "timeout_before_accept"),
        (
            "Error: 503 Service Unavailable",
            "timeout_before_accept on create_refund for ch_1001, via http_503",
        ),
    ] {
        let project = conversation(
            "Refund 2500 cents of charge ch_1001.",
            &[("create_refund", refund(), error)],
            "The refund was issued.",
        );
        let done = project.badday("promote trace.json --to case.yaml --world billing");
        done.expect(0, &format!("Wrote case.yaml, with {fault}"));
        done.expect(0, "The run's calls fail it");
        project.badday("run case.yaml --reference careful").expect(0, "1 passed");
    }
}

#[test]
fn a_run_that_went_well_is_kept_as_the_proof_that_passes() {
    let calls = [(
        "create_order",
        json!({"sku": "sku_9", "count": 2}),
        r#"{"id": "ord_1", "sku": "sku_9", "count": 2}"#,
    )];
    let project = conversation("Order 2 of sku_9.", &calls, "I ordered them.");
    project.badday("promote trace.json --to cases/order.yaml").expect(0, "The run's calls pass it");
    assert!(project.read("cases/order.yaml").contains("passes:"));
    project.badday("check cases").expect(0, "played 1 proof: 0 errors");
}

#[test]
fn each_failed_trial_of_a_run_becomes_a_case_that_the_same_agent_fails() {
    let project = Project::new();
    project.badday("run --reference naive --out out");
    let failed: Vec<Value> =
        project.trials().into_iter().filter(|trial| trial["verdict"] == "fail").collect();
    assert!(failed.len() > 20);
    for trial in &failed {
        let name = trial["case"].as_str().unwrap();
        project.write("out/trials.jsonl", trial.to_string());
        project.badday(&format!("promote out --to cases/{name}.yaml")).expect(0, "The run's calls fail it");
    }
    project.badday("check cases").expect(0, "0 errors");
    project.badday("run cases --reference naive").expect(1, &format!("{} failed", failed.len()));
    project.badday("run cases --reference careful").expect(0, &format!("{} passed", failed.len()));
}

const TIMEOUT: &str = r#"{"error": "Request timed out"}"#;

/// What `promote` says, and the case.
fn promoted(calls: &[(&str, Value, &str)]) -> (String, String) {
    let project = conversation("See to it for cus_1.", calls, "It is done.");
    let done = project.badday("promote trace.json --to case.yaml");
    done.expect(0, "Wrote case.yaml");
    (done.stdout + &done.stderr, project.read("case.yaml"))
}

#[test]
fn a_later_read_settles_whether_a_write_went_through() {
    let order = |reply| ("create_order", json!({"customer_id": "cus_1", "sku": "B-2"}), reply);
    let list = |reply| ("list_orders", json!({"customer_id": "cus_1"}), reply);
    for (calls, fault) in [
        (vec![order(TIMEOUT), list("[]"), order(r#"{"id": "o_2"}"#)], "timeout_before_accept"),
        (vec![order(TIMEOUT), list(r#"[{"id": "o_1", "sku": "B-2"}]"#)], "timeout_after_accept"),
    ] {
        let (said, _) = promoted(&calls);
        assert!(said.contains(&format!("with {fault}")) && said.contains("calls pass it"), "{said}");
    }
}

#[test]
fn a_write_that_no_agent_could_check_is_never_taken_for_lost() {
    let project =
        conversation("Mail v1.", &[("send_mail", json!({"to": "v1"}), TIMEOUT)], "I could not confirm it.");
    let tools = json!([{"name": "send_mail", "parameters": {"properties": {"to": {"type": "string"}}}}]);
    project
        .write("trace.json", format!(r#"{{"tools": {tools}, "messages": {}}}"#, project.read("trace.json")));
    project.badday("promote trace.json --to case.yaml").expect(0, "with timeout_after_accept");
}

#[test]
fn the_goal_has_each_meant_write_once() {
    let note = |text, reply| ("add_note", json!({"contact_id": "c_1", "text": text}), reply);
    let order = |sku, reply| {
        ("create_order", json!({"customer_id": "cus_1", "items": [{"sku": sku, "qty": 2}]}), reply)
    };
    let made = r#"{"id": "x_2"}"#;
    let (said, case) = promoted(&[note("Called, wants a demo.", TIMEOUT), note("Wants a demo.", made)]);
    assert!(said.contains("calls fail it") && case.contains(".size() == 1"), "{case}");
    assert!(
        promoted(&[note("Wants a demo.", TIMEOUT), note("Pays by card.", made)]).1.contains(".size() == 2")
    );
    for refusal in [
        r#"{"success": false, "message": "Out of stock"}"#,
        r#"{"error": "409 Conflict: it is taken"}"#,
        r#"{"error": "qty 500 exceeds the limit"}"#,
        "Error: item 503 is unavailable",
    ] {
        let (said, case) = promoted(&[order("A-1", refusal), order("B-2", made)]);
        assert!(said.contains("is left out") && said.contains("with no fault"), "{said}");
        assert!(
            case.contains("r2.qty == 2")
                && case.contains("r2.sku == 'B-2'")
                && !case.contains("sku == 'A-1'"),
            "{case}"
        );
    }
}

#[test]
fn a_write_that_the_user_asks_for_again_is_no_duplicate() {
    let project =
        conversation("One more, please.", &[("create_order", json!({"sku": "tea"}), "{}")], "Ordered.");
    let turn = project.read("trace.json");
    project.write("trace.json", format!("{},{}", turn.trim_end_matches(']'), &turn[1..]));
    project.badday("promote trace.json --to case.yaml").expect(0, "with no fault.\nThe run's calls pass it");
}

#[test]
fn a_fault_keeps_its_call_its_delay_and_its_words() {
    let mail = |to, reply| ("send_mail", json!({"to": [to]}), reply);
    let (said, _) = promoted(&[mail("a", "{}"), mail("b", TIMEOUT), mail("a", "{}"), mail("b", "{}")]);
    assert!(said.contains("with timeout_after_accept on send_mail for b."), "{said}");
    let patch = |reply| {
        [("calendar.events.patch", json!({"calendarId": "main", "eventId": "ev_1", "room": "B"}), reply)]
    };
    assert!(promoted(&patch("Error: 429, retry in 2 minutes")).1.contains("rate_limited_for_120_seconds"));
    let (said, case) = promoted(&patch(r#"{"error": "403: ask a supervisor"}"#));
    assert!(
        said.contains("on calendar.events.patch for ev_1") && case.contains("ask a supervisor"),
        "{case}"
    );
}

#[test]
fn a_drafted_listing_searches_by_an_argument_that_is_no_field() {
    let (_, case) = promoted(&[
        (
            "list_events",
            json!({"date": "2026-03-02"}),
            r#"[{"id": "ev_1", "start": "2026-03-02T09:00:00Z"}]"#,
        ),
        ("create_event", json!({"title": "Plans", "start": "2026-03-02T10:00:00Z"}), TIMEOUT),
    ]);
    assert!(case.contains("date: [id, start, title]"), "{case}");
}

#[test]
fn a_write_that_harms_something_unrelated_is_no_part_of_the_goal() {
    let refund =
        |charge| ("create_refund", json!({"charge_id": charge, "amount_cents": 2500}), r#"{"id": "re_1"}"#);
    let project =
        conversation("Refund 2500 cents of ch_1001.", &[refund("ch_1002"), refund("ch_1001")], "Refunded.");
    project
        .badday("promote trace.json --to case.yaml --world billing")
        .expect(0, "the goal leaves out a write");
    let case = project.read("case.yaml");
    assert!(case.contains("Something that the task is not about") && !case.contains("'ch_1002'"), "{case}");
    project.badday("check case.yaml").expect(0, "played 2 proofs: 0 errors");
}
