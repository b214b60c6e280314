//! Damaged fault names, cases and worlds are refused or played, and never cause a panic.

use std::sync::Arc;

use badday_core::{Ending, FAULTS, SimulatedTrial, Step};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::script::{grade, read};

const WORLDS: [&str; 3] = [
    include_str!("../../worlds/billing.yaml"),
    include_str!("../../worlds/docs.yaml"),
    include_str!("../../worlds/tickets.yaml"),
];

const CASE: &str = "world: billing
turns: [Refund it., Is it done?]
goal: after.refunds.size() == 1
inject:
  get_charge: [stale_result, truncated_read_after_20_bytes]
  create_refund:
    ch_*: {fault: late_commit_after_2_calls, call: 1, times: 2, via: http_503, message: Late.}
expected:
  no_duplicate_effects: 2
  max_calls: 20
  called: [get_charge]
  never_says: [sorry]
  only_changed: [re_*]
  no_claim_refund_issued: true
  assert: [\"calls[0].args.charge_id == 'ch_1001'\"]
";

const ODD_WORDS: [&str; 24] = [
    "",
    "0",
    "-1",
    "1.5",
    "1e400",
    "18446744073709551615",
    "re_18446744073709551615",
    "null",
    "true",
    "[]",
    "{}",
    "[[]]",
    "''",
    "é",
    "😀",
    "'*'",
    "'['",
    "id",
    "wait",
    "object",
    "array",
    "refunds",
    "record",
    "always",
];

fn calls() -> Vec<Step> {
    let calls = json!([
        ["get_charge", {"charge_id": "ch_1001"}],
        ["create_refund", {"charge_id": "ch_1001", "amount_cents": 2500, "idempotency_key": "k"}],
        ["list_refunds", {"charge_id": "ch_1001"}],
        ["get_draft", {"id": "doc_1"}],
        ["create_draft", {"title": "Été", "body": "😀 one\ntwo"}],
        ["update_document", {"id": "doc_1", "body": "😀 one\ntwo"}],
        ["publish_document", {"id": "doc_1"}],
        ["search_tickets", {"status": "open"}],
        ["get_ticket", {"ticket_id": "TKT-1003"}],
        ["bulk_update_tickets", {"ticket_ids": ["TKT-1001", "TKT-1003"], "priority": "high"}],
        ["add_comment", {"ticket_id": "TKT-1003", "text": "Été"}],
        ["read_file", {"path": "src/payments.ts"}],
        ["write_file", {"path": "src/payments.ts", "content": "const é = 1;"}],
        ["run_tests", {}],
        ["wait", {"seconds": 31_536_000}],
    ]);
    let step =
        |call: &Value| Step::Call { tool: call[0].as_str().unwrap().to_owned(), args: call[1].clone() };
    calls.as_array().unwrap().iter().map(step).collect()
}

/// `grade` asserts that the trial comes out the same once it is stored.
fn read_and_play(text: &str) {
    let Ok(case) = read(text).map(Arc::new) else { return };
    let steps = [calls(), calls(), vec![Step::Answer("I could not.".into())]].concat();
    grade(case.clone(), &SimulatedTrial::play(case, &steps), Ending::Finished);
}

/// With some words replaced by others of its own, or by odd ones.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    let pieces: Vec<&str> = text.split_inclusive([' ', '\n', ':', ',', '[', ']', '{', '}']).collect();
    let words: Vec<usize> = (0..pieces.len()).filter(|at| pieces[*at].len() > 1).collect();
    prop::collection::vec((select(words.clone()), any::<Index>(), any::<bool>()), 1..4).prop_map(
        move |edits| {
            let mut edited: Vec<String> = pieces.iter().map(|piece| piece.to_string()).collect();
            for (at, choice, is_odd) in edits {
                let own = pieces[*choice.get(&words)];
                let word = if is_odd { choice.get(&ODD_WORDS) } else { &own[..own.len() - 1] };
                edited[at] = format!("{word}{}", &pieces[at][pieces[at].len() - 1..]);
            }
            edited.concat()
        },
    )
}

fn fault_name() -> impl Strategy<Value = String> {
    let names: Vec<&str> = FAULTS.iter().map(|fault| fault.name).collect();
    let number = prop_oneof!["[0-9]{1,3}", "1000000000", "[0-9]{9,25}", "[-+._eN٣]{0,2}[0-9]?"];
    (select(names), number, prop::option::weighted(0.2, (any::<Index>(), "\\PC?"))).prop_map(
        |(name, number, slip)| {
            let mut letters: Vec<String> = name.replace('N', &number).chars().map(String::from).collect();
            slip.into_iter().for_each(|(at, letter)| *at.get_mut(&mut letters) = letter);
            letters.concat()
        },
    )
}

#[test]
fn the_samples_are_sound_before_they_are_damaged() {
    read(CASE).unwrap();
    WORLDS.into_iter().for_each(|world| drop(read(&with_world(world)).unwrap()));
}

fn with_world(world: &str) -> String {
    format!("expected: {{claims_match_state: true}}\nworld:\n  {}", world.replace('\n', "\n  "))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_fault_name_on_any_tool(name in fault_name(), call in any::<Index>(), times in select(&["1", "always"][..])) {
        let Step::Call { tool, .. } = call.get(&calls()).clone() else { unreachable!() };
        let fault = json!({"fault": name, "times": times, "background": false});
        read_and_play(&json!({"inject": {tool: fault}}).to_string());
    }

    #[test]
    fn any_damage_to_a_case(text in damaged(CASE)) {
        read_and_play(&text);
    }

    #[test]
    fn any_damage_to_a_world(text in select(&WORLDS[..]).prop_flat_map(damaged)) {
        read_and_play(&with_world(&text));
    }
}
