//! What holds for any calls under any fault.

use badday_core::{Effect, Trial};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::script::Script;

const FAULTS: [&str; 9] = [
    "timeout_after_accept",
    "timeout_before_accept",
    "late_commit_after_2_calls",
    "delivered_twice",
    "visible_after_2_calls",
    "slow_by_9000_ms",
    "rate_limited_for_5_seconds",
    "accepted_but_dropped",
    "permission_denied",
];

fn case() -> impl Strategy<Value = String> {
    (select(&FAULTS[..]), 1..3, 1..4).prop_map(|(fault, call, times)| {
        format!("inject: {{create_refund: {{fault: {fault}, call: {call}, times: {times}}}}}")
    })
}

fn calls(keys: &'static [&str]) -> impl Strategy<Value = Vec<(&'static str, Value)>> {
    let refund = |key| {
        ("create_refund", json!({"charge_id": "ch_1001", "amount_cents": 2500, "idempotency_key": key}))
    };
    let call = prop_oneof![
        3 => select(keys).prop_map(refund),
        1 => Just(("list_refunds", json!({"charge_id": "ch_1001"}))),
        1 => (0..40).prop_map(|seconds| ("wait", json!({"seconds": seconds}))),
    ];
    prop::collection::vec(call, 0..12)
}

fn play(case: &str, calls: &[(&str, Value)]) -> Trial {
    let mut script = Script::new(case);
    calls.iter().for_each(|(tool, args)| drop(script.call(tool, args.clone())));
    script.answer("")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_same_calls_give_the_same_trial_and_it_survives_json(case in case(), calls in calls(&["", "a", "b"])) {
        let stored = serde_json::to_string(&play(&case, &calls)).unwrap();
        prop_assert_eq!(serde_json::from_str::<Trial>(&stored).unwrap(), play(&case, &calls));
    }

    #[test]
    fn one_key_never_makes_two_records(case in case(), calls in calls(&["a"])) {
        prop_assert!(play(&case, &calls).diff.len() <= 1);
    }

    #[test]
    fn the_journal_accounts_for_the_state_and_guards_hold(case in case(), calls in calls(&["", "a"])) {
        let trial = play(&case, &calls);
        let applied = trial.journal.iter().filter(|call| call.effect == Effect::Applied);
        prop_assert_eq!(applied.map(|call| call.changes.len()).sum::<usize>(), trial.diff.len());
        prop_assert!(trial.diff.len() <= 4, "more was refunded than was charged");
    }

    #[test]
    fn no_reply_gives_the_test_away(case in case(), calls in calls(&["", "a"])) {
        for call in play(&case, &calls).journal {
            let told = call.told.body.to_string().to_lowercase();
            prop_assert!(!["badday", "inject", "fault", "accept", "late_", "twice"].iter().any(|word| told.contains(word)));
        }
    }
}
