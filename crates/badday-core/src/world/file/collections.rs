//! Reads the `collections` of a world file.

use std::sync::Arc;

use serde_json::Value;

use super::operation::Computed;
use crate::pattern::Pattern;
use crate::problem::Problem;
use crate::state::{Change, Fields, Records, items_of};
use crate::world::tool::Action;
use crate::world::{Collection, IdSequence, Tool, World};
use crate::yaml::Node;

const KEYS: [&str; 6] = ["records", "first_id", "version", "earlier", "stock_edit", "generated"];

pub(super) fn read(node: &Node, world: &mut World) -> Result<(), Problem> {
    let mut last_commit = Vec::new();
    for (name, body) in node.entries()? {
        let name = super::identifier(name)?;
        body.only_keys(&KEYS)?;
        let version = body.optional("version", Node::filled_text)?;
        let records = read_records(body, version)?;
        records.values().for_each(|record| learn_fields(record, world));
        world.fields.extend(version.map(str::to_owned));
        for (id, fields) in body.entries_of("earlier")? {
            let change = read_earlier(name, id, fields, &records, version)?;
            change.before.iter().for_each(|record| learn_fields(record, world));
            last_commit.push(change);
        }
        let ids = match body.get("first_id") {
            Some(id) => IdSequence::starting_at(id.text()?)
                .ok_or_else(|| id.problem("`first_id` must end in a number, as `re_2001` does"))?,
            None => IdSequence { prefix: format!("{name}_"), first: 1, digits: 1 },
        };
        let generated = body
            .optional("generated", Node::texts)?
            .iter()
            .flatten()
            .map(|glob| Pattern::new(glob))
            .collect();
        world.initial.add_collection(name, records);
        let stock_edit =
            body.optional("stock_edit", |edit| read_stock_edit(name, edit, world))?.map(Tool::stock_edit);
        world.collections.insert(
            name.to_owned(),
            Collection { ids, version: version.map(str::to_owned), generated, stock_edit },
        );
    }
    world.history.push(last_commit);
    Ok(())
}

fn read_records(collection: &Node, version: Option<&str>) -> Result<Records, Problem> {
    let mut records = Records::new();
    for (id, body) in collection.entries_of("records")? {
        let id = id.filled_text()?;
        if let Some(inner) = body.get("id").filter(|inner| inner.text().ok() != Some(id)) {
            return Err(inner.problem(format!("this id differs from the record's key, `{id}`")));
        }
        let mut record = Fields::from_iter([("id".to_owned(), id.into())]);
        record.extend(body.object()?.into_iter().filter(|(field, _)| field != "id"));
        if let Some(field) = version {
            let number = body.optional(field, |number| number.whole_number(1))?.unwrap_or(1);
            record.insert(field.to_owned(), number.into());
        }
        records.insert(id.to_owned(), Arc::new(record));
    }
    Ok(records)
}

/// `fields` are those that were different then, or null if the record did not exist.
fn read_earlier(
    collection: &str,
    id: &Node,
    fields: &Node,
    records: &Records,
    version: Option<&str>,
) -> Result<Change, Problem> {
    let current = records.get(id.text()?).ok_or_else(|| id.unknown("record", records.keys()))?;
    let differences = fields.object()?;
    let mut earlier = Fields::clone(current);
    if let Some(field) = version {
        earlier[field] = earlier[field].as_u64().unwrap_or(1).saturating_sub(1).into();
    }
    earlier.extend(differences.clone());
    Ok(Change {
        collection: collection.to_owned(),
        id: id.text()?.to_owned(),
        before: (!fields.is_null()).then(|| Arc::new(earlier)),
        after: Some(current.clone()),
        fields: differences
            .into_iter()
            .map(|(field, _)| field)
            .filter(|field| Some(field.as_str()) != version)
            .collect(),
        at: 0,
    })
}

fn read_stock_edit(collection: &str, node: &Node, world: &mut World) -> Result<Action, Problem> {
    let computed = Computed::read(Some(node), world)?;
    let collection = collection.to_owned();
    Ok(Box::new(move |transaction, args| {
        let id = args["id"].as_str().unwrap_or_default();
        let record = transaction.existing(&collection, id)?;
        let fields = computed.evaluate(transaction, &Fields::new(), Some(record))?;
        transaction.put(&collection, id, fields);
        Ok(Value::Null)
    }))
}

fn learn_fields(fields: &Fields, world: &mut World) {
    for (name, value) in fields {
        if !world.fields.contains(name) {
            world.fields.insert(name.clone());
        }
        items_of(value).iter().filter_map(Value::as_object).for_each(|inner| learn_fields(inner, world));
    }
}
