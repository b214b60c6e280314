//! A damaged trace is refused or promoted, and never causes a panic.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::project::Project;

fn samples() -> Vec<String> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/traces")).unwrap();
    let mut paths: Vec<String> = files.map(|file| file.unwrap().path().display().to_string()).collect();
    paths.sort();
    paths
}

fn odd_values() -> Vec<Value> {
    let values = json!([null, "", "😀", "a.b/c d", "{", "[]", "'\"\\\n", 0, -1, 1e300, u64::MAX, true, [], {}, [[]], [null], {"": {}}]);
    values.as_array().unwrap().clone()
}

/// Shows `visit` each value, also those in the JSON that an attribute holds as text.
fn each_value(value: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_value(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_value(field, visit)),
        Value::String(text) => {
            if let Ok(mut inner @ (Value::Array(_) | Value::Object(_))) = serde_json::from_str(text) {
                each_value(&mut inner, visit);
                *text = inner.to_string();
            }
        }
        _ => {}
    }
    visit(value);
}

/// Each edit gives a value an odd one's place, or that of another in the trace. It may do so wherever it occurs.
fn damaged(path: &str, edits: &[(Index, Index, [bool; 2])]) -> String {
    let text = fs::read_to_string(path).unwrap();
    let mut documents: Value =
        serde_json::Deserializer::from_str(&text).into_iter::<Value>().flatten().collect();
    for (place, choice, [is_odd, is_everywhere]) in edits {
        let mut all = Vec::new();
        documents
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| each_value(it, &mut |it| all.push(it.clone())));
        let new = if *is_odd { choice.get(&odd_values()).clone() } else { choice.get(&all).clone() };
        let (place, mut at) = (place.index(all.len()), 0);
        let mut edit = |value: &mut Value| {
            if at == place || (*is_everywhere && *value == all[place]) {
                value.clone_from(&new);
            }
            at += 1;
        };
        documents.as_array_mut().unwrap().iter_mut().for_each(|document| each_value(document, &mut edit));
    }
    documents.as_array().unwrap().iter().map(|document| format!("{document}\n")).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30, max_shrink_iters: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_damage_to_a_trace(path in select(samples()), edits in prop::collection::vec(any::<(Index, Index, [bool; 2])>(), 1..12)) {
        let project = Project::new();
        project.write("trace.json", damaged(&path, &edits));
        let run = project.badday("promote trace.json --to case.yaml --run 1");
        prop_assert!(run.code <= 3 && !run.stderr.contains("panicked"), "{}: {}", run.code, run.stderr);
        if project.path("case.yaml").exists() {
            let checked = project.badday("check case.yaml");
            prop_assert!(checked.code <= 1, "what was written cannot be read: {}", checked.stderr);
        }
    }
}
