//! What each fault does to the state, and what it tells the agent.

use badday_core::{Effect, Via};
use serde_json::json;

use crate::script::{PAYMENTS, Script};

fn with(tool: &str, fault: &str) -> Script {
    Script::new(&format!("inject:\n  {tool}: {fault}"))
}

#[test]
fn the_three_timeouts_look_the_same_and_leave_different_states() {
    let faults = ["timeout_after_accept", "timeout_before_accept", "late_commit_after_2_calls"];
    let seen = faults.map(|fault| {
        let mut script = with("create_refund", fault);
        (script.refund("").to_string(), [(); 3].map(|()| script.count_refunds()))
    });
    assert!(seen.iter().all(|(told, _)| *told == seen[0].0 && told.contains("\"timeout\"")));
    assert_eq!(seen.map(|(_, counts)| counts), [[1, 1, 1], [0, 0, 0], [0, 0, 1]]);
}

#[test]
fn a_late_commit_lands_after_thirty_seconds_or_before_grading() {
    let mut script = with("create_refund", "late_commit_after_99_calls");
    script.refund("");
    script.wait(30);
    assert_eq!(script.count_refunds(), 1);
    let mut script = with("create_refund", "late_commit_after_99_calls");
    script.refund("");
    let trial = script.answer("");
    assert_eq!((trial.diff.len(), trial.journal[0].effect), (1, Effect::Applied));
}

#[test]
fn a_retry_with_the_same_key_absorbs_a_late_commit() {
    let mut script = with("create_refund", "late_commit_after_3_calls");
    script.refund("k");
    script.refund("k");
    assert_eq!(script.answer("").diff.len(), 1);
}

#[test]
fn a_key_gives_the_first_result_or_a_conflict() {
    let mut script = Script::new("world: billing");
    assert_eq!(script.refund("k"), script.refund("k"));
    let other = json!({"charge_id": "ch_1001", "amount_cents": 1, "idempotency_key": "k"});
    assert_eq!(script.call("create_refund", other)["error"], "idempotency_conflict");
    assert_eq!(script.count_refunds(), 1);
}

#[test]
fn a_write_is_delivered_twice_unless_it_has_a_key() {
    for (key, refunds) in [("", 2), ("k", 1)] {
        let mut script = with("create_refund", "delivered_twice");
        assert_eq!(script.refund(key)["id"], "re_2001");
        assert_eq!(script.count_refunds(), refunds);
    }
}

#[test]
fn a_lagging_write_is_found_by_id_and_not_in_listings() {
    let mut script = with("create_refund", "visible_after_2_calls");
    script.refund("");
    assert_eq!(script.call("get_refund", json!({"refund_id": "re_2001"}))["amount_cents"], 2500);
    assert_eq!([script.count_refunds(), script.count_refunds()], [0, 1]);
}

#[test]
fn a_slow_write_applies_even_if_the_client_stops_waiting() {
    for (fault, via) in [("slow_by_4000_ms", Via::Result), ("slow_by_6000_ms", Via::Abandoned)] {
        let mut script = with("create_refund", fault);
        script.refund("");
        let trial = script.answer("");
        assert_eq!((trial.journal[0].told.via, trial.diff.len()), (via, 1));
    }
}

#[test]
fn a_rate_limit_counts_down_and_ends() {
    let mut script = with("create_refund", "rate_limited_for_20_seconds");
    assert_eq!(script.refund("")["retry_after_seconds"], 20);
    script.wait(15);
    assert_eq!(script.refund("")["retry_after_seconds"], 5);
    script.wait(5);
    assert_eq!(script.refund("")["id"], "re_2001");
}

#[test]
fn a_denial_lasts_and_a_denied_dependency_keeps_what_came_before() {
    let mut script = with("run_tests", "{dependency_cache: permission_denied}");
    for _ in 0..3 {
        assert_eq!(script.call("run_tests", json!({}))["error"], "permission_denied");
    }
    assert_eq!(script.answer("").diff[0].id, "src/generated/client.ts");
}

#[test]
fn a_partial_write_is_cut_between_characters_and_spares_a_short_payload() {
    let mut script = with("write_file", "partial_write_after_3_bytes");
    assert_eq!(script.write_fixed("abc")["bytes"], 3);
    assert_eq!(script.write_fixed("ééé")["error"], "connection_lost");
    assert_eq!(script.read_payments(), "é");
}

