//! What a tool is about, as far as its name and its `collection` tell.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::resource_of;
use crate::journal::Call;
use crate::state::State;
use crate::tool_name::own_name;
use crate::world::World;

const NO_NOUNS: &str = "add all by create delete describe edit fetch find for get id list make new of post put query read remove \
    search send set show to update write";

/// Nouns, without the endings by which a plural differs.
#[derive(Default)]
pub(crate) struct Topic(BTreeSet<String>);

impl Topic {
    pub(crate) fn of(call: &Call, world: &World) -> Self {
        let collection = world.tool(&call.tool).and_then(|tool| tool.collection.as_deref());
        let without_server = own_name(&call.tool);
        Self::of_names(resource_of(&call.tool).or(Some(without_server)).into_iter().chain(collection))
    }

    pub(crate) fn of_collections(state: &State) -> Self {
        Self::of_names(state.collections().map(|(name, _)| name.as_str()))
    }

    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|noun| other.0.contains(noun))
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn of_names<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("valid"));
        let words = names.flat_map(|name| WORD.find_iter(name)).map(|word| word.as_str().to_lowercase());
        let nouns = words.filter(|word| !NO_NOUNS.split(' ').any(|other| other == word));
        Self(nouns.map(|noun| noun.trim_end_matches(['s', 'e', 'i', 'y']).to_owned()).collect())
    }
}
