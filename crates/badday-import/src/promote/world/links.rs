//! Joins the tools that are about the same records, so that a read shows what a write did.

use badday_core::{Verb, plain};
use serde_json::{Value, json};

use super::WorldFile;
use super::replies::{items_of, own_id};
use super::tool::{InferredTool, Purpose};
use crate::trace::Run;

fn takes_id(tool: &InferredTool) -> bool {
    !matches!(tool.verb, Verb::List | Verb::Create)
}

/// A tool that gave an id which another tool took is about that one's collection, whatever its name.
pub(super) fn share_collections(tools: &mut [InferredTool], run: &Run) {
    for at in 0..tools.len() {
        let (giver, takers) = (&tools[at], || tools.iter().filter(|it| takes_id(it)));
        if giver.purpose != Purpose::Records || takers().any(|it| it.collection == giver.collection) {
            continue;
        }
        let items = giver.calls(run).flat_map(|(call, _)| items_of(&call.result));
        let given: Vec<(&String, &Value)> = items.filter_map(|item| own_id(giver, item)).collect();
        let took_one = |taker: &&InferredTool| {
            let Some(target) = &taker.target else { return false };
            // Any two collections may both have a record 1.
            let is_alike = giver.thing.contains(&taker.thing);
            let mut ids =
                given.iter().filter(|(field, id)| *field == target || is_alike || plain(id).len() > 3);
            ids.any(|(_, id)| taker.calls(run).any(|(_, args)| plain(&args[target]) == plain(id)))
        };
        if let Some(collection) = takers().find(took_one).map(|it| it.collection.clone()) {
            tools[at].collection = collection;
        }
    }
}

/// `get_wallet(customer)` shows what `add_credit(customer, cents)` made, if its reply had a list of credits or no
/// other tool lists them.
pub(super) fn relate(file: &mut WorldFile, tools: &[InferredTool], run: &Run) {
    for getter in tools.iter().filter(|tool| tool.verb == Verb::Get) {
        let Some(link) = getter.target.as_ref().filter(|it| *it != "id") else { continue };
        let makers = tools.iter().filter(|it| it.verb == Verb::Create && it.collection != getter.collection);
        for maker in makers.filter(|it| it.is_required(link)) {
            let made = &maker.collection;
            let is_shown =
                file.records(&getter.collection).any(|it| it.get(made).is_some_and(Value::is_array));
            let is_listed = tools.iter().any(|it| it.verb == Verb::List && it.collection == *made);
            let is_field = file.records(&getter.collection).any(|it| it.contains_key(made));
            if !is_shown && (is_listed || is_field) {
                continue;
            }
            move_out(file, &getter.collection, made, link);
            let is_made = |id: &Value| {
                let calls = tools
                    .iter()
                    .filter(|it| it.verb == Verb::Create)
                    .flat_map(|it| it.calls(run).map(move |call| (it, call.0)));
                calls.into_iter().any(|(it, call)| {
                    it.collection == getter.collection
                        && own_id(it, &call.result).is_some_and(|own| own.1 == id)
                })
            };
            for (_, args) in maker.calls(run).filter(|(_, args)| !is_made(&args[link])) {
                file.add_record(&getter.collection, &plain(&args[link]), &Value::Null);
            }
            file.tools[&getter.name]["related"][made] = link.as_str().into();
            let why =
                if is_shown { "its reply had a list of this name" } else { "no other tool shows these" };
            file.note_guess(&["tools", &getter.name, "related", made], why);
        }
    }
}

/// The lists named `inner` in the records of `outer` become records of that collection.
fn move_out(file: &mut WorldFile, outer: &str, inner: &str, link: &str) {
    let records = file.collections[outer].get_mut("records").and_then(Value::as_object_mut);
    let lists = records.into_iter().flatten().filter_map(|(id, record)| {
        let owner = record.get(link).cloned().unwrap_or_else(|| id.as_str().into());
        Some((owner, record.as_object_mut()?.shift_remove(inner)?))
    });
    for (owner, list) in lists.collect::<Vec<_>>() {
        for (item, number) in list.as_array().into_iter().flatten().zip(1..) {
            let id = if item.is_object() { item.get("id") } else { Some(item) };
            let id = id.map_or_else(|| format!("{}_{number}", plain(&owner)), plain);
            file.add_record(inner, &id, &json!({link: owner}));
            file.add_record(inner, &id, item);
        }
    }
}
