//! Guesses what one tool of a trace does, from its name, its arguments and its replies.

use std::cmp::Reverse;

use badday_core::{Verb, plain};
use serde_json::{Map, Value, json};

use crate::naming::{LISTERS, READERS, REMOVERS, TARGETS, is_named, is_reference};
use crate::trace::{Call, Run};

const MAKERS: [&str; 9] = ["create", "add", "send", "post", "issue", "insert", "make", "new", "submit"];
const UPDATERS: [&str; 14] = [
    "update", "set", "edit", "write", "save", "patch", "put", "publish", "close", "cancel", "assign", "mark",
    "approve", "change",
];
const LOOKERS: [&str; 5] = ["lookup", "retrieve", "check", "view", "query"];
const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];

pub(super) struct InferredTool {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) verb: Verb,
    /// What it is about: `refund`.
    pub(super) thing: String,
    pub(super) collection: String,
    /// As a world file has them, with the target first.
    pub(super) args: Map<String, Value>,
    pub(super) target: Option<String>,
    /// Whether the trace has its schema.
    pub(super) is_defined: bool,
}

impl InferredTool {
    pub(super) fn about(name: &str, run: &Run) -> Self {
        let calls: Vec<&Call> = run.calls().filter(|call| call.tool == name).collect();
        let definition = run.tools.iter().find(|tool| tool.name == name);
        let mut args = arguments(definition.map_or(&Value::Null, |tool| &tool.schema), &calls);
        let has = |kinds: &[&str], (_, kind): &(&String, &Value)| {
            kind["optional"] != true && kinds.iter().any(|it| *kind == it || kind["type"] == *it)
        };
        let ids = || args.iter().filter(|it| has(&["string", "integer"], it)).map(|(name, _)| name);
        let words = words_of(name);
        // Of `calendar_id` and `event_id`, the second is what `get_calendar_event` is about.
        let named_last = |argument: &&String| {
            Reverse(
                thing_of(argument).and_then(|thing| words.iter().rposition(|word| singular(word) == thing)),
            )
        };
        let by_id = ids()
            .filter(|it| is_reference(it))
            .min_by_key(named_last)
            .or(ids().find(|it| is_named(it, &TARGETS)))
            .or(ids().next().filter(|_| args.len() == 1));
        let by_ids = args
            .iter()
            .find(|it| has(&["array"], it) && it.0.to_lowercase().ends_with("ids"))
            .map(|(name, _)| name);
        let known = [&READERS[..], &LOOKERS, &LISTERS, &REMOVERS, &UPDATERS, &MAKERS];
        let place = words.iter().position(|word| known.concat().contains(&&**word));
        let is = |verbs: &[&str]| place.is_some_and(|place| verbs.contains(&&*words[place]));
        let echoes_id = |call: &&Call| {
            by_id.zip(call.args.as_ref()).is_some_and(|(id, args)| args[id] == call.result["id"])
        };
        let (verb, target) = match (by_id, by_ids) {
            (Some(id), _) if is(&READERS) || is(&LOOKERS) => (Verb::Get, Some(id)),
            _ if is(&READERS) || is(&LOOKERS) || is(&LISTERS) => (Verb::List, by_id),
            (Some(id), _) if is(&REMOVERS) => (Verb::Delete, Some(id)),
            (_, Some(ids)) if is(&UPDATERS) => (Verb::Batch, Some(ids)),
            (Some(id), _) if is(&UPDATERS) || (!is(&MAKERS) && calls.iter().any(echoes_id)) => {
                (Verb::Update, Some(id))
            }
            _ => (Verb::Create, by_id),
        };
        let target = target.cloned();
        let noun = match place {
            Some(place) if place + 1 < words.len() => words[place + 1..]
                .split(|word| ["by", "for", "to"].contains(&&**word))
                .next()
                .unwrap_or_default()
                .join("_"),
            Some(place @ 1..) => words[place - 1].clone(),
            _ => words.first().cloned().unwrap_or_default(),
        };
        let of_target =
            target.as_deref().and_then(thing_of).filter(|_| !matches!(verb, Verb::Create | Verb::List));
        let thing = of_target.unwrap_or_else(|| singular(if noun.is_empty() { "record" } else { &noun }));
        if let Some(place) = args.keys().position(|name| Some(name) == target.as_ref()) {
            let mut entries: Vec<_> = args.into_iter().collect();
            entries[..=place].rotate_right(1);
            args = entries.into_iter().collect();
        }
        let description = definition.map(|tool| tool.description.clone()).unwrap_or_default();
        Self {
            name: name.to_owned(),
            description,
            verb,
            collection: plural(&thing),
            thing,
            args,
            target,
            is_defined: definition.is_some(),
        }
    }
}

