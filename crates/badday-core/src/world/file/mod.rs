//! Reads a world file.

mod arguments;
mod collections;
mod listing;
mod operation;
mod spelling;
mod tools;
mod verb;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use verb::Verb;

use super::{Claim, Tool, World};
use crate::claim::Wording;
use crate::digest::{Digests, digest_without};
use crate::problem::Problem;
use crate::yaml::Node;

const FORMAT: usize = 1;
const COMMON_KEYS: [&str; 5] = ["format", "description", "task", "goal", "claims"];

/// Reads what every kind of world starts with. `keys` are those of this kind.
pub(super) fn begin(name: &str, root: &Node, keys: &[&str]) -> Result<World, Problem> {
    root.known_format(FORMAT)?;
    root.only_keys(&[&COMMON_KEYS, keys].concat())?;
    Ok(World {
        name: name.to_owned(),
        description: root.optional("description", Node::text)?.unwrap_or_default().trim().to_owned(),
        task: root.optional("task", Node::filled_text)?.map(|task| task.trim().to_owned()),
        definition: Digests {
            whole: digest_without(root, &["format", "description"])?,
            setup: digest_without(root, &COMMON_KEYS)?,
        },
        ..World::default()
    })
}

pub(super) fn read(name: &str, root: &Node) -> Result<World, Problem> {
    let mut world = begin(name, root, &["collections", "tools"])?;
    collections::read(root.require("collections")?, &mut world)?;
    for (name, body) in root.require("tools")?.entries()? {
        let tool = tools::read(name, body, &mut world)?;
        world.fields.extend(tool.argument_names().cloned());
        world.tools.push(Arc::new(tool));
    }
    spelling::check(root, &world)?;
    world.tools.push(Arc::new(Tool::wait()));
    world.fields.extend(["id", "deleted", "seconds", "waited_seconds"].map(str::to_owned));
    finish(world, root)
}

/// Adds the goal and the claims, which are checked against the rest.
pub(super) fn finish(mut world: World, root: &Node) -> Result<World, Problem> {
    world.goal = root.optional("goal", |goal| world.read_condition(goal))?.map(Arc::new).or(world.goal);
    for (name, body) in root.entries_of("claims")? {
        let wording = read_wording(body)?;
        let true_when = world.read_condition(body.require("true_when")?)?;
        let name = identifier(name)?.to_owned();
        world.claims.retain(|claim| claim.name != name);
        world.claims.push(Claim { name, true_when, wording });
    }
    Ok(world)
}

fn read_wording(claim: &Node) -> Result<Wording, Problem> {
    claim.only_keys(&[&["true_when", "says"], Wording::LISTS].concat())?;
    let mut lists = BTreeMap::new();
    for key in Wording::LISTS {
        lists.extend(claim.optional(key, Node::texts)?.map(|words| ((*key).to_owned(), words)));
    }
    Wording::new(claim.optional("says", Node::text)?, lists).map_err(|cause| claim.problem(cause.to_string()))
}

/// A name that works in CEL, in a URL, and as a function name for every model provider.
pub(super) fn identifier(node: &Node) -> Result<&str, Problem> {
    checked_name(node, node.text()?)
}

/// It may have dots, as MCP allows. A model is shown `__` for each.
fn tool_name(node: &Node) -> Result<&str, Problem> {
    checked_name(node, &node.text()?.replace('.', "__"))
}

fn checked_name<'a>(node: &'a Node, spelling: &str) -> Result<&'a str, Problem> {
    let name = node.text()?;
    let plain = spelling.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if plain && (1..=64).contains(&spelling.len()) {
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
