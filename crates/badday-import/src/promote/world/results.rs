//! Has a drafted write reply with what the real one did: its ids, its status and the other fields that it set.

use std::collections::HashSet;

use badday_core::{Verb, cel_literal, plain};
use badday_redact::is_credential;
use serde_json::{Map, Value, json};

use super::WorldFile;
use super::records::Key;
use super::replies::{own_id, unwrapped};
use super::tool::{InferredTool, Purpose};
use crate::naming::{KEYS, is_named};
use crate::trace::Run;

/// An expression may only be so long and so deep.
const MOST_CHOICES: usize = 12;
const LONGEST_VALUE_BYTES: usize = 2000;
const DONE: &str = "_done";

/// Whether the field tells what has been done to its record.
pub(in crate::promote) fn is_status(field: &str) -> bool {
    ["status", "state"].contains(&field) || field.ends_with(DONE)
}

/// `shown_before` are the records whose first state is known.
pub(super) fn add(file: &mut WorldFile, tool: &InferredTool, run: &Run, shown_before: &HashSet<Key>) {
    if !matches!(tool.verb, Verb::Create | Verb::Update | Verb::Batch) {
        return;
    }
    let answered = tool.calls(run).filter(|(call, _)| call.error.is_none() && tool.verb != Verb::Batch);
    let replies: Vec<(&Value, Value)> =
        answered.map(|(call, args)| (args, as_fields(&call.result))).collect();
    let mut set = if tool.verb == Verb::Create { ids(file, tool, &replies) } else { Map::new() };
    for field in replies.iter().filter_map(|(_, reply)| reply.as_object()).flat_map(Map::keys) {
        if field == "id" || tool.args.contains_key(field) || set.contains_key(field) {
            continue;
        }
        let is_new = |(args, reply): &&(&Value, Value)| {
            let id = tool.target.as_ref().filter(|_| tool.verb == Verb::Update).map(|it| plain(&args[it]));
            let known = id.filter(|id| shown_before.contains(&(tool.collection.clone(), id.clone())));
            let before = known.map(|id| &file.collections[&tool.collection]["records"][id][field]);
            let fits = reply[field].is_string() || reply[field].to_string().len() <= LONGEST_VALUE_BYTES;
            fits && !reply[field].is_null() && before != Some(&reply[field])
        };
        let values: Vec<_> =
            replies.iter().filter(is_new).map(|(args, reply)| (*args, &reply[field])).collect();
        set.extend(expression(tool, field, &values).map(|it| (field.clone(), it.into())));
    }
    let mut why = "as its replies had them";
    let is_bare = |(_, args): (_, &Value)| {
        let mut given = args.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        given.all(|(name, _)| {
            Some(name) == tool.target.as_ref() || is_credential(name) || is_named(name, &KEYS)
        })
    };
    let sends_values = |name: &String| tool.is_required(name) && !is_credential(name);
    // Such a call has to leave a mark, or it would change nothing.
    let may_be_bare =
        tool.args.keys().filter(|it| sends_values(it)).count() == 1 && tool.calls(run).all(is_bare);
    if tool.verb != Verb::Create && may_be_bare && !set.keys().any(|it| is_status(it)) {
        set.insert(format!("{}{DONE}", tool.name.replace(['.', '-'], "_")), "true".into());
        why = "the trace does not show all that it changes";
    }
    if !set.is_empty() {
        file.tools[&tool.name]["set"] = set.into();
        file.note_guess(&["tools", &tool.name, "set"], why);
    }
}

fn as_fields(reply: &Value) -> Value {
    match unwrapped(reply) {
        fields @ Value::Object(_) => fields.clone(),
        Value::Null => json!({}),
        other => json!({"result": other}),
    }
}

/// New records get the ids of the trace, in their order, since later calls and the answer use them.
fn ids(file: &mut WorldFile, tool: &InferredTool, replies: &[(&Value, Value)]) -> Map<String, Value> {
    let given = replies.iter().filter_map(|(_, reply)| own_id(tool, reply));
    let given: Vec<_> = given.filter(|(field, _)| !tool.args.contains_key(*field)).collect();
    let Some((field, first)) = given.first().filter(|_| tool.purpose == Purpose::Records) else {
        return Map::new();
    };
    let (ids, records): (Vec<&Value>, _) = (given.iter().map(|it| it.1).collect(), &tool.collection);
    let ends_in_number =
        plain(first).rsplit(|c: char| !c.is_ascii_digit()).next().is_some_and(|it| it.parse::<u32>().is_ok());
    if *field == "id"
        && ids.len() == 1
        && ends_in_number
        && file.collections[records].get("first_id").is_none()
    {
        file.collections[records]["first_id"] = plain(first).into();
        return Map::new();
    }
    let count = format!("state['{records}'].size()");
    let spare = match first.as_u64() {
        Some(_) => format!("{} + {count}", ids.iter().filter_map(|id| id.as_u64()).max().unwrap_or_default()),
        None => format!("{} + string({count})", cel_literal(&format!("{}-", plain(first)).into())),
    };
    let ids: Vec<String> = ids.into_iter().take(8 * MOST_CHOICES).map(cel_literal).collect();
    let next =
        format!("([{}].filter(id, !(string(id) in state['{records}'])) + [{spare}])[0]", ids.join(", "));
    ["id", field].into_iter().map(|name| (name.to_owned(), next.as_str().into())).collect()
}

/// `values` has the arguments of each call, with what its reply had in the field.
fn expression(tool: &InferredTool, field: &str, values: &[(&Value, &Value)]) -> Option<String> {
    let literal = |value: &Value| match value.as_str().is_some_and(|it| it.parse::<jiff::Timestamp>().is_ok())
    {
        true => "now".to_owned(),
        false => cel_literal(value),
    };
    let (first_args, first) = values.first()?;
    let is_constant = values.iter().all(|(_, value)| literal(value) == literal(first));
    let is_of_the_record = tool.verb == Verb::Update && !is_status(field);
    let differs = |name: &&String| {
        let is_short = |value: &Value| value.to_string().len() <= LONGEST_VALUE_BYTES;
        tool.is_required(name)
            && values.iter().all(|(args, _)| is_short(&args[*name]))
            && values.iter().any(|(args, _)| args[*name] != first_args[*name])
    };
    let name = cel_literal(&field.into());
    let (key, otherwise) = match () {
        () if is_of_the_record => (tool.target.as_ref(), format!("{name} in record ? record[{name}] : null")),
        () if tool.purpose == Purpose::Command => {
            (tool.target.as_ref().filter(|it| tool.is_required(it)), "''".to_owned())
        }
        () => (tool.args.keys().find(differs).filter(|_| !is_constant), literal(first)),
    };
    let choices = key.into_iter().flat_map(|key| {
        // Of two calls that are alike, the later one counts.
        values.iter().rev().take(MOST_CHOICES).map(move |(args, value)| {
            format!("args['{key}'] == {} ? {} : ", cel_literal(&args[key]), literal(value))
        })
    });
    Some(choices.chain([otherwise]).collect())
}
