//! Guesses, from names and schemas, what a tool does.

use badday_core::{Kind, Tool, WORKDIR, guess_kind};
use serde_json::{Value, json};

use crate::naming::{self, KEYS, PAYLOADS, REMOVERS, TARGETS, VERSIONS, is_reference};

pub(super) struct InferredTool<'a> {
    pub(super) tool: &'a Tool,
    pub(super) kind: Kind,
    /// Whether the server said if the tool writes.
    pub(super) is_annotated: bool,
    /// Each with the name of its argument.
    pub(super) roles: Vec<(Role, &'a String)>,
}

/// What an argument means to faults and checks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Target,
    Payload,
    Batch,
    Version,
    IdempotencyKey,
}

impl Role {
    /// In a world's file, under `tools`.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Target => "target",
            Self::Payload => "payload",
            Self::Batch => "batch",
            Self::Version => "version",
            Self::IdempotencyKey => "idempotency_key",
        }
    }
}

impl<'a> InferredTool<'a> {
    pub(super) fn about(tool: &'a Tool) -> Self {
        let is_annotated = tool.on_upstream().is_some_and(|remote| !remote.is_assumed_write);
        let kind = guess_kind(&tool.name, &tool.description).filter(|_| !is_annotated).unwrap_or(tool.kind);
        let has_type = |name: &&String, kind: &str| tool.schema["properties"][name.as_str()]["type"] == kind;
        let among = |names: &[&str]| tool.argument_names().find(|name| naming::is_named(name, names));
        let (mut roles, key) = (Vec::new(), among(&KEYS));
        let by_id = required(tool).find(|name| is_reference(name));
        let lists = required(tool).find(|name| has_type(name, "array"));
        let target = by_id.or(among(&TARGETS));
        roles.extend(target.or(lists.filter(|_| kind != Kind::Write)).map(|name| (Role::Target, name)));
        if kind == Kind::Write {
            roles.extend(
                among(&PAYLOADS).filter(|name| has_type(name, "string")).map(|name| (Role::Payload, name)),
            );
            roles.extend(lists.filter(|_| target.is_none()).map(|name| (Role::Batch, name)));
            roles.extend(among(&VERSIONS).map(|name| (Role::Version, name)));
            roles.extend(key.map(|name| (Role::IdempotencyKey, name)));
        }
        Self { tool, kind, is_annotated, roles }
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.roles.iter().any(|(known, _)| *known == role)
    }

    /// Higher for a tool that makes better first cases.
    pub(super) fn interest(&self) -> impl Ord + use<> {
        (
            self.kind == Kind::Write,
            !is_named(self.tool, &REMOVERS),
            self.has(Role::Payload),
            self.has(Role::Batch),
        )
    }

    /// Arguments for a first task.
    pub(super) fn example(&self, has_workdir: bool) -> Value {
        example("", &self.tool.schema, has_workdir, 0)
    }
}

fn is_named(tool: &Tool, words: &[&str]) -> bool {
    let name = tool.on_upstream().map_or(&tool.name, |remote| &remote.name).to_lowercase();
    words.iter().any(|word| name.starts_with(word) || name.split(['_', '-', '.']).any(|part| part == *word))
}

fn required(tool: &Tool) -> impl Iterator<Item = &String> {
    tool.argument_names()
        .filter(|name| tool.schema["required"].as_array().is_some_and(|all| all.contains(&json!(name))))
}

pub(super) fn example(name: &str, schema: &Value, has_workdir: bool, number: usize) -> Value {
    if let Some(choice) = schema["enum"].get(0) {
        return choice.clone();
    }
    let lower = name.to_lowercase();
    match schema["type"].as_str() {
        Some("object") => {
            let names = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            names
                .map(|name| (name, example(name, &schema["properties"][name], has_workdir, number)))
                .collect()
        }
        Some("array") if number == 0 => {
            (1..=2).map(|number| example(name, &schema["items"], has_workdir, number)).collect()
        }
        Some("array") => json!([]),
        Some("integer" | "number") => 1.into(),
        Some("boolean") => true.into(),
        _ if has_workdir && (lower.contains("repo") || lower.contains("dir")) => WORKDIR.into(),
        _ if has_workdir && lower.contains("path") => format!("{WORKDIR}/example.txt").into(),
        _ if PAYLOADS.contains(&lower.as_str()) => "The meeting moves to Thursday at ten.".into(),
        _ if number > 0 => format!("example-{number}").into(),
        _ => "example".into(),
    }
}
