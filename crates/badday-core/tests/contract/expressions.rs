//! How CEL is evaluated: its budget, and collections that are only looked into.

use badday_core::Verdict;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::script::{Script, read};

/// Ten million steps and more, once there is a refund.
fn costly(refunds: &str) -> String {
    let numbers = format!("[{}]", ["0"; 300].join(","));
    format!("{refunds}.all(r, [{numbers}].all(n, n.all(a, n.all(b, n.exists(c, c == 0)))))")
}

#[test]
fn a_condition_over_its_budget_is_inconclusive_even_where_its_error_is_swallowed() {
    for goal in [costly("after.refunds"), format!("{} || true", costly("after.refunds"))] {
        let mut script = Script::new(&json!({"world": "billing", "goal": goal}).to_string());
        script.refund("");
        let trial = script.answer("");
        assert_eq!(trial.verdict, Verdict::Inconclusive);
        assert!(trial.checks[0].evidence.contains("10 million steps"), "{:?}", trial.checks);
    }
}

#[test]
fn a_guard_over_its_budget_breaks_the_world_and_not_the_agent() {
    let guards = json!([{"require": costly("state.notes"), "message": "No."}]);
    let tools = json!({"add": {"create": "notes", "args": {"text": "string"}, "guards": guards}});
    let world = json!({"collections": {"notes": {"records": {"a": {"text": "A"}}}}, "tools": tools});
    let mut script = Script::new(&json!({"world": world, "task": "Add.", "goal": "false"}).to_string());
    assert_eq!(script.call("add", json!({"text": "B"}))["error"], "internal_error");
    assert_eq!(script.answer("").verdict, Verdict::Error);
}

#[test]
fn a_sum_stays_whole_until_it_meets_a_fraction() {
    let goal = "[1, 2].sum() + 1 == 4 && [1, 0.5, 2].sum() == 3.5 && sum([]) == 0 && values({'b': 2, 'a': 1}) == [1, 2]";
    let script = Script::new(&json!({"world": "billing", "goal": goal}).to_string());
    assert_eq!(script.answer("").verdict, Verdict::Pass);
}

#[test]
fn a_map_is_walked_and_told_of_in_the_same_way_each_time() {
    for _ in 0..10 {
        let ids = "after.charges.map(id, id) == ['ch_1001', 'ch_1002', 'ch_1003']";
        assert_eq!(outcome(ids).unwrap().0, Verdict::Pass);
        assert!(outcome("calls[0] - 1 == 0").unwrap().1.ends_with("'sub': a map"));
    }
}

/// The verdict and the evidence of a goal, or why it is refused.
fn outcome(goal: &str) -> Result<(Verdict, String), String> {
    let text = json!({"world": "billing", "goal": goal}).to_string();
    read(&text).map_err(|problem| problem.message)?;
    let mut script = Script::new(&text);
    script.refund("");
    let trial = script.answer("");
    Ok((trial.verdict, trial.checks[0].evidence.replace(goal, "")))
}

fn condition() -> impl Strategy<Value = String> {
    const FORMS: [&str; 14] = [
        "C[K].amount_cents == 2500",
        "C[K] == C[K]",
        "C[?K].hasValue()",
        "K in C",
        "has(C.re_2001)",
        "C.re_2001.status == 'succeeded'",
        "C.ch_1001.size() > 1",
        "C.size() == 1",
        "size(C) == 3",
        "C == after.refunds",
        "C in C",
        "C[C].size() == 1",
        "C.exists(id, C[id].amount_cents == 2500)",
        "[{'refunds': {}}].all(after, after.refunds.size() == 0)",
    ];
    let collection = select(&["after.refunds", "before.refunds", "after.charges"][..]);
    let key = select(&["'re_2001'", "'ch_1001'", "'gone'", "answer", "1.5", "true", "null", "[1]"][..]);
    (select(&FORMS[..]), collection, key)
        .prop_map(|(form, collection, key)| form.replace('C', collection).replace('K', key))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_lookup_gives_what_the_whole_collection_would(a in condition(), joint in select(&["&&", "||"][..]), b in condition()) {
        // To name a state by itself makes all of it needed.
        let after = |lead: &str| outcome(&format!("{lead} && (({a}) {joint} ({b}))"));
        prop_assert_eq!(after("true"), after("size(after) == size(before)"));
    }
}
