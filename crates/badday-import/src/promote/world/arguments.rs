//! Drafts a tool's `args`.

use badday_core::plain;
use serde_json::{Map, Value, json};

use crate::trace::Call;

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];

/// From the schema, and from the calls where it is silent.
pub(super) fn arguments(schema: &Value, calls: &[&Call]) -> Map<String, Value> {
    let given: Vec<&Map<String, Value>> =
        calls.iter().filter_map(|call| call.args.as_ref()?.as_object()).collect();
    let declared = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let mut args = Map::new();
    for name in declared.chain(given.iter().flat_map(|args| args.keys())) {
        let property = &schema["properties"][name];
        let values: Vec<&Value> =
            given.iter().filter_map(|args| args.get(name)).filter(|it| !it.is_null()).collect();
        let is_required = values.len() == given.len()
            && (property.is_null()
                || schema["required"].as_array().is_some_and(|all| all.contains(&json!(name))));
        let mut argument = json!({"type": type_of(property, &values)});
        if !is_required {
            argument["optional"] = true.into();
        }
        let allows_all = |choices: &Vec<Value>| {
            choices.iter().all(Value::is_string) && values.iter().all(|it| choices.contains(it))
        };
        if argument["type"] == "string" && property["enum"].as_array().is_some_and(allows_all) {
            argument["enum"] = property["enum"].clone();
        }
        if argument["type"] == "array" {
            let items: Vec<&Value> = values.iter().filter_map(|it| it.as_array()).flatten().collect();
            argument["items"] = type_of(&property["items"], &items).into();
        }
        property.get("description").into_iter().for_each(|text| argument["description"] = plain(text).into());
        let is_bare = argument.as_object().is_some_and(|keys| keys.len() == 1);
        args.insert(name.clone(), if is_bare { argument["type"].take() } else { argument });
    }
    args
}

/// What the calls sent comes first, since the proof has to send it too.
fn type_of(property: &Value, values: &[&Value]) -> &'static str {
    let choices = [property].into_iter().chain(property["anyOf"].as_array().into_iter().flatten());
    let mut named = choices.flat_map(|choice| badday_core::leaves(&choice["type"]));
    let declared = named.find_map(|name| TYPES.into_iter().find(|kind| name == kind));
    match values.first() {
        None => declared.unwrap_or("string"),
        Some(Value::Number(_)) if declared == Some("number") || values.iter().any(|it| it.is_f64()) => {
            "number"
        }
        Some(Value::Number(_)) => "integer",
        Some(Value::Bool(_)) => "boolean",
        Some(Value::Array(_)) => "array",
        Some(Value::Object(_)) => "object",
        Some(_) => "string",
    }
}
