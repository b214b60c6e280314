//! Reads a world file.

mod arguments;
mod collections;
mod listing;
mod operation;
mod spelling;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Claim, Tool, World};
use crate::claim::Wording;
use crate::condition::Condition;
use crate::problem::Problem;
use crate::yaml::Node;

const FORMAT: usize = 1;
const KEYS: [&str; 7] = ["format", "description", "task", "goal", "collections", "tools", "claims"];

pub(super) fn read(name: &str, root: &Node) -> Result<World, Problem> {
    root.known_format(FORMAT)?;
    root.only_keys(&KEYS)?;
    let mut world = World {
        name: name.to_owned(),
        description: root.optional("description", Node::text)?.unwrap_or_default().trim().to_owned(),
        task: root.optional("task", Node::filled_text)?.map(|task| task.trim().to_owned()),
        ..World::default()
    };
    collections::read(root.require("collections")?, &mut world)?;
    for (name, body) in root.require("tools")?.entries()? {
        let tool = tools::read(name, body, &mut world)?;
        world.fields.extend(tool.argument_names().cloned());
        world.tools.push(Arc::new(tool));
    }
    spelling::check(root, &world)?;
    world.tools.push(Arc::new(Tool::wait()));
    world.fields.extend(["id", "deleted", "seconds", "waited_seconds"].map(str::to_owned));
    world.goal = root.optional("goal", |goal| Condition::read(goal, &world))?.map(Arc::new);
    for (name, body) in root.entries_of("claims")? {
        let wording = read_wording(body)?;
        let true_when = Condition::read(body.require("true_when")?, &world)?;
        world.claims.push(Claim { name: identifier(name)?.to_owned(), true_when, wording });
    }
    Ok(world)
}

pub(super) fn read_wording(claim: &Node) -> Result<Wording, Problem> {
    claim.only_keys(&[&["true_when"], Wording::KEYS].concat())?;
    let mut lists = BTreeMap::new();
    for key in Wording::KEYS {
        lists.extend(claim.optional(key, Node::texts)?.map(|words| ((*key).to_owned(), words)));
    }
    Wording::new(&lists).map_err(|cause| claim.problem(cause))
}

/// A name that works in CEL, in a URL, and as a function name for every model provider.
fn identifier(node: &Node) -> Result<&str, Problem> {
    let name = node.text()?;
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if plain && (1..=64).contains(&name.len()) {
        return Ok(name);
    }
    Err(node.problem(format!("`{name}` cannot be a name")).help("use up to 64 letters, digits, `_` and `-`"))
}

/// The name of a collection that the world has.
fn collection_name(node: &Node, world: &World) -> Result<String, Problem> {
    let name = node.text()?;
    if world.collections.contains_key(name) {
        Ok(name.to_owned())
    } else {
        Err(node.unknown("collection", world.collections.keys()))
    }
}
