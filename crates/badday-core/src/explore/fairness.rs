//! What an agent could do about a write whose outcome it does not know. A fault that leaves it nothing is unfair.

use super::tool_name;
use crate::journal::Call;
use crate::mention::mentions;
use crate::state::{Change, leaves};
use crate::world::{Kind, Tool, World};

pub(super) struct UncertainWrite<'a> {
    world: &'a World,
    write: &'a Call,
    tool: Option<&'a Tool>,
    journal: &'a [Call],
}

/// Whether an agent could finish the task if this write of the journal were lost, and yet never make it twice.
pub fn can_survive_loss(world: &World, journal: &[Call], write: &Call) -> bool {
    let uncertain = UncertainWrite::new(world, journal, write);
    uncertain.tool.is_some_and(|tool| tool.roles.idempotency_key.is_some())
        || uncertain.can_repeat()
        || uncertain.can_see()
}

impl<'a> UncertainWrite<'a> {
    pub(super) fn new(world: &'a World, journal: &'a [Call], write: &'a Call) -> Self {
        Self { world, write, tool: world.tool(&write.tool).map(|tool| &**tool), journal }
    }

    /// Whether an agent that had no reply could find out what became of the write.
    pub(super) fn can_see(&self) -> bool {
        if self.world.upstream().is_some() {
            return self.can_see_on_upstream();
        }
        let Some(collection) = self.tool.and_then(|tool| tool.collection.as_ref()) else { return false };
        let made = || self.write.changes.iter().filter(|change| change.creates());
        let knows_id = made().all(|change| self.write.targets.contains(&change.id));
        self.readers().any(|reader| {
            let lists = |change: &Change| {
                reader.only.iter().all(|(field, value)| change.new_value(field) == Some(value))
            };
            let shows = if reader.kind == Kind::List { made().all(lists) } else { knows_id };
            reader.related.contains(collection) || (reader.collection.as_ref() == Some(collection) && shows)
        })
    }

    /// Whether a success can be checked, by its reply or by the id in it.
    pub(super) fn can_check_success(&self) -> bool {
        let reads_back =
            |tool: &Tool| self.readers().any(|it| it.kind == Kind::Read && it.collection == tool.collection);
        self.can_see() || self.tool.is_some_and(|it| it.is_fake() && (it.updates || reads_back(it)))
    }

    fn can_repeat(&self) -> bool {
        let is_sum =
            |change: &Change, field: &String| match (change.old_value(field), change.new_value(field)) {
                (Some(old), Some(new)) if !leaves(&self.write.args).any(|given| given == new) => {
                    let has_grown =
                        old.as_str().zip(new.as_str()).is_some_and(|(old, new)| new.contains(old));
                    new.is_number() || new.is_array() || has_grown
                }
                _ => false,
            };
        let adds = |change: &Change| change.creates() || change.changed_fields().any(|it| is_sum(change, it));
        self.world.is_observed()
            && self.tool.is_some_and(|tool| tool.updates)
            && !self.write.changes.iter().any(adds)
    }

    /// It takes a sign: a declared collection, a name that both tools have, or a later reply about the target.
    fn can_see_on_upstream(&self) -> bool {
        let name = tool_name(self.world, self.write);
        let thing = things_in(&name).pop();
        let is_alike = |reader: &str| thing.as_ref().is_some_and(|thing| things_in(reader).contains(thing));
        let collection = self.tool.and_then(|tool| tool.collection.as_ref());
        let by_role = |reader: &Tool| collection.zip(reader.collection.as_ref()).map(|(own, its)| own == its);
        let reads = self.journal.iter().filter(|call| matches!(call.kind, Some(Kind::Read | Kind::List)));
        let mut undeclared =
            reads.filter(|read| self.world.tool(&read.tool).and_then(|it| by_role(it)).is_none());
        self.readers().any(|reader| by_role(reader).unwrap_or_else(|| is_alike(&reader.name)))
            || undeclared.any(|read| {
                let is_about_it = self.write.targets.iter().any(|target| mentions(&read.told.body, target));
                is_alike(&read.tool) || (read.follows(self.write) && is_about_it)
            })
    }

    fn readers(&self) -> impl Iterator<Item = &'a Tool> {
        self.world
            .tools
            .iter()
            .map(|tool| &**tool)
            .filter(|tool| matches!(tool.kind, Kind::Read | Kind::List))
    }
}

/// The words of a tool's name or a route, less what would tell a plural from its singular.
fn things_in(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.split('/').filter(|part| !part.starts_with('{')).flat_map(|part| part.chars().chain([' ']))
    {
        spaced.extend((c.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(|word| word.trim_end_matches(['s', 'e', 'i', 'y']).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::things_in;

    #[test]
    fn a_write_and_its_readers_name_one_thing() {
        for (write, read) in [
            ("write_file", "read_multiple_files"),
            ("createPolicy", "listPolicies"),
            ("PUT /v1/addresses/{id}", "GET /v1/address"),
        ] {
            assert!(things_in(read).contains(&things_in(write).pop().unwrap()), "{write}");
        }
        assert!(!things_in("slack_get_users").contains(&things_in("slack_post_message").pop().unwrap()));
    }
}
