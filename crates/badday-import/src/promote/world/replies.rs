//! Finds records and ids in replies whose shape is not known.

use badday_core::{leaves, words_of_tool};
use serde_json::Value;

use super::nouns::thing_of;
use super::tool::InferredTool;

const RECEIPT_WORDS: [&str; 9] =
    ["id", "status", "state", "success", "ok", "message", "created", "updated", "token"];
/// Beside its items, a page has no more than a count, a cursor and the like.
const MOST_FIELDS_OF_A_PAGE: usize = 4;

/// Whether it tells of things, as a read's reply does. A write's is a receipt: short, or with an id or a status.
pub(super) fn is_data(reply: &Value) -> bool {
    let is_of_a_receipt =
        |field: &String| words_of_tool(field).iter().any(|word| RECEIPT_WORDS.contains(&word.as_str()));
    match unwrapped(reply) {
        Value::Array(items) => !items.is_empty(),
        Value::String(text) => text.lines().count() > 3,
        Value::Object(fields) => {
            (leaves(reply).count() > 2 || fields.values().any(Value::is_array))
                && !fields.keys().any(is_of_a_receipt)
        }
        _ => false,
    }
}

/// The items of a listing. Any other reply is one item.
pub(super) fn items_of(reply: &Value) -> &[Value] {
    let inner = unwrapped(reply);
    let page = inner.as_object().filter(|it| it.len() <= MOST_FIELDS_OF_A_PAGE && !it.contains_key("id"));
    let lists: Vec<&Vec<Value>> =
        page.into_iter().flat_map(|it| it.values()).filter_map(Value::as_array).collect();
    match (inner, &lists[..]) {
        (Value::Array(items), _) => items,
        (_, [items]) if items.iter().all(Value::is_object) => items,
        (Value::Null, _) => &[],
        _ if inner == "" => &[],
        _ => std::slice::from_ref(reply),
    }
}

/// The field with which a record that the tool gave names itself, and its value.
pub(super) fn own_id<'a>(tool: &InferredTool, record: &'a Value) -> Option<(&'a String, &'a Value)> {
    let fields = unwrapped(record).as_object()?;
    let ids = || fields.iter().filter(|(_, id)| id.is_u64() || id.as_str().is_some_and(|it| !it.is_empty()));
    let named = |names: &[&str]| ids().find(|(field, _)| names.contains(&field.trim_matches('_')));
    let is_its_thing = |thing: String| tool.thing.ends_with(&thing);
    let is_first = |field: &String| fields.keys().next() == Some(field) && !tool.args.contains_key(field);
    named(&["id"])
        .or_else(|| ids().find(|(field, _)| thing_of(field).is_some_and(is_its_thing)))
        .or_else(|| ids().find(|(field, _)| thing_of(field).is_some() && is_first(field)))
        .or_else(|| named(&["path", "key"]))
}

/// Out of wrappers such as `{"data": …}`.
pub(super) fn unwrapped(reply: &Value) -> &Value {
    let only = reply.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    only.filter(|inner| inner.is_object() || inner.is_array()).map_or(reply, unwrapped)
}
