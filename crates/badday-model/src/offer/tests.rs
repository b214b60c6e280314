use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use super::keywords::walk;
use super::{Offer, accepted_names, accepted_schema};
use crate::{ToolCall, ToolSpec};

fn takes(schema: &Value, args: &Value) -> bool {
    jsonschema::draft202012::new(schema).unwrap().is_valid(args)
}

#[test]
fn a_name_changes_no_more_than_it_must() {
    let names = accepted_names(&["get-order", "files.read", "a/b", "2fa", "x.y", "x__y", "查询"]);
    assert_eq!(names[..4], ["get-order", "files__read", "a_b", "_2fa"]);
    assert!(names[4].starts_with("x__y_") && names[5] == "x__y" && names[6].len() > 6, "{names:?}");
}

#[test]
fn a_schema_that_is_fine_keeps_every_byte() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "required": ["type"],
        "properties": {
            "type": {"anyOf": [{"$ref": "#/definitions/kind"}, {"type": "null"}], "default": {"type": "array"}},
            "items": {"type": "object", "x-order": 1},
            "same": {"$ref": "#/properties/items"},
            "child": {"$ref": "#"},
        },
        "type": "object",
        "definitions": {"kind": {"enum": ["a"]}},
    });
    assert_eq!(accepted_schema(&schema).to_string(), schema.to_string());
}

#[test]
fn alternatives_become_one_object_that_says_which_arguments_go_together() {
    let form = |kind, id: &str| json!({"properties": {"kind": {"const": kind}, id: {"type": "string"}}, "required": ["kind", id]});
    let schema = json!({"oneOf": [form("page", "page_id"), {"$ref": "#/$defs/row"}, {"type": "null"}], "$defs": {"row": form("row", "row_id")}});
    let offered = accepted_schema(&schema);
    assert_eq!(offered["required"], json!(["kind"]));
    assert_eq!(offered["properties"]["kind"], json!({"anyOf": [{"const": "page"}, {"const": "row"}]}));
    let forms = r#"{kind = "page", page_id} or {kind = "row", row_id}."#;
    assert!(offered["description"].as_str().unwrap().ends_with(forms), "{offered}");
}

#[test]
fn older_drafts_and_moved_parts_keep_their_meaning() {
    let properties = json!({
        "count": {"type": "int", "minimum": 0, "exclusiveMinimum": true, "required": true},
        "again": {"$ref": "#/allOf/0/properties/count"},
        "point": {"type": "array", "items": [{"type": "number"}], "additionalItems": false},
    });
    let offered = accepted_schema(&json!({"allOf": [{"properties": properties}]}));
    assert!(takes(&offered, &json!({"count": 1, "again": 1, "point": [1.5]})));
    for wrong in [
        json!({}),
        json!({"count": 0}),
        json!({"count": 1, "again": "1"}),
        json!({"count": 1, "point": [1, 2]}),
    ] {
        assert!(!takes(&offered, &wrong), "{wrong}");
    }
}

/// Any keyword with any value, most of them wrong.
fn damaged_schema() -> impl Strategy<Value = Value> {
    let keywords = "type items additionalItems properties required anyOf oneOf allOf not enum $ref $defs description \
        minimum exclusiveMinimum maxItems a b[]";
    let keyword = prop::sample::select(keywords.split_whitespace().collect::<Vec<_>>());
    let texts =
        ["array", "object", "any", "a", "#", "#/$defs/a", "#/anyOf/0", "#/properties/b%5B%5D", "x.json"];
    let leaves = [json!(null), json!(true), json!(-1), json!(2)].into_iter().chain(texts.map(Value::from));
    let leaf = prop::sample::select(leaves.collect::<Vec<_>>());
    leaf.prop_recursive(5, 60, 5, move |inner| {
        let fields = prop::collection::vec((keyword.clone(), inner.clone()), 0..6);
        prop_oneof![3 => fields.prop_map(Value::from_iter), 1 => prop::collection::vec(inner, 0..3).prop_map(Value::from)]
    })
}

/// Objects of the arguments `a` and `b`, composed in each way.
fn composed_schema() -> impl Strategy<Value = Value> {
    let kind = || prop::sample::select(vec![json!({"type": "string"}), json!({"type": "array"}), json!({})]);
    let object = (kind(), kind(), prop::sample::subsequence(vec!["a", "b"], 0..=2))
        .prop_map(|(a, b, required)| json!({"properties": {"a": a, "b": b}, "required": required}));
    object.clone().prop_recursive(3, 12, 3, move |inner| {
        let keyword = prop::sample::select(vec!["anyOf", "oneOf", "allOf"]);
        (prop::option::of(object.clone()), keyword, prop::collection::vec(inner, 1..4)).prop_map(
            |(own, keyword, parts)| {
                let mut schema = own.unwrap_or(json!({}));
                schema[keyword] = parts.into();
                schema
            },
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_names_become_distinct_and_plain_and_lead_back(names in prop::collection::vec("[a._/é1]{0,3}|x{60}[a.]{0,8}", 0..12)) {
        let schema = json!({"properties": names.iter().map(|name| (name.clone(), json!({}))).collect::<Map<_, _>>()});
        let spec = |name: &String| ToolSpec { name: name.clone(), description: String::new(), schema: schema.clone() };
        let offer = Offer::new(names.iter().map(spec).collect(), true);
        let is_plain = |name: &str, more: &str| {
            (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c))
        };
        prop_assert_eq!(offer.tools().iter().map(|tool| &tool.name).collect::<HashSet<_>>().len(), names.len());
        for (tool, name) in offer.tools().iter().zip(&names) {
            let args = tool.schema["properties"].as_object().unwrap().clone();
            prop_assert!(is_plain(&tool.name, "_-") && args.keys().all(|key| is_plain(key, "_-.")));
            let call = offer.restore(ToolCall { name: tool.name.clone(), args });
            prop_assert_eq!(&call.name, name);
            prop_assert!(call.args.keys().eq(schema["properties"].as_object().unwrap().keys()));
        }
    }

    #[test]
    fn any_schema_becomes_one_that_providers_take(schema in damaged_schema()) {
        let offered = accepted_schema(&schema);
        prop_assert!(jsonschema::draft202012::meta::is_valid(&offered), "{offered}");
        prop_assert!(offered["type"] == "object" && offered["properties"].is_object());
        prop_assert!(["anyOf", "oneOf", "allOf", "not", "enum", "$ref"].iter().all(|key| offered.get(key).is_none()));
        walk(&mut offered.clone(), &mut |part| {
            assert!(part.get("type").is_none_or(|kind| kind != "array") || part.contains_key("items"));
            let pointer = part.get("$ref").map(|it| it.as_str().unwrap()[1..].replace("%5B%5D", "[]"));
            assert!(pointer.is_none_or(|pointer| offered.pointer(&pointer).is_some()), "{offered}");
        });
    }

    #[test]
    fn no_call_that_the_tool_takes_is_ruled_out(schema in composed_schema()) {
        let offered = accepted_schema(&schema);
        prop_assert_eq!(&accepted_schema(&offered), &offered);
        let [real, offered] = [&schema, &offered].map(|schema| jsonschema::draft202012::new(schema).unwrap());
        let values = [None, Some(json!("text")), Some(json!([1])), Some(json!(1))];
        for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            let args: Value = [("a", a), ("b", b)].into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect();
            prop_assert!(!real.is_valid(&args) || offered.is_valid(&args), "{args}");
        }
    }
}
