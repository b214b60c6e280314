//! What a reply that the case gives under `reply` shows of a fake world.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::journal::{Call, Seen};
use crate::mention::mentions;
use crate::world::World;

/// `real` is what the true reply would have shown. The given one shows only the records and fields that it names.
pub(super) fn given_view(real: &Seen, reply: &Value, world: &World, calls: &[Call]) -> Seen {
    let made = calls.iter().flat_map(|call| call.changes.iter().chain(&call.foreign));
    let changes = world.history.iter().flatten().chain(made).filter(|it| it.collection == real.collection);
    let mut ids: BTreeSet<&String> = world.initial.records(&real.collection).keys().collect();
    ids.extend(changes.map(|change| &change.id));
    // A read by id is about its record, whether or not the reply repeats the id.
    let is_by_id = real.exhausted.is_none() && real.fields.is_none() && real.ids.len() == 1;
    let ids = match is_by_id {
        true => real.ids.clone(),
        false => ids.into_iter().filter(|id| mentions(reply, id)).cloned().collect(),
    };
    let mut names = BTreeSet::new();
    add_field_names(reply, &mut names);
    // A text has no fields to go by.
    let fields = if names.is_empty() { real.fields.clone() } else { Some(names.into_iter().collect()) };
    Seen { ids, fields, ..real.clone() }
}

fn add_field_names(value: &Value, names: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            names.extend(fields.keys().cloned());
            fields.values().for_each(|inner| add_field_names(inner, names));
        }
        Value::Array(items) => items.iter().for_each(|item| add_field_names(item, names)),
        _ => {}
    }
}
