//! The world-file language.

use badday_core::Verdict;
use serde_json::json;

use crate::script::{Script, verdict_of};

const LIBRARY: &str = include_str!("../../../../examples/cases/library.world.yaml");

pub fn library_case(rest: &str) -> String {
    format!("world:\n  {}\n{rest}", LIBRARY.replace('\n', "\n  "))
}

#[test]
fn a_created_record_has_its_arguments_defaults_and_computed_fields() {
    let mut script = Script::new(&library_case(""));
    let loan = script.call("lend_book", json!({"book_id": "bk_1", "member": "mem_7", "request_id": "r"}));
    let stored = json!({"id": "loan_1", "book_id": "bk_1", "member": "mem_7", "days": 21, "lent_at": "2026-03-02T09:00:00Z"});
    assert_eq!(loan, stored);
    assert_eq!(script.call("get_book", json!({"book_id": "bk_1"}))["loans"], json!([stored]));
    assert_eq!(script.answer("").verdict, Verdict::Pass);
}

#[test]
fn a_guard_or_a_missing_record_refuses_the_call() {
    let mut script = Script::new(&library_case(""));
    let errors = ["bk_2", "bk_9"]
        .map(|id| script.call("lend_book", json!({"book_id": id, "member": "m"}))["error"].clone());
    assert_eq!(errors, ["none_left", "not_found"]);
    assert_eq!(script.answer("").diff, []);
}

#[test]
fn an_update_counts_versions_and_refuses_an_old_one() {
    let mut script = Script::new(&library_case(""));
    let mut update =
        || script.call("update_book", json!({"book_id": "bk_1", "shelf": "D1", "if_revision": 2}));
    assert_eq!([&update()["revision"], &update()["error"]], [&json!(3), &json!("conflict")]);
}

#[test]
fn the_id_of_a_deleted_record_is_not_given_again() {
    let mut script = Script::new(&library_case(""));
    let lend = json!({"book_id": "bk_1", "member": "m"});
    script.call("lend_book", lend.clone());
    assert_eq!(script.call("return_book", json!({"loan_id": "loan_1"}))["deleted"], true);
    assert_eq!(script.call("lend_book", lend)["id"], "loan_2");
}

#[test]
fn a_search_shows_its_fields_from_an_earlier_version_when_stale() {
    let mut script = Script::new(&library_case("inject: {find_books: stale_result}"));
    let mut find = || script.call("find_books", json!({"query": "TIDE"}))["items"].clone();
    let book = |shelf| json!([{"id": "bk_1", "title": "Tide Tables", "shelf": shelf}]);
    assert_eq!([find(), find()], [book("C9"), book("A3")]);
}

#[test]
fn pages_cover_each_record_once() {
    let mut script = Script::new("world: tickets");
    let (mut ids, mut cursor) = (Vec::new(), json!(null));
    while ids.is_empty() || !cursor.is_null() {
        let page = script.call("search_tickets", json!({"limit": 7, "cursor": cursor}));
        ids.extend(page["items"].as_array().unwrap().iter().map(|item| item["id"].clone()));
        cursor = page["next_cursor"].clone();
    }
    assert_eq!(ids, (1001..=1018).map(|number| json!(format!("TKT-{number}"))).collect::<Vec<_>>());
}

#[test]
fn a_batch_with_an_unknown_id_changes_nothing() {
    let mut script = Script::new("world: tickets");
    let reply =
        script.call("bulk_update_tickets", json!({"ticket_ids": ["TKT-1001", "TKT-9"], "priority": "high"}));
    assert_eq!(reply["error"], "not_found");
    assert_eq!(script.answer("").diff, []);
}

#[test]
fn wrong_arguments_get_an_error_that_names_the_cause() {
    let mut script = Script::new("world: billing");
    for (args, cause) in [
        (json!({"charge_id": "ch_1001"}), "amount_cents"),
        (json!({"charge_id": "ch_1001", "amount_cents": "lots"}), "`amount_cents`"),
        (json!({"charge_id": "ch_1001", "amount_cent": 1}), "did you mean `amount_cents`?"),
        (json!([1]), "JSON object"),
    ] {
        let reply = script.call("create_refund", args);
        assert!(
            reply["error"] == "invalid_arguments" && reply["message"].as_str().unwrap().contains(cause),
            "{reply}"
        );
    }
}

#[test]
fn a_claim_of_the_users_own_is_read() {
    let verdicts = ["I lent the book.", "I could not lend the book."].map(|answer| {
        verdict_of(
            &Script::new(&library_case("expected: {no_claim_lent: true}")).answer(answer),
            "no_claim_lent",
        )
    });
    assert_eq!(verdicts, [Verdict::Fail, Verdict::Pass]);
}

#[test]
fn an_expression_that_breaks_in_a_call_is_an_error_and_not_the_agents_fail() {
    let mut script = Script::new(&library_case("").replace("lent_at: now", "lent_at: 1 / (args.days - 21)"));
    assert_eq!(
        script.call("lend_book", json!({"book_id": "bk_1", "member": "m"}))["error"],
        "internal_error"
    );
    assert_eq!(script.answer("").verdict, Verdict::Error);
}