/// `charge`, for `charge_id` or `chargeIds`.
pub(super) fn thing_of(argument: &str) -> Option<String> {
    let words = words_of(argument);
    let (last, thing) = words.split_last()?;
    (["id", "ids"].contains(&&**last) && !thing.is_empty()).then(|| thing.join("_"))
}

pub(super) fn plural(thing: &str) -> String {
    match thing.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if ["s", "x", "ch", "sh"].iter().any(|end| thing.ends_with(end)) => format!("{thing}es"),
        None => format!("{thing}s"),
    }
}

fn singular(noun: &str) -> String {
    let stems =
        [noun.strip_suffix("ies").map(|stem| format!("{stem}y")), noun.strip_suffix("es").map(str::to_owned)];
    let regular = noun.strip_suffix('s').filter(|stem| !stem.ends_with(['s', 'u'])).unwrap_or(noun);
    stems
        .into_iter()
        .flatten()
        .find(|stem| plural(stem) == noun && (!stem.ends_with('s') || stem.ends_with("ss")))
        .unwrap_or(regular.to_owned())
}

fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((c.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// From the schema, and from the calls where it is silent.
fn arguments(schema: &Value, calls: &[&Call]) -> Map<String, Value> {
    let given: Vec<&Map<String, Value>> =
        calls.iter().filter_map(|call| call.args.as_ref()?.as_object()).collect();
    let declared = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let mut args = Map::new();
    for name in declared.chain(given.iter().flat_map(|args| args.keys())) {
        let property = &schema["properties"][name];
        let values: Vec<&Value> =
            given.iter().filter_map(|args| args.get(name)).filter(|it| !it.is_null()).collect();
        let is_required = values.len() == given.len()
            && (property.is_null()
                || schema["required"].as_array().is_some_and(|all| all.contains(&json!(name))));
        let mut argument = json!({"type": type_of(property, &values)});
        if !is_required {
            argument["optional"] = true.into();
        }
        let allows_all = |choices: &Vec<Value>| {
            choices.iter().all(Value::is_string) && values.iter().all(|it| choices.contains(it))
        };
        if argument["type"] == "string" && property["enum"].as_array().is_some_and(allows_all) {
            argument["enum"] = property["enum"].clone();
        }
        if argument["type"] == "array" {
            let items: Vec<&Value> = values.iter().filter_map(|it| it.as_array()).flatten().collect();
            argument["items"] = type_of(&property["items"], &items).into();
        }
        property.get("description").into_iter().for_each(|text| argument["description"] = plain(text).into());
        let is_bare = argument.as_object().is_some_and(|keys| keys.len() == 1);
        args.insert(name.clone(), if is_bare { argument["type"].take() } else { argument });
    }
    args
}

/// What the calls sent comes first, since the proof has to send it too.
fn type_of(property: &Value, values: &[&Value]) -> &'static str {
    let choices = [property].into_iter().chain(property["anyOf"].as_array().into_iter().flatten());
    let mut named = choices.flat_map(|choice| badday_core::leaves(&choice["type"]));
    let declared = named.find_map(|name| TYPES.into_iter().find(|kind| name == kind));
    match values.first() {
        None => declared.unwrap_or("string"),
        Some(Value::Number(_)) if declared == Some("number") || values.iter().any(|it| it.is_f64()) => {
            "number"
        }
        Some(Value::Number(_)) => "integer",
        Some(Value::Bool(_)) => "boolean",
        Some(Value::Array(_)) => "array",
        Some(Value::Object(_)) => "object",
        Some(_) => "string",
    }
}

#[cfg(test)]
mod tests {
    use super::{plural, singular};

    #[test]
    fn a_thing_and_its_plural_name_one_collection() {
        for (one, many) in [
            ("refund", "refunds"),
            ("policy", "policies"),
            ("address", "addresses"),
            ("case", "cases"),
            ("batch", "batches"),
            ("key", "keys"),
        ] {
            assert_eq!([plural(&singular(one)), plural(&singular(many))], [many; 2]);
        }
    }
}
