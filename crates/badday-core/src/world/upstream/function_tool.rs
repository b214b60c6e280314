//! What a function in the agent's process does, as far as its name and its arguments tell.
//!
//! A payload, a batch or a version is never guessed: a wrong guess there would inject a fault that cannot happen.

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::world::{AddedTool, Kind, Roles, World, kind_by_name};

const TARGETS: [&str; 6] = ["id", "key", "path", "file_path", "filename", "file_name"];

/// What is known of a function beyond its kind and roles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    pub is_kind_declared: bool,
    /// Missing until it has returned.
    pub returns: Option<Returns>,
}

/// How a function's result relates to the JSON in the journal.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Returns {
    /// The hook can make it from that JSON.
    Json,
    /// It is a text that holds that JSON.
    JsonText,
    Nothing,
    /// The hook can make one only from another.
    Object,
}

pub(super) fn named(name: &str) -> AddedTool {
    AddedTool {
        name: name.to_owned(),
        kind: kind_by_name(name).unwrap_or(Kind::Write),
        roles: Roles::default(),
        collection: None,
        function: Some(Function::default()),
    }
}

/// The function as the world declares it, and otherwise as its name and these arguments suggest.
pub fn function_tool(world: &World, name: &str, args: &Value) -> AddedTool {
    let mut tool = world.tool(name).and_then(|tool| tool.as_added()).unwrap_or_else(|| named(name));
    let arguments =
        || args.as_object().into_iter().flatten().map(|(it, value)| (it, it.to_snake_case(), value));
    let is_key = |name: &str| name.contains("idempotency") || ["client_token", "dedupe_key"].contains(&name);
    let key = arguments().find(|(_, name, _)| tool.kind == Kind::Write && is_key(name));
    let target = arguments().find(|(_, name, value)| {
        (name.ends_with("_id") || TARGETS.contains(&name.as_str()))
            && !is_key(name)
            && !["request_id", "trace_id", "correlation_id"].contains(&name.as_str())
            && (value.is_string() || value.is_number())
    });
    let is_plain = |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let name_of = |found: Option<(&String, String, &Value)>| found.map(|it| it.0).filter(is_plain).cloned();
    tool.roles.target = tool.roles.target.or(name_of(target));
    tool.roles.idempotency_key = tool.roles.idempotency_key.or(name_of(key));
    tool
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_target_and_a_key_are_found_among_the_arguments() {
        let args =
            json!({"requestId": "r", "note_id": null, "orderId": 1, "idempotencyKey": null, "body": "a"});
        let roles = function_tool(&World::default(), "refund", &args).roles;
        let (target, idempotency_key) = (Some("orderId".into()), Some("idempotencyKey".into()));
        assert_eq!(roles, Roles { target, idempotency_key, ..Roles::default() });
    }
}
