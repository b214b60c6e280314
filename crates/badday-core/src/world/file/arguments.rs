//! Reads a tool's `args` into a flat JSON Schema.

use serde_json::{Value, json};

use crate::problem::Problem;
use crate::state::Fields;
use crate::world::tool::object_schema;
use crate::yaml::Node;

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];

// No `$defs` or `oneOf`: some providers refuse a tool that has them.
const KEYS: [&str; 13] = [
    "type",
    "description",
    "optional",
    "default",
    "enum",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "pattern",
    "items",
    "minItems",
    "maxItems",
];

pub(super) fn read(tool: &Node) -> Result<Value, Problem> {
    let mut properties = Fields::new();
    let mut required = Vec::new();
    for (name, body) in tool.entries_of("args")? {
        let name = super::identifier(name)?;
        properties.insert(name.to_owned(), read_property(body)?);
        if !body.optional("optional", Node::flag)?.unwrap_or(false) && body.get("default").is_none() {
            required.push(name);
        }
    }
    Ok(object_schema(properties.into(), &required))
}

fn read_property(node: &Node) -> Result<Value, Problem> {
    if !node.is_map() {
        return Ok(json!({"type": type_name(node)?}));
    }
    node.only_keys(&KEYS)?;
    let mut property = node.object()?;
    property.shift_remove("optional");
    property.insert("type".to_owned(), type_name(node.require("type")?)?.into());
    if let Some(items) = node.get("items") {
        property.insert("items".to_owned(), read_property(items)?);
    }
    let property = Value::Object(property);
    let validator = jsonschema::validator_for(&property)
        .map_err(|error| node.problem(format!("this is not a valid schema: {error}")))?;
    for example in node.get("default").into_iter().chain(node.items_of("enum")) {
        if let Err(error) = validator.validate(&example.json()?) {
            return Err(example.problem(format!("the argument cannot take this value: {error}")));
        }
    }
    Ok(property)
}

fn type_name(node: &Node) -> Result<&'static str, Problem> {
    node.choice("type", &TYPES.map(|name| (name, name)))
}
