//! A schema of arguments that every provider takes. The tool still checks a call against its own.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::keywords::{Fields, repaired, walk};
use super::names::accepted_arguments;
use super::root::flattened;

/// One that is fine stays as it is.
pub fn accepted_schema(schema: &Value) -> Value {
    accepted(schema, false).0
}

/// The schema, and each argument that was renamed, as it is offered and as it really is.
pub(super) fn accepted(original: &Value, renames_arguments: bool) -> (Value, Vec<(String, String)>) {
    let find = |reference: &str| target(original, reference).map(repaired);
    let mut root = flattened(&repaired(original), &find);
    let renamed = if renames_arguments { rename_arguments(&mut root) } else { Vec::new() };
    let mut schema = root.into();
    mend_references(&mut schema, &find);
    (schema, renamed)
}

fn target<'a>(schema: &'a Value, reference: &str) -> Option<&'a Value> {
    schema.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}

fn rename_arguments(root: &mut Fields) -> Vec<(String, String)> {
    let Some(Value::Object(properties)) = root.get_mut("properties") else { return Vec::new() };
    let names = accepted_arguments(&properties.keys().map(String::as_str).collect::<Vec<_>>());
    let mut renamed = Vec::new();
    for ((real, mut schema), offered) in std::mem::take(properties).into_iter().zip(names) {
        if offered != real {
            // The real name may be all that says what the argument is.
            schema.as_object_mut().map(|schema| schema.entry("title").or_insert(json!(real)));
            renamed.push((offered.clone(), real));
        }
        properties.insert(offered, schema);
    }
    for name in root.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some((offered, _)) = renamed.iter().find(|(_, real)| name == real) {
            *name = json!(offered);
        }
    }
    renamed
}

/// A part that has moved or changed is copied to `$defs`. A reference to nothing, or to another file, is left out.
fn mend_references(schema: &mut Value, find: &dyn Fn(&str) -> Option<Value>) {
    let unmended = schema.clone();
    // Each reference whose target has moved, in the order of the copies.
    let mut moved: Vec<String> = Vec::new();
    let name = |at: usize| {
        let mut names = (1..).map(|number| format!("part{number}"));
        let free = names.by_ref().filter(|name| unmended["$defs"].get(name).is_none()).nth(at);
        free.expect("the names never end")
    };
    let mend = |fields: &mut Fields, moved: &mut Vec<String>| {
        let Some(reference) = fields.get("$ref").and_then(Value::as_str).map(str::to_owned) else { return };
        match find(&reference) {
            None => drop(fields.shift_remove("$ref")),
            Some(meant) if reference == "#" || target(&unmended, &reference) == Some(&meant) => {}
            Some(_) => {
                let at = moved.iter().position(|known| *known == reference).unwrap_or(moved.len());
                moved.extend((at == moved.len()).then_some(reference));
                fields["$ref"] = format!("#/$defs/{}", name(at)).into();
            }
        }
    };
    walk(schema, &mut |fields| mend(fields, &mut moved));
    let mut copied = 0;
    while let Some(mut copy) = moved.get(copied).and_then(|reference| find(reference)) {
        walk(&mut copy, &mut |fields| mend(fields, &mut moved));
        schema["$defs"][name(copied)] = copy;
        copied += 1;
    }
}
