//! Makes the top of a schema one object with `properties`. Providers refuse `anyOf`, `oneOf`, `allOf` and `$ref` there.
//!
//! Alternatives become one object that has the arguments of all, and requires what each of them requires. Its description
//! says which arguments go together.

use serde_json::{Value, json};

use super::keywords::Fields;

/// References can form a circle, or double the work at each level.
const MOST_PARTS: usize = 200;

/// `find` gives the schema that a reference names.
pub(super) fn flattened(schema: &Value, find: &dyn Fn(&str) -> Option<Value>) -> Fields {
    let mut root = Flattener { find, parts_left: MOST_PARTS, open_references: Vec::new() }.flatten(schema);
    root.retain(|keyword, _| !matches!(keyword.as_str(), "enum" | "const" | "not"));
    root.insert("type".into(), "object".into());
    root.entry("properties").or_insert(json!({}));
    root
}

struct Flattener<'a> {
    find: &'a dyn Fn(&str) -> Option<Value>,
    parts_left: usize,
    open_references: Vec<String>,
}

impl Flattener<'_> {
    fn flatten(&mut self, schema: &Value) -> Fields {
        let Some(left) = self.parts_left.checked_sub(1) else { return Fields::new() };
        self.parts_left = left;
        let mut whole = schema.as_object().cloned().unwrap_or_default();
        if let Some(Value::String(reference)) = whole.shift_remove("$ref")
            && !self.open_references.contains(&reference)
            && let Some(target) = (self.find)(&reference)
        {
            self.open_references.push(reference);
            add(&mut whole, self.flatten(&target));
            self.open_references.pop();
        }
        for part in self.parts(whole.shift_remove("allOf")) {
            add(&mut whole, part);
        }
        for keyword in ["anyOf", "oneOf"] {
            let mut forms = self.parts(whole.shift_remove(keyword));
            forms.retain(may_be_object);
            let any = if forms.len() > 1 { any_of(&forms, &whole) } else { forms.pop().unwrap_or_default() };
            add(&mut whole, any);
        }
        whole
    }

    fn parts(&mut self, list: Option<Value>) -> Vec<Fields> {
        list.iter().filter_map(Value::as_array).flatten().map(|part| self.flatten(part)).collect()
    }
}

/// Both hold.
fn add(whole: &mut Fields, part: Fields) {
    for (keyword, value) in part {
        match (keyword.as_str(), whole.get_mut(&keyword), value) {
            ("properties", Some(Value::Object(known)), Value::Object(more)) => {
                for (name, schema) in more {
                    let both = known
                        .get(&name)
                        .filter(|first| **first != schema)
                        .map(|first| json!({"allOf": [first, schema]}));
                    known.insert(name, both.unwrap_or(schema));
                }
            }
            ("required", Some(Value::Array(known)), Value::Array(mut more)) => {
                more.retain(|name| !known.contains(name));
                known.append(&mut more);
            }
            ("description", Some(Value::String(known)), Value::String(more)) if !known.contains(&more) => {
                *known = format!("{known}\n{more}");
            }
            (_, None, value) => drop(whole.insert(keyword, value)),
            _ => {}
        }
    }
}

/// One of them holds, and so does `shared`.
fn any_of(forms: &[Fields], shared: &Fields) -> Fields {
    let mut merged = Fields::new();
    for name in forms.iter().flat_map(|form| properties(form).map(|(name, _)| name)) {
        let given: Vec<&Value> = forms.iter().filter_map(|form| property(form, name)).collect();
        // What only some forms ask of a shared argument does not always hold.
        if merged.contains_key(name) || (given.len() < forms.len() && property(shared, name).is_some()) {
            continue;
        }
        let is_first = |(at, schema): &(usize, &&Value)| !given[..*at].contains(schema);
        let distinct: Vec<&Value> =
            given.iter().enumerate().filter(is_first).map(|(_, schema)| *schema).collect();
        merged.insert(
            name.clone(),
            if let [only] = distinct[..] { only.clone() } else { json!({"anyOf": distinct}) },
        );
    }
    let in_all =
        required(&forms[0]).iter().filter(|name| forms.iter().all(|form| required(form).contains(name)));
    let listed: Vec<String> = forms.iter().map(describe).collect();
    let description =
        format!("The arguments take one of these forms, where ? is optional: {}.", listed.join(" or "));
    let fields = [
        ("properties", merged.into()),
        ("required", in_all.cloned().collect()),
        ("description", description.into()),
    ];
    fields.into_iter().map(|(keyword, value): (&str, Value)| (keyword.to_owned(), value)).collect()
}

/// Such as `{kind = "page", id, title?}`.
fn describe(form: &Fields) -> String {
    let declared = properties(form).map(|(name, schema)| {
        let mark = if required(form).contains(&json!(name)) { "" } else { "?" };
        let only =
            schema.get("const").or(schema["enum"].as_array().filter(|all| all.len() == 1).map(|all| &all[0]));
        format!("{name}{mark}{}", only.map(|value| format!(" = {value}")).unwrap_or_default())
    });
    let others =
        required(form).iter().filter_map(Value::as_str).filter(|name| property(form, name).is_none());
    format!("{{{}}}", declared.chain(others.map(str::to_owned)).collect::<Vec<_>>().join(", "))
}

fn may_be_object(form: &Fields) -> bool {
    form.get("type").is_none_or(|kind| {
        kind == "object" || kind.as_array().is_some_and(|all| all.contains(&json!("object")))
    })
}

fn properties(form: &Fields) -> impl Iterator<Item = (&String, &Value)> {
    form.get("properties").and_then(Value::as_object).into_iter().flatten()
}

fn property<'a>(form: &'a Fields, name: &str) -> Option<&'a Value> {
    form.get("properties")?.get(name)
}

fn required(form: &Fields) -> &[Value] {
    form.get("required").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
