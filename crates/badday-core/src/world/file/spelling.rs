//! Finds field names in a world file that no record of their collection can have.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::Listing;
use super::operation::VARIABLES;
use crate::expression::Expression;
use crate::problem::Problem;
use crate::world::{Kind, Tool, World};
use crate::yaml::Node;

struct Spelling<'a> {
    world: &'a World,
    /// For each collection that has or can get records, the fields that they can have.
    fields: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

/// `world` has been read from `root`, and is sound in every other way.
pub(super) fn check(root: &Node, world: &World) -> Result<(), Problem> {
    let tools: Vec<_> = world.tools.iter().zip(root.entries_of("tools")?).collect();
    let mut spelling = Spelling { world, fields: BTreeMap::new() };
    for (name, records) in world.initial.collections() {
        records.values().for_each(|record| spelling.learn(name, record.keys().map(String::as_str)));
    }
    for (tool, (_, body)) in tools.iter().filter(|(tool, _)| tool.kind == Kind::Write) {
        let collection = tool.collection.as_deref().unwrap_or_default();
        let computed = body.entries_of("set")?.iter().filter_map(|(field, _)| field.text().ok());
        let version = world.collections[collection].version.as_deref();
        spelling.learn(
            collection,
            tool.argument_names().map(String::as_str).chain(computed).chain(version).chain(["id"]),
        );
    }
    for (name, body) in root.entries_of("collections")? {
        spelling.check_collection(name.text()?, body)?;
    }
    tools.into_iter().try_for_each(|(tool, (_, body))| spelling.check_tool(tool, body))
}

impl<'a> Spelling<'a> {
    fn learn(&mut self, collection: &'a str, fields: impl IntoIterator<Item = &'a str>) {
        self.fields.entry(collection).or_default().extend(fields);
    }

    fn require(&self, collection: &str, field: &str, at: &Node) -> Result<(), Problem> {
        match self.fields.get(collection).filter(|known| !known.contains(field)) {
            Some(known) => Err(at
                .problem(format!("no record in `{collection}` can have a field `{field}`"))
                .suggest(field, known)),
            None => Ok(()),
        }
    }

    /// An earlier version or another actor may have a field of its own, so only a near miss is refused.
    fn check_collection(&mut self, name: &'a str, body: &'a Node) -> Result<(), Problem> {
        let earlier = body.entries_of("earlier")?.iter().map(|(_, fields)| fields);
        for fields in earlier.chain(body.get("stock_edit")) {
            for (key, _) in fields.entries()? {
                let field = key.text()?;
                let mut known = self.fields.get(name).into_iter().flatten();
                if known.any(|known| strsim::damerau_levenshtein(known, field) == 1 && field.len() > 3) {
                    self.require(name, field, key)?;
                }
                self.learn(name, [field]);
            }
        }
        Ok(())
    }

    fn check_tool(&self, tool: &Tool, body: &Node) -> Result<(), Problem> {
        let collection = tool.collection.as_deref().unwrap_or_default();
        let search = body.entries_of("search")?;
        let filters = body.entries_of("args")?.iter().map(|(name, _)| name).filter(|name| {
            let name = name.text().unwrap_or_default();
            let searches = body.get("search").is_some_and(|search| search.get(name).is_some());
            let is_ignored = body.items_of("ignore").iter().any(|it| it.text().ok() == Some(name));
            tool.kind == Kind::List && !Listing::PAGING.contains(&name) && !searches && !is_ignored
        });
        let fixed = body.entries_of("where")?.iter().map(|(field, _)| field);
        let searched = search.iter().flat_map(|(_, fields)| fields.items());
        for field in filters.chain(fixed).chain(searched).chain(body.items_of("show")) {
            self.require(collection, field.text()?, field)?;
        }
        for (other, field) in body.entries_of("related")? {
            self.require(other.text()?, field.text()?, field)?;
        }
        let guards = body.items_of("guards").iter().filter_map(|guard| guard.get("require"));
        for node in guards.chain(body.entries_of("set")?.iter().map(|(_, value)| value)) {
            let expression = Expression::read(node, &VARIABLES, &self.world.initial)?;
            if let Some(name) =
                expression.fields_of("args").find(|name| !tool.argument_names().any(|known| known == *name))
            {
                return Err(node
                    .problem(format!("`{}` has no argument `{name}`", tool.name))
                    .suggest(name, tool.argument_names()));
            }
            let target = tool.target_collection.as_deref().unwrap_or_default();
            expression.fields_of("record").try_for_each(|field| self.require(target, field, node))?;
        }
        Ok(())
    }
}
