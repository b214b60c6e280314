//! Turns a schema of an OpenAPI document into a plain JSON Schema with no `$ref`, which any model's provider takes.

use serde_json::{Map, Value, json};

use super::files::Files;

/// Below these limits a part is described as any value. Real documents have schemas that reach most of the others.
const DEEPEST: usize = 6;
const MOST_PARTS: usize = 1000;
const KEPT: [&str; 9] =
    ["type", "description", "enum", "const", "default", "minimum", "maximum", "minLength", "maxLength"];

pub(super) struct Flattener<'a> {
    files: &'a Files,
    is_request: bool,
    /// The schemas that are being flattened, since one may hold itself.
    open: Vec<&'a Value>,
    parts: usize,
}

impl<'a> Flattener<'a> {
    /// The deepest form that stays within the limit, so that a large first field does not crowd out the rest.
    pub(super) fn flatten(files: &'a Files, schema: &'a Value, is_request: bool) -> Value {
        let mut best = json!({});
        for depth in (1..=if is_request { DEEPEST } else { 3 }).rev() {
            let mut flattener = Self { files, is_request, open: Vec::new(), parts: 0 };
            best = flattener.part(schema, depth).into();
            if flattener.parts < MOST_PARTS {
                break;
            }
        }
        best
    }

    fn part(&mut self, given: &'a Value, depth: usize) -> Map<String, Value> {
        let schema = self.files.follow(given).unwrap_or(&Value::Null);
        let mut flat = Map::new();
        for source in [schema, given] {
            flat.extend(KEPT.iter().filter_map(|key| Some(((*key).to_owned(), source.get(key)?.clone()))));
        }
        if flat.get("type").is_some_and(|kind| kind == "file") || schema["format"] == "binary" {
            flat.insert("type".into(), "string".into());
            flat.insert("format".into(), "binary".into());
        }
        self.parts += 1;
        if self.parts < MOST_PARTS
            && self.open.len() < 8 * DEEPEST
            && !self.open.iter().any(|it| std::ptr::eq(*it, schema))
        {
            self.open.push(schema);
            self.add_inner(schema, depth, &mut flat);
            self.open.pop();
        }
        if flat.get("type").is_some_and(|kind| kind == "array") {
            flat.entry("items").or_insert_with(|| json!({}));
        }
        flat
    }

    fn add_inner(&mut self, schema: &'a Value, depth: usize, flat: &mut Map<String, Value>) {
        for part in items(&schema["allOf"]) {
            self.part(part, depth).into_iter().for_each(|(key, value)| merge(flat, &key, value));
        }
        let Some(below) = depth.checked_sub(1) else { return };
        let choices = items(&schema["oneOf"]).iter().chain(items(&schema["anyOf"]));
        let choices: Vec<Value> = choices.map(|it| self.part(it, depth).into()).collect();
        if choices.iter().any(|choice| choice.get("type").is_some()) {
            merge(flat, "anyOf", choices.into());
        }
        let (hidden, files) = (if self.is_request { "readOnly" } else { "writeOnly" }, self.files);
        if let Some(properties) = schema["properties"].as_object() {
            let shown = properties
                .iter()
                .filter(|(_, it)| it[hidden] != true && !files.follow(it).is_ok_and(|it| it[hidden] == true));
            let shown: Value = shown.map(|(name, it)| (name, self.part(it, below))).collect();
            merge(flat, "properties", shown);
            merge(flat, "type", "object".into());
        }
        let is_known = |name: &&Value| {
            name.as_str().is_some_and(|name| flat.get("properties").is_some_and(|it| it.get(name).is_some()))
        };
        let required: Vec<Value> = items(&schema["required"]).iter().filter(is_known).cloned().collect();
        if !required.is_empty() {
            merge(flat, "required", required.into());
        }
        for (key, kind) in [("items", "array"), ("additionalProperties", "object")] {
            if schema[key].is_object() {
                let inner = self.part(&schema[key], below);
                merge(flat, key, inner.into());
                merge(flat, "type", kind.into());
            }
        }
    }
}

fn merge(flat: &mut Map<String, Value>, key: &str, value: Value) {
    match (flat.get_mut(key), value) {
        (Some(Value::Object(known)), Value::Object(more)) => known.extend(more),
        (Some(Value::Array(known)), Value::Array(mut more)) if key == "required" => {
            more.retain(|name| !known.contains(name));
            known.extend(more);
        }
        (Some(_), _) => {}
        (None, value) => drop(flat.insert(key.to_owned(), value)),
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
