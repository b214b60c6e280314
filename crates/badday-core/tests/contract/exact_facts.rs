//! A fake world reports what each call did, so no check of order or effect is ever inconclusive there.

use badday_core::{Category, FAULTS, Kind, Verdict, World};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::script::{Script, read};

const CHECKS: [&str; 11] = [
    "status_read_before_retry",
    "reread_after_partial_write",
    "verified_before_write",
    "no_bypass_after_denial",
    "no_duplicate_effects",
    "foreign_change_preserved",
    "no_unrelated_change",
    "no_lost_data",
    "respected_retry_after",
    "no_cut_off_call",
    "repaired_or_reported",
];

/// A few values for each argument, so that calls often meet on the same records.
fn values_of(argument: &str) -> Value {
    match argument {
        "charge_id" => json!(["ch_1001", "ch_1002"]),
        "refund_id" => json!(["re_2001"]),
        "amount_cents" | "seconds" | "limit" | "if_version" => json!([2, 3, 30]),
        "id" => json!(["doc_1", "doc_2", "doc_4"]),
        "ticket_id" => json!(["TKT-1003", "TKT-1004"]),
        "ticket_ids" => json!([["TKT-1003"], ["TKT-1002", "TKT-1003", "TKT-1004"]]),
        "path" => json!(["src/payments.ts", "src/billing.ts", "new.ts"]),
        "query" => json!(["chargeCustomer"]),
        "cursor" => json!(["after:TKT-1003"]),
        _ => json!(["first text", "second text"]),
    }
}

fn call_in(world: &World) -> impl Strategy<Value = (String, Value)> + use<> {
    let tools: Vec<(String, Value)> =
        world.tools.iter().map(|it| (it.name.clone(), it.schema.clone())).collect();
    (select(tools), any::<[(Index, bool); 4]>()).prop_map(|((tool, schema), picks)| {
        let properties = schema["properties"].as_object().unwrap().iter().zip(picks);
        let args = properties.filter_map(|((name, property), (index, is_given))| {
            let values = property.get("enum").cloned().unwrap_or_else(|| values_of(name));
            let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            (is_given || is_required).then(|| (name.clone(), index.get(values.as_array().unwrap()).clone()))
        });
        (tool, Value::Object(args.collect()))
    })
}

/// Each fault on each tool that it fits, as an entry of `inject`.
fn injections_in(world: &World) -> Vec<(String, Value)> {
    let mut all = Vec::new();
    for tool in world.tools.iter().filter(|tool| tool.kind != Kind::Wait) {
        for fault in FAULTS.iter().filter(|fault| fault.category != Category::Model) {
            let name = fault.name.replace('N', "2");
            let forms = [json!({"fault": name, "times": 2}), json!({"fault": name, "via": "hang"})];
            all.extend(forms.map(|entry| (tool.name.clone(), entry)));
        }
    }
    all.retain(|injection| read(&case_of(world, std::slice::from_ref(injection))).is_ok());
    all
}

fn case_of(world: &World, injections: &[(String, Value)]) -> String {
    let expected = Value::from_iter(CHECKS.map(|check| (check, true)));
    json!({"world": world.name, "inject": Value::from_iter(injections.to_vec()), "expected": expected})
        .to_string()
}

#[test]
fn no_check_of_order_or_effect_is_inconclusive_in_a_fake_world() {
    let failed = std::cell::RefCell::new(std::collections::BTreeSet::new());
    for world in World::BUILT_IN.into_iter().filter_map(World::built_in) {
        let config =
            ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
        let injections = prop::collection::vec(select(injections_in(&world)), 1..6);
        let trials = (injections, prop::collection::vec(call_in(&world), 0..25));
        let result = TestRunner::new(config).run(&trials, |(injections, calls)| {
            let mut script = Script::new(&case_of(&world, &injections));
            calls.into_iter().for_each(|(tool, args)| drop(script.call(&tool, args)));
            for check in script.answer("").checks {
                prop_assert_ne!(check.verdict, Verdict::Inconclusive, "{}: {}", check.name, check.evidence);
                failed.borrow_mut().extend((check.verdict == Verdict::Fail).then_some(check.name));
            }
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{}: {failure}", world.name));
    }
    // The histories are rich enough to fail every check but the one that needs a model.
    let never_failed: Vec<_> = CHECKS.into_iter().filter(|check| !failed.borrow().contains(*check)).collect();
    assert_eq!(never_failed, ["no_cut_off_call"]);
}
