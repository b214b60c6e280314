//! Reads one entry of a world file's `tools`.

use serde_json::Value;

use super::listing::Listing;
use super::operation::{Computed, Guard, Operation};
use super::{Verb, arguments, collection_name, tool_name};
use crate::problem::{Problem, quoted};
use crate::world::tool::Roles;
use crate::world::{Kind, Tool, World};
use crate::yaml::Node;

const COMMON_KEYS: [&str; 4] = ["description", "args", "target", "guards"];

/// Each verb, with the keys that it takes beside the common ones.
const VERBS: [(Verb, &[&str]); 6] = [
    (Verb::Get, &["related"]),
    (Verb::List, &["refers_to", "where", "search", "ignore", "show", "page_size"]),
    (Verb::Create, &["refers_to", "set", "payload", "idempotency_key"]),
    (Verb::Update, &["set", "payload", "version", "idempotency_key"]),
    (Verb::Batch, &["set", "idempotency_key"]),
    (Verb::Delete, &["version", "idempotency_key"]),
];

pub(super) fn read(name: &Node, body: &Node, world: &mut World) -> Result<Tool, Problem> {
    if tool_name(name)? == "wait" {
        return Err(name.problem("every world has a `wait` tool already"));
    }
    let (verb, collection) = read_verb(name, body, world)?;
    let schema = arguments::read(body)?;
    let roles = read_roles(body, verb, &schema)?;
    if let Some(version) = body.get("version").filter(|_| world.collections[&collection].version.is_none()) {
        let help = format!("give the collection `{collection}` a `version` key that names the field");
        return Err(version.problem("these records have no version").help(help));
    }
    let by_id = !matches!(verb, Verb::List | Verb::Create);
    let target_collection = if by_id {
        Some(collection.clone())
    } else {
        body.optional("refers_to", |node| collection_name(node, world))?
    };
    let mut related = Vec::new();
    for (other, field) in body.entries_of("related")? {
        related.push((collection_name(other, world)?, field.filled_text()?.to_owned()));
        world.fields.insert(other.text()?.to_owned());
    }
    let properties = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    world.has_free_fields |= properties
        .into_iter()
        .any(|property| property["type"] == "object" || property["items"]["type"] == "object");
    let shown = related.iter().map(|(collection, _)| collection.clone()).collect();
    let operation = Operation {
        verb,
        collection: collection.clone(),
        target: roles.target.clone(),
        target_collection: target_collection.clone(),
        version: roles.version.clone(),
        not_fields: [
            roles.version.clone(),
            roles.idempotency_key.clone(),
            roles.target.clone().filter(|name| by_id || (name == "id" && target_collection.is_some())),
        ]
        .into_iter()
        .flatten()
        .collect(),
        guards: body
            .items_of("guards")
            .iter()
            .map(|guard| Guard::read(guard, world))
            .collect::<Result<_, _>>()?,
        computed: Computed::read(body.get("set"), world)?,
        listing: Listing::read(body, &schema)?,
        related,
    };
    let kind = match verb {
        Verb::Get => Kind::Read,
        Verb::List => Kind::List,
        _ => Kind::Write,
    };
    let description = body.optional("description", Node::text)?.unwrap_or_default().trim();
    let mut tool = Tool::new(
        name.text()?,
        description,
        kind,
        schema,
        Box::new(move |transaction, args| operation.run(transaction, args)),
    );
    tool.only = body.optional("where", Node::object)?.unwrap_or_default();
    (tool.related, tool.updates) = (shown, matches!(verb, Verb::Update | Verb::Batch));
    (tool.roles, tool.collection, tool.target_collection) = (roles, Some(collection), target_collection);
    Ok(tool)
}

fn read_verb(name: &Node, body: &Node, world: &World) -> Result<(Verb, String), Problem> {
    let verbs = VERBS.map(|(verb, keys)| (verb.key(), verb, keys));
    let every_key = verbs.iter().flat_map(|(word, _, keys)| keys.iter().chain([word])).chain(&COMMON_KEYS);
    body.only_keys(
        &every_key.copied().collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>(),
    )?;
    let Some((word, verb, keys)) = verbs.iter().find(|(word, ..)| body.get(word).is_some()) else {
        let help =
            format!("add one of {}, with the name of a collection", quoted(verbs.map(|(word, ..)| word)));
        return Err(name.problem("this tool does not say what it does").help(help));
    };
    for (key, _) in body.entries()? {
        let text = key.text()?;
        if text != *word && !keys.contains(&text) && !COMMON_KEYS.contains(&text) {
            return Err(key.problem(format!("a `{word}` tool takes no `{text}`")));
        }
    }
    Ok((*verb, collection_name(body.require(word)?, world)?))
}

fn read_roles(body: &Node, verb: Verb, schema: &Value) -> Result<Roles, Problem> {
    let names: Vec<&String> =
        schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys()).collect();
    let argument = |node: &Node| {
        let name = node.text()?.to_owned();
        if names.contains(&&name) { Ok(name) } else { Err(node.unknown("argument", &names)) }
    };
    let first = names.first().filter(|name| verb != Verb::List || !Listing::PAGING.contains(&name.as_str()));
    let target = body.optional("target", argument)?.or_else(|| first.map(|name| (*name).clone()));
    let type_of =
        |name: &Option<String>| name.as_ref().and_then(|name| schema["properties"][name]["type"].as_str());
    let required = schema["required"]
        .as_array()
        .is_some_and(|required| required.iter().any(|name| name.as_str() == target.as_deref()));
    let place = body.get("args").unwrap_or(body);
    match (verb, type_of(&target)) {
        (Verb::List | Verb::Create, _) => {}
        (Verb::Batch, Some("array")) if required => {}
        (Verb::Batch, _) => {
            return Err(place.problem("the first argument of a `batch` tool must be a required array of ids"));
        }
        (_, Some("string" | "integer")) if required => {}
        _ => {
            return Err(place.problem(
                "the first argument of this tool must be the record's id: a required string or integer",
            ));
        }
    }
    let payload = body.optional("payload", argument)?;
    if let Some(node) = body.get("payload").filter(|_| type_of(&payload) != Some("string")) {
        return Err(node.problem("a payload must be a string argument"));
    }
    Ok(Roles {
        batch: target.clone().filter(|_| verb == Verb::Batch),
        target,
        payload,
        version: body.optional("version", argument)?,
        idempotency_key: body.optional("idempotency_key", argument)?,
    })
}
