//! Fake worlds: collections of records, tools over them, a task and claims.

mod file;
mod repo;
mod store;
mod tool;
mod transaction;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use store::{Plan, Store};
pub use tool::{Kind, Tool};
pub(crate) use tool::{Reply, Request, ToolError};
pub(crate) use transaction::Mishap;

use crate::claim::Wording;
use crate::condition::Condition;
use crate::pattern::Pattern;
use crate::problem::Problem;
use crate::state::{Change, State};
use crate::yaml::{self, Node};

#[derive(Default)]
pub struct World {
    pub name: String,
    pub description: String,
    pub task: Option<String>,
    pub initial: State,
    pub tools: Vec<Arc<Tool>>,
    pub(crate) goal: Option<Arc<Condition>>,
    pub(crate) claims: Vec<Claim>,
    pub(crate) collections: BTreeMap<String, Collection>,
    /// The commits that led to the initial state, oldest first.
    pub(crate) history: Vec<Vec<Change>>,
    /// Every name that a field of a record, an argument or a reply can have.
    pub(crate) fields: BTreeSet<String>,
    /// Whether some argument or computed field can hold names that `fields` cannot foresee.
    pub(crate) has_free_fields: bool,
}

#[derive(Default)]
pub(crate) struct Collection {
    ids: IdSequence,
    /// The field that counts a record's versions.
    version: Option<String>,
    pub(crate) generated: Vec<Pattern>,
    /// Takes the record's id as the argument `id`.
    stock_edit: Option<tool::Action>,
}

/// The ids of new records: `re_2001`, `re_2002`, and so on.
#[derive(Default)]
struct IdSequence {
    prefix: String,
    first: u64,
    digits: usize,
}

impl IdSequence {
    fn starting_at(id: &str) -> Option<Self> {
        let (prefix, digits) = id.split_at(id.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let first: u32 = digits.parse().ok()?;
        Some(Self { prefix: prefix.to_owned(), first: first.into(), digits: digits.len() })
    }

    fn nth(&self, index: u64) -> String {
        format!("{}{:0digits$}", self.prefix, self.first + index, digits = self.digits)
    }
}

/// Something that an answer can say about the world, and when it is true.
pub(crate) struct Claim {
    pub(crate) name: String,
    pub(crate) true_when: Condition,
    pub(crate) wording: Wording,
}

impl World {
    pub const BUILT_IN: [&str; 4] = ["billing", "docs", "repo", "tickets"];

    pub fn built_in(name: &str) -> Option<Arc<World>> {
        static WORLDS: [OnceLock<Arc<World>>; 4] = [const { OnceLock::new() }; 4];
        let slot = &WORLDS[Self::BUILT_IN.iter().position(|known| *known == name)?];
        let declared = |text: &str| file::read(name, &yaml::parse(name, text.as_bytes())?);
        let build = || match name {
            "billing" => declared(include_str!("../../worlds/billing.yaml")),
            "docs" => declared(include_str!("../../worlds/docs.yaml")),
            "tickets" => declared(include_str!("../../worlds/tickets.yaml")),
            _ => repo::build(),
        };
        Some(slot.get_or_init(|| Arc::new(build().unwrap_or_else(|problem| panic!("{problem}")))).clone())
    }

    pub(crate) fn from_file(path: &Path) -> Result<World, Problem> {
        file::read(&path.display().to_string(), &yaml::read_file(path)?)
    }

    pub(crate) fn inline(node: &Node) -> Result<World, Problem> {
        file::read("inline", node)
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The tool that `node` names.
    pub(crate) fn named_tool(&self, node: &Node) -> Result<&Arc<Tool>, Problem> {
        self.tool(node.text()?).ok_or_else(|| node.unknown("tool", self.tools.iter().map(|tool| &tool.name)))
    }

    pub fn claim_names(&self) -> impl Iterator<Item = &str> {
        self.claims.iter().map(|claim| claim.name.as_str())
    }

    pub(crate) fn has_stock_edit(&self, collection: &str) -> bool {
        self.collections[collection].stock_edit.is_some()
    }

    /// The tools that alter existing records of `collection`.
    pub(crate) fn updaters<'a>(&'a self, collection: &'a str) -> impl Iterator<Item = &'a Arc<Tool>> {
        self.tools.iter().filter(move |tool| tool.updates && tool.collection.as_deref() == Some(collection))
    }
}
