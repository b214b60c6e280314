//! Drafts `shelter.yaml` for an upstream. Whatever is not known to be a read becomes an action that needs approval.

pub mod mcp;
pub mod openapi;
mod parameters;

use std::path::Path;

use badday_files::Fields;
use badday_files::yaml::{self, write::YamlWriter};
use heck::ToSnakeCase;
use serde_json::{Value, json};

use crate::config::pins::Pins;
use crate::config::upstream::is_credential;
use crate::config::{Config, GET_PROPOSAL};

const MAX_ROWS: usize = 100;
/// With room for a number, within the 48 that a name may have.
const MAX_NAME_CHARS: usize = 44;

const ABOUT_TOOLS: [&str; 2] = [
    "These run with no approval. Delete those that the agent does not need, and narrow the bounds and the fields.",
    "`public: true` gives every user the same. To scope a call, pass \"{user.id}\" or a claim in it, or add `where`.",
];
const ABOUT_ACTIONS: [&str; 2] = [
    "Each needs approval. Delete those that the agent does not need, and write the `policy` and `approvers` of the rest.",
    "Give each a `state` for the approver to see, and a `check` that tells whether a call took effect.",
];

pub struct Draft {
    yaml: YamlWriter,
    names: Vec<String>,
    /// Each with the reason.
    pub left_out: Vec<(String, String)>,
}

/// Why a tool or a route cannot be drafted.
struct Unfit(String);

impl Draft {
    fn new(upstream_name: &str, upstream: Value) -> Self {
        let mut yaml = YamlWriter::default();
        yaml.set("format", 1);
        yaml.note(&["format"], "yaml-language-server: $schema=shelter.schema.json");
        yaml.set("name", "agent");
        yaml.set("demo_users", json!([{"id": "member", "name": "Team member"}, {"id": "lead", "name": "Team lead", "groups": ["leads"]}]));
        yaml.note(
            &["demo_users"],
            "Only `shelter dev` offers these. In production, your OpenID provider says who is who.",
        );
        yaml.set("upstreams", json!({upstream_name: upstream}));
        for (section, notes) in [("tools", ABOUT_TOOLS), ("actions", ABOUT_ACTIONS)] {
            yaml.set(section, json!({}));
            notes.iter().for_each(|note| yaml.note(&[section], note));
        }
        Self { yaml, names: Vec::new(), left_out: Vec::new() }
    }

    /// It is left out unless the reader of the file takes it.
    fn add(
        &mut self,
        section: &str,
        [source, wanted_name]: [&str; 2],
        entry: Result<Value, Unfit>,
        dropped: &[String],
    ) {
        let name =
            unique_name(wanted_name, |name| name == GET_PROPOSAL || self.names.iter().any(|it| it == name));
        let accepted = entry.and_then(|entry| {
            let alone =
                json!({"name": "draft", "upstreams": self.yaml.fields["upstreams"], section: {&name: entry}});
            let root = yaml::parse("shelter.yaml", alone.to_string().as_bytes())
                .map_err(|problem| Unfit(problem.message))?;
            Config::from_node(&root, Path::new(""), Pins::default())
                .map_err(|mut problems| Unfit(problems.remove(0).message))?;
            Ok(entry)
        });
        match accepted {
            Ok(entry) => {
                self.yaml.fields[section][&name] = entry;
                if !dropped.is_empty() {
                    self.yaml.note(
                        &[section, &name],
                        &format!("It sends none of these optional arguments: {}.", dropped.join(", ")),
                    );
                }
                self.names.push(name);
            }
            Err(Unfit(reason)) => self.left_out.push((source.to_owned(), reason)),
        }
    }

    pub fn count(&self, section: &str) -> usize {
        self.yaml.fields[section].as_object().map_or(0, Fields::len)
    }

    pub fn text(&self) -> String {
        let mut yaml = self.yaml.clone();
        let include =
            self.names.iter().map(String::as_str).chain((self.count("actions") > 0).then_some(GET_PROPOSAL));
        let prompt =
            json!({"version": 1, "text": "Answer from the tools, and never call a pending proposal done."});
        yaml.set("agent", json!({"prompt": prompt, "include": include.collect::<Vec<_>>()}));
        yaml.text()
    }
}

fn unique_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let ascii = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), " ").to_snake_case();
    let start = if ascii.starts_with(|c: char| c.is_ascii_lowercase()) { "" } else { "x_" };
    let name: String = start.chars().chain(ascii.chars()).take(MAX_NAME_CHARS).collect();
    let mut candidates = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
    candidates.find(|name| !is_taken(name)).expect("the numbers do not end")
}

/// `call` has the route or the tool. `reply` is the schema of its result, if that is known.
fn read_tool(description: &str, parameters: Fields, mut call: Value, reply: &Value) -> Value {
    let lists: Vec<_> = properties(reply).filter(|(_, schema)| schema["type"] == "array").collect();
    let item = match lists[..] {
        _ if reply["type"] == "array" => Some(&reply["items"]),
        // A wrapper around a list. A record that has one stays whole, and so does a page with its cursor.
        [(name, list)]
            if properties(reply).count() <= 4
                && properties(reply).all(|(name, _)| name != "id" && !is_for_paging(name))
                && !name.contains('.') =>
        {
            call["select"] = name.as_str().into();
            Some(&list["items"])
        }
        _ => None,
    };
    let fields = safe_fields(item.unwrap_or(reply));
    call["fields"] = if fields.is_empty() { "all".into() } else { json!(fields) };
    let rows =
        if item.is_none() && reply["type"] == "object" { "one".into() } else { json!({"max": MAX_ROWS}) };
    json!({"description": description, "parameters": parameters, "rows": rows, "public": true, "call": call})
}

fn action(
    description: &str,
    parameters: Fields,
    [resource, summary]: [String; 2],
    state: Value,
    call: Value,
) -> Value {
    json!({
        "description": description,
        "parameters": parameters,
        "resource": resource,
        "summary": summary,
        "public": true,
        "state": state,
        "policy": [{"rule": "true", "message": "This is not allowed."}],
        "approvers": "'leads' in approver.groups",
        "call": call,
    })
}

fn is_for_paging(name: &str) -> bool {
    ["cursor", "next", "page"].iter().any(|word| name.to_lowercase().contains(word))
}

/// The paths of all that is no credential. A field that holds one is listed by its other parts.
fn safe_fields(schema: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    for (name, field) in inner_properties(schema).filter(|(name, _)| !is_credential(name)) {
        match holds_credential(field) {
            true => paths.extend(safe_fields(field).iter().map(|path| format!("{name}.{path}"))),
            false => paths.push(name.clone()),
        }
    }
    paths
}

fn holds_credential(schema: &Value) -> bool {
    inner_properties(schema).any(|(name, field)| is_credential(name) || holds_credential(field))
}

/// Of an object, or of the items of a list.
fn inner_properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    properties(schema).chain(properties(&schema["items"]))
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}
