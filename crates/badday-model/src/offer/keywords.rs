//! Makes each part of a schema valid JSON Schema 2020-12, which Anthropic checks, with `items` for an array, which OpenAI does.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

pub(super) type Fields = Map<String, Value>;

/// What a keyword holds.
#[derive(PartialEq)]
enum Holds {
    Schema,
    Schemas,
    NamedSchemas,
    Number,
    Count,
    Flag,
    Text,
    List,
    Anything,
}

fn holds(keyword: &str) -> Holds {
    match keyword {
        "items" | "contains" | "additionalProperties" | "propertyNames" | "not" | "if" | "then" | "else" => {
            Holds::Schema
        }
        "unevaluatedItems" | "unevaluatedProperties" => Holds::Schema,
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => Holds::Schemas,
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            Holds::NamedSchemas
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => Holds::Number,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            Holds::Count
        }
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => Holds::Flag,
        "title" | "description" | "format" | "pattern" | "$ref" | "$comment" => Holds::Text,
        "enum" | "examples" | "required" => Holds::List,
        _ => Holds::Anything,
    }
}

/// Calls `visit` on the schema and then on each one inside it. Data, such as a `default`, is left alone.
pub(super) fn walk(schema: &mut Value, visit: &mut impl FnMut(&mut Fields)) {
    let Some(fields) = schema.as_object_mut() else { return };
    visit(fields);
    for (keyword, value) in fields {
        match (holds(keyword), value) {
            (Holds::Schemas, Value::Array(all)) => all.iter_mut().for_each(|inner| walk(inner, visit)),
            (Holds::NamedSchemas, Value::Object(all)) => {
                all.values_mut().for_each(|inner| walk(inner, visit))
            }
            (Holds::Schema, inner) => walk(inner, visit),
            _ => {}
        }
    }
}

/// A keyword of an older draft is rewritten. One that makes no sense is left out, since the tool checks its own arguments.
pub(super) fn repaired(schema: &Value) -> Value {
    let mut schema = schema.clone();
    make_schema(&mut schema);
    walk(&mut schema, &mut |fields| {
        update_older_drafts(fields);
        fields.retain(|keyword, value| repair(keyword, value));
        let is_array = |kind: &Value| {
            kind == "array" || kind.as_array().is_some_and(|all| all.contains(&json!("array")))
        };
        if fields.get("type").is_some_and(is_array) {
            fields.entry("items").or_insert(json!({}));
        }
    });
    schema
}

fn update_older_drafts(fields: &mut Fields) {
    if let Some(positions) = fields.get("items").filter(|items| items.is_array()).cloned() {
        let rest = fields.shift_remove("additionalItems").unwrap_or(json!({}));
        fields.extend([("prefixItems".to_owned(), positions), ("items".to_owned(), rest)]);
    }
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if fields.get(flag).is_some_and(|flag| flag == true) {
            fields[flag] = fields.shift_remove(bound).unwrap_or_default();
        }
    }
    let properties = fields.get("properties").and_then(Value::as_object).into_iter().flatten();
    let marked = properties.filter(|(_, property)| property["required"] == true).map(|(name, _)| json!(name));
    let listed = fields.get("required").and_then(Value::as_array).into_iter().flatten().cloned();
    let mut seen = HashSet::new();
    let required: Vec<Value> =
        listed.chain(marked).filter(|it| it.is_string() && seen.insert(it.to_string())).collect();
    if !required.is_empty() || fields.get("required").is_some_and(Value::is_array) {
        fields.insert("required".into(), required.into());
    }
}

/// Whether the keyword is to stay.
fn repair(keyword: &str, value: &mut Value) -> bool {
    match (holds(keyword), value) {
        (_, kind) if keyword == "type" => repair_type(kind),
        // OpenAI compiles a pattern as Python does, which has no Unicode classes.
        (_, Value::String(pattern)) if keyword == "pattern" => !pattern.to_lowercase().contains("\\p{"),
        (Holds::Schema, inner) => {
            make_schema(inner);
            true
        }
        (Holds::Schemas, Value::Array(all)) => {
            all.iter_mut().for_each(make_schema);
            !all.is_empty()
        }
        (Holds::NamedSchemas, Value::Object(all)) => {
            all.values_mut().for_each(make_schema);
            true
        }
        (Holds::Number, Value::Number(number)) => keyword != "multipleOf" || number.as_f64() > Some(0.0),
        (Holds::Count, count) => count.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
        (Holds::Flag, Value::Bool(_)) | (Holds::Text, Value::String(_)) | (Holds::List, Value::Array(_)) => {
            true
        }
        (expected, _) => expected == Holds::Anything,
    }
}

/// Some servers write `"string"` for `{"type": "string"}`.
fn make_schema(value: &mut Value) {
    match value {
        Value::Object(_) | Value::Bool(_) => {}
        Value::String(kind) => *value = json!({"type": kind}),
        _ => *value = json!({}),
    }
}

fn repair_type(kind: &mut Value) -> bool {
    let named = |kind: &Value| {
        Some(match kind.as_str()?.to_lowercase().as_str() {
            "string" | "str" => "string",
            "integer" | "int" => "integer",
            "number" | "float" | "double" => "number",
            "boolean" | "bool" => "boolean",
            "array" | "list" => "array",
            "object" | "dict" => "object",
            "null" => "null",
            _ => return None,
        })
    };
    let repaired = match &*kind {
        Value::Array(all) => all.iter().map(named).collect::<Option<Vec<_>>>().and_then(|mut all| {
            let mut seen = HashSet::new();
            all.retain(|name| seen.insert(*name));
            (!all.is_empty()).then(|| all.into())
        }),
        one => named(one).map(Value::from),
    };
    repaired.map(|repaired| *kind = repaired).is_some()
}
