//! Makes bounded parameters of a JSON Schema, and the slots that put their values back in its shape.

use badday_files::Fields;
use badday_files::terminal::brief;
use serde_json::{Value, json};

use super::{Unfit, properties, unique_name};
use crate::config::parameter::{is_operation, is_reserved};
use crate::config::upstream::is_credential;

const MAX_LENGTH: u64 = 20_000;
const USUAL_LENGTH: u64 = 2000;
const USUAL_ITEMS: u64 = 100;
/// A double holds each whole number up to it.
const LARGEST: f64 = 9_007_199_254_740_991.0;
const MAX_DEPTH: usize = 4;
const MAX_OPTIONAL_DEPTH: usize = 1;
const MAX_DESCRIPTION_CHARS: usize = 300;

pub(super) struct Parameters<'a> {
    /// What a `$ref` points into.
    root: &'a Value,
    pub(super) declared: Fields,
    /// The optional properties that have no parameter.
    pub(super) dropped: Vec<String>,
}

pub(super) fn is_required(object: &Value, name: &str) -> bool {
    object["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name))
}

impl<'a> Parameters<'a> {
    pub(super) fn new(root: &'a Value) -> Self {
        Self { root, declared: Fields::new(), dropped: Vec::new() }
    }

    /// The slots for the properties of `object`. One that is optional and cannot be bounded is left out.
    pub(super) fn of_object(&mut self, object: &'a Value) -> Result<Fields, Unfit> {
        self.slots(object, true, 0)
    }

    /// In an object that is itself optional, every parameter is.
    fn slots(&mut self, object: &'a Value, is_needed: bool, depth: usize) -> Result<Fields, Unfit> {
        let mut slots = Fields::new();
        for (name, schema) in properties(object) {
            let is_required = is_required(object, name);
            let declared = self.declared.len();
            match self.slot(name, schema, is_required && is_needed, depth) {
                Ok(slot) => drop(slots.insert(name.clone(), slot)),
                Err(unfit) if is_required => return Err(unfit),
                Err(_) => {
                    self.declared = std::mem::take(&mut self.declared).into_iter().take(declared).collect();
                    self.dropped.push(name.clone());
                }
            }
        }
        Ok(slots)
    }

    fn slot(
        &mut self,
        name: &str,
        given: &'a Value,
        is_required: bool,
        depth: usize,
    ) -> Result<Value, Unfit> {
        let unbounded = || Unfit(format!("`{name}` has no type that can be bounded"));
        let schema = self.plain(given);
        let Some(mut parameter) = self.bounded(schema) else {
            // An object's fields become parameters of their own, and a list of objects is sent with one.
            let is_list = kind_of(schema) == Some("array");
            let object = if is_list { self.plain(&schema["items"]) } else { schema };
            if depth >= if is_required { MAX_DEPTH } else { MAX_OPTIONAL_DEPTH }
                || properties(object).next().is_none()
            {
                return Err(unbounded());
            }
            let slots = Some(self.slots(object, is_required, depth + 1)?)
                .filter(|slots| !slots.is_empty())
                .ok_or_else(unbounded)?;
            return Ok(if is_list { json!([slots]) } else { slots.into() });
        };
        let own = unique_name(name, |_| false);
        let is_free = is_operation(&own) && parameter.get("enum").is_none();
        if is_credential(&own) {
            return Err(Unfit(format!("`{name}` is a credential, which a model must not handle")));
        } else if is_free && own != "path" {
            return Err(Unfit(format!("`{name}` would let the model choose what is run")));
        }
        let own = if is_free || is_reserved(&own) { format!("{own}_value") } else { own };
        let own = unique_name(&own, |name| self.declared.contains_key(name));
        if let Some(text) = given["description"]
            .as_str()
            .or(schema["description"].as_str())
            .filter(|text| !text.trim().is_empty())
        {
            parameter["description"] =
                brief(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_DESCRIPTION_CHARS).into();
        }
        if !is_required {
            parameter["optional"] = true.into();
        }
        // Left empty, a list that narrows a request would no longer narrow it.
        if parameter["type"] == "array" {
            parameter["min_items"] = schema["minItems"]
                .as_u64()
                .unwrap_or(0)
                .clamp(is_required.into(), parameter["max_items"].as_u64().unwrap_or(1))
                .into();
        }
        self.declared.insert(own.clone(), parameter);
        Ok(format!("{{args.{own}}}").into())
    }

    /// Without a `$ref`, and as the first of its alternatives that is not null.
    fn plain(&self, mut schema: &'a Value) -> &'a Value {
        for _ in 0..2 * MAX_DEPTH {
            let target = schema["$ref"].as_str().and_then(|link| self.root.pointer(link.strip_prefix('#')?));
            let mut choices =
                ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
            match target.or_else(|| {
                choices.find(|choice| choice["type"] != "null").filter(|_| kind_of(schema).is_none())
            }) {
                Some(next) => schema = next,
                None => break,
            }
        }
        schema
    }

    fn bounded(&self, schema: &'a Value) -> Option<Value> {
        let choices: Vec<&str> = schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .chain([&schema["const"]])
            .filter_map(Value::as_str)
            .filter(|it| !it.trim().is_empty())
            .collect();
        let bound = |key: &str, usual: f64| {
            let number = schema[key].as_f64().unwrap_or(usual).clamp(-LARGEST, LARGEST);
            if number.fract() == 0.0 { json!(number as i64) } else { json!(number) }
        };
        Some(match kind_of(schema).or(choices.first().map(|_| "string"))? {
            "string" if !choices.is_empty() => json!({"type": "string", "enum": choices}),
            "string" if schema["format"] != "binary" => {
                json!({"type": "string", "max_length": schema["maxLength"].as_u64().unwrap_or(USUAL_LENGTH).clamp(1, MAX_LENGTH)})
            }
            kind @ ("integer" | "number") => {
                json!({"type": kind, "minimum": bound("minimum", -LARGEST), "maximum": bound("maximum", LARGEST)})
            }
            "boolean" => json!({"type": "boolean"}),
            "array" => {
                let items = Some(self.plain(&schema["items"]))
                    .filter(|items| kind_of(items) != Some("array"))
                    .and_then(|items| self.bounded(items))?;
                json!({"type": "array", "items": items,  "max_items": schema["maxItems"].as_u64().unwrap_or(USUAL_ITEMS).clamp(1, USUAL_ITEMS)})
            }
            _ => return None,
        })
    }
}

pub(super) fn kind_of(schema: &Value) -> Option<&str> {
    let listed = schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]);
    listed.filter_map(Value::as_str).find(|kind| *kind != "null")
}
