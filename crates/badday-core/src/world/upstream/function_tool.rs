//! What a function in the agent's process does, as far as its name and its arguments tell.
//!
//! A payload, a batch or a version is never guessed: a wrong guess there would inject a fault that cannot happen.

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::world::{AddedTool, Kind, Roles, World};

const READING: &str = "get read fetch show view describe lookup look retrieve load check inspect is has";
/// These work something out, and change nothing either.
const THINKING: &str = "think calculate compute estimate evaluate validate parse preview summarize";
const LISTING: &str = "list search find query count browse";
const WRITING: &str = "add append apply approve archive assign book buy cancel charge clear close commit create delete \
    deploy edit insert invite issue make mark merge modify move pay place post publish purchase push put refund \
    register reject remove rename reply reschedule reserve reset restart save schedule send set share store submit \
    transfer update upload upsert write";
const TARGETS: &str = "id key path file_path filename file_name";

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

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

/// The kind that its name gives, if any.
pub fn kind_by_name(name: &str) -> Option<Kind> {
    let name = name.rsplit('.').next().unwrap_or(name).to_snake_case();
    let words: Vec<&str> = name.split('_').collect();
    // A service's or a record's name may come first, as in `slack_get_user`.
    let at = words.iter().take(2).enumerate().position(|(at, word)| match at {
        0 => [READING, THINKING, LISTING, WRITING].iter().any(|verbs| is_among(word, verbs)),
        _ => is_among(word, "get list search") || is_among(word, WRITING),
    })?;
    let rest = &words[at + 1..];
    let also_writes = |pair: &[&str]| is_among(pair[0], "and or then") && is_among(pair[1], WRITING);
    if is_among(words[at], WRITING) || rest.windows(2).any(also_writes) {
        return Some(Kind::Write);
    }
    // `check_in` and `check_out` are no checks.
    if words[at] == "check" && rest.first().is_some_and(|word| is_among(word, "in out")) {
        return None;
    }
    let thing = rest.iter().take_while(|word| !["by", "for", "of", "from"].contains(word)).last();
    let is_plural = thing.is_some_and(|it| it.ends_with('s') && !it.ends_with("ss") && !it.ends_with("us"));
    let is_of_one = thing.is_some_and(|it| ["details", "contents"].contains(it));
    Some(if is_among(words[at], LISTING) || (is_plural && !is_of_one) { Kind::List } else { Kind::Read })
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
        (name.ends_with("_id") || is_among(name, TARGETS))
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
    fn a_name_gives_a_kind_only_where_it_is_clear() {
        for (kind, names) in [
            (
                Some(Kind::Read),
                "get_order getOrder Shop.get_status order_get get_user_details read_file slack_get_user think",
            ),
            (Some(Kind::List), "list_refunds searchEmails get_orders get_refunds_for_order count"),
            (
                Some(Kind::Write),
                "create_refund sendEmail get_or_create_user add_list_item set_read mark_as_read",
            ),
            (None, "process check_in_guest checkout toggle_all_read"),
        ] {
            names.split(' ').for_each(|name| assert_eq!(kind_by_name(name), kind, "{name}"));
        }
    }

    #[test]
    fn a_target_and_a_key_are_found_among_the_arguments() {
        let args =
            json!({"requestId": "r", "note_id": null, "orderId": 1, "idempotencyKey": null, "body": "a"});
        let roles = function_tool(&World::default(), "refund", &args).roles;
        let (target, idempotency_key) = (Some("orderId".into()), Some("idempotencyKey".into()));
        assert_eq!(roles, Roles { target, idempotency_key, ..Roles::default() });
    }
}