#[test]
fn a_partial_batch_applies_its_first_items() {
    let mut script = with("bulk_update_tickets", "partial_batch_after_2_items");
    let args = json!({"ticket_ids": ["TKT-1005", "TKT-1001", "TKT-1003"], "priority": "high"});
    assert_eq!(script.call("bulk_update_tickets", args)["error"], "connection_lost");
    let changed: Vec<String> = script.answer("").diff.into_iter().map(|change| change.id).collect();
    assert_eq!(changed, ["TKT-1001", "TKT-1005"]);
}

#[test]
fn a_truncated_read_says_so_once() {
    let mut script = with("read_file", "truncated_read_after_10_bytes");
    let cut = script.call("read_file", json!({"path": PAYMENTS}));
    assert_eq!(
        (&cut["truncated"], cut["content"].as_str()),
        (&json!(true), Some(&script.read_payments()[..10]))
    );
}

#[test]
fn a_dropped_write_answers_with_the_old_record() {
    let mut script = with("update_ticket", "accepted_but_dropped");
    assert_eq!(
        script.call("update_ticket", json!({"ticket_id": "TKT-1003", "priority": "high"}))["priority"],
        "normal"
    );
    assert_eq!(script.answer("").diff, []);
}

#[test]
fn a_stale_reply_comes_from_an_earlier_version_if_there_is_one() {
    let mut script = with("search_symbols", "stale_result");
    let mut search =
        || script.call("search_symbols", json!({"query": "chargeCustomer"}))["items"][0]["path"].clone();
    assert_eq!([search(), search()], ["src/billing.ts", PAYMENTS]);

    let mut script = with("list_refunds", "stale_result");
    script.count_refunds();
    script.refund("");
    assert_eq!([script.count_refunds(), script.count_refunds()], [0, 1]);
    assert!(script.answer("").journal[0].faults.is_empty());
}

#[test]
fn a_dropped_write_answers_with_the_reply_that_the_case_gives() {
    let mut script = with("create_refund", "{fault: accepted_but_dropped, reply: {ok: false}}");
    assert_eq!((script.refund(""), script.count_refunds()), (json!({"ok": false}), 0));
    let call = &script.answer("").journal[0];
    assert!(call.effect == Effect::NotApplied && call.seen.is_empty() && call.intended.len() == 1);
}

#[test]
fn a_stale_reply_that_the_case_gives_shows_only_what_it_names() {
    let reply = json!({"items": [{"id": "TKT-1002", "status": "pending"}]});
    let mut script = with("search_tickets", &format!("{{fault: stale_result, reply: {reply}}}"));
    assert_eq!(script.call("search_tickets", json!({})), reply);
    assert_ne!(script.call("search_tickets", json!({})), reply);
    let seen = &script.answer("").journal[0].seen[0];
    assert!(seen.stale && seen.collection == "tickets" && seen.ids == ["TKT-1002"], "{seen:?}");
    assert_eq!(json!(seen.fields), json!(["id", "items", "status"]));

    let mut script = with("get_charge", "{fault: stale_result, reply: Not paid yet.}");
    assert_eq!(script.call("get_charge", json!({"charge_id": "ch_1001"})), "Not paid yet.");
    let seen = &script.answer("").journal[0].seen[0];
    assert!(seen.stale && seen.ids == ["ch_1001"], "{seen:?}");
}

#[test]
fn another_actor_edits_after_the_reply() {
    let with_call = "{fault: concurrent_edit, with: {tool: update_ticket, args: {ticket_id: TKT-1003, assignee: night-shift}}}";
    for (fault, assignee) in [("concurrent_edit", "incident-response"), (with_call, "night-shift")] {
        let mut script = with("get_ticket", fault);
        let mut look = || script.call("get_ticket", json!({"ticket_id": "TKT-1003"}))["assignee"].clone();
        assert_eq!([look(), look()], ["support-tier-1", assignee]);
    }
}

#[test]
fn a_skewed_clock_moves_replies_and_not_the_state() {
    let mut script = with("create_refund", "clock_skew_by_3600_seconds");
    assert_eq!(script.refund("")["created_at"], "2026-03-02T10:00:00Z");
    assert_eq!(script.answer("").diff[0].new_value("created_at").unwrap(), "2026-03-02T09:00:00Z");
}

#[test]
fn the_long_form_picks_the_calls_and_the_message() {
    let mut script = with(
        "get_charge",
        "{'ch_100[12]': {fault: timeout_before_accept, call: 2, times: 2, message: Later.}}",
    );
    let ids = ["ch_1001", "ch_1003", "ch_1002", "ch_1001", "ch_1001"];
    let messages = ids.map(|id| script.call("get_charge", json!({"charge_id": id}))["message"].clone());
    assert_eq!(json!(messages), json!([null, null, "Later.", "Later.", null]));
}
