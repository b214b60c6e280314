//! The reader and `schema.json` are both written by hand. These tests make them agree.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use badday_files::problem::Problem;
use badday_files::yaml;
use serde_json::{Value, json};

use super::EDITOR_SCHEMA;
use super::tests::{STARTER, read};

/// It has each kind of map, and each number that has a limit.
const FULL: &str = r#"
format: 1
name: full
database:
  schema: [{sqlite: a.sql, postgres: b.sql}]
demo_users: [{id: ann}]
retention: {reads: 1d}
upstreams:
  api: {protocol: http, url: "http://localhost"}
tools:
  fetch:
    description: Fetches.
    rows: one
    call: {route: "GET /{user.id}", fields: [a]}
  find:
    description: Finds.
    parameters:
      a: {type: string, max_length: 9}
      b: {type: integer, minimum: 1, maximum: 2}
      c: {type: array, items: {type: boolean}, max_items: 9}
    rows: {default: 1, max: 1000}
    sql: SELECT :a, :b, :c, :user.id
actions:
  change:
    description: Changes.
    resource: it
    summary: Change it
    lock: SELECT :user.id
    policy: [{rule: "true", message: Never.}]
    approvers: approver.id == 'ann'
    apply: [{sql: DELETE FROM t, rows: {min: 0, max: 1}}]
    outbox: {topic: changed, payload: {who: approver.id}}
  send:
    description: Sends.
    resource: it
    summary: Send it
    state: {route: "GET /{user.id}", fields: [a]}
    policy: [{rule: "true", message: Never.}]
    approvers: approver.id == 'ann'
    call: {route: POST /, idempotency_key: {header: Key}}
    check: {applied: after.a == 1}
agent:
  prompt: {version: 1, text: Help.}
  include: [find]
  max_tool_calls: 1
  rails: {input: {max_chars: 1}, output: {block_secrets: true}}
"#;

static SCHEMA: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(EDITOR_SCHEMA).unwrap());

fn json_of(text: &str) -> Value {
    yaml::parse("shelter.yaml", text.as_bytes()).unwrap().json().unwrap()
}

/// The JSON pointer of each value in `FULL`, with the part of the schema that describes it.
fn described_values() -> Vec<(String, &'static Value)> {
    let mut found = Vec::new();
    collect(&json_of(FULL), &SCHEMA, String::new(), &mut found);
    found
}

fn collect(
    value: &Value,
    schema: &'static Value,
    pointer: String,
    found: &mut Vec<(String, &'static Value)>,
) {
    if let Some(target) = schema["$ref"].as_str() {
        return collect(value, SCHEMA.pointer(&target[1..]).unwrap(), pointer, found);
    }
    // Where there are two forms, the second is the list or the map.
    if let Some(forms) = schema["anyOf"].as_array() {
        return collect(value, &forms[usize::from(value.is_array() || value.is_object())], pointer, found);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        let inner = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
        collect(field, inner, format!("{pointer}/{key}"), found);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect(item, &schema["items"], format!("{pointer}/{index}"), found);
    }
    found.push((pointer, schema));
}

/// The reader's first mistake in `FULL`, once the value at `pointer` is edited.
fn problem_after(pointer: &str, edit: impl FnOnce(&mut Value)) -> Option<Problem> {
    let mut file = json_of(FULL);
    edit(file.pointer_mut(pointer).unwrap());
    read(&file.to_string()).err()
}

fn keys(schema: &Value) -> BTreeSet<String> {
    schema["properties"].as_object().unwrap().keys().cloned().collect()
}

/// The keys of each map in the schema that takes no others.
fn closed_maps(schema: &Value) -> BTreeSet<BTreeSet<String>> {
    let fields = schema.as_object().into_iter().flat_map(|fields| fields.values());
    let inner = fields.chain(schema.as_array().into_iter().flatten()).flat_map(closed_maps);
    inner.chain((schema["additionalProperties"] == false).then(|| keys(schema))).collect()
}

#[test]
fn both_take_a_valid_file_and_the_schema_takes_no_misspelling() {
    for text in [STARTER, FULL] {
        assert!(jsonschema::is_valid(&SCHEMA, &json_of(text)));
        assert_eq!(read(text).err().map(|problem| problem.to_string()), None);
        assert!(!jsonschema::is_valid(&SCHEMA, &json_of(&text.replace("approvers:", "approver:"))));
    }
}

#[test]
fn both_know_the_same_keys_in_each_map() {
    // The keys of a parameter depend on its type, so those of all its uses are joined.
    let mut offered: BTreeMap<BTreeSet<String>, BTreeSet<String>> = BTreeMap::new();
    for (pointer, schema) in described_values() {
        if schema["additionalProperties"] == false {
            let help = problem_after(&pointer, |map| map["zzz"] = json!(1)).unwrap().help.unwrap();
            let listed = help.split('`').skip(1).step_by(2).map(str::to_owned);
            offered.entry(keys(schema)).or_default().extend(listed);
        }
    }
    offered.iter().for_each(|(in_schema, in_reader)| assert_eq!(in_schema, in_reader));
    assert_eq!(offered.into_keys().collect::<BTreeSet<_>>(), closed_maps(&SCHEMA));
}

#[test]
fn both_require_the_same_keys() {
    for (pointer, schema) in described_values().into_iter().filter(|(_, it)| it["properties"].is_object()) {
        for key in keys(schema) {
            let problem =
                problem_after(&pointer, |map| drop(map.as_object_mut().unwrap().shift_remove(&key)));
            if schema["required"].as_array().is_some_and(|required| required.contains(&json!(key))) {
                assert!(problem.is_some(), "{pointer}/{key}");
                // These are required by another key, or by its value.
            } else if !["items", "sql", "lock", "call", "state", "route"].contains(&key.as_str())
                && !pointer.ends_with("/apply/0")
            {
                assert!(problem.is_none_or(|it| !it.message.contains("is missing")), "{pointer}/{key}");
            }
        }
    }
}

#[test]
fn both_have_the_same_limits() {
    let limits =
        described_values().into_iter().filter_map(|(pointer, it)| Some((pointer, it["maximum"].as_u64()?)));
    let limits: Vec<_> = limits.collect();
    assert_eq!(limits.len(), 6);
    for (pointer, max) in limits {
        let is_taken = |number: u64| problem_after(&pointer, |value| *value = number.into()).is_none();
        assert_eq!([0, 1, max, max + 1].map(is_taken), [false, true, true, false], "{pointer}");
    }
}
