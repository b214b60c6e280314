//! What a tool's action can see and do. Nothing here touches the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::tool::ToolError;
use super::{TestRun, World};
use crate::journal::Seen;
use crate::state::{Change, Fields, Record, State};

/// A way in which the world itself misbehaves during one action.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Malfunction<'a> {
    #[default]
    None,
    /// Writes seem to work and leave the old record.
    DropsWrites,
    Denies(&'a str),
}

pub(crate) struct Transaction<'a> {
    pub(crate) world: &'a World,
    /// The state as it was when the action began.
    pub(crate) state: &'a State,
    /// An RFC 3339 timestamp.
    pub(crate) now: String,
    pub(super) ids_used: &'a BTreeMap<String, u64>,
    pub(super) test_run: Option<&'a TestRun>,
    pub(super) malfunction: Malfunction<'a>,
    pub(super) changes: Vec<Change>,
    /// How many of the changes stand although the action fails.
    pub(super) kept: usize,
    pub(super) seen: Vec<Seen>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn existing(&self, collection: &str, id: &str) -> Result<&'a Record, ToolError> {
        let missing = || ToolError::new("not_found", format!("There is no `{id}` in {collection}."));
        self.state.get(collection, id).ok_or_else(missing)
    }

    /// Reads a whole record for the reply. Learning that it is gone is a read too.
    pub(crate) fn show(&mut self, collection: &str, id: &str) -> Result<&'a Record, ToolError> {
        self.saw(Seen { collection: collection.to_owned(), ids: vec![id.to_owned()], ..Seen::default() });
        self.existing(collection, id)
    }

    pub(crate) fn saw(&mut self, seen: Seen) {
        self.seen.push(seen);
    }

    pub(crate) fn new_id(&self, collection: &str) -> String {
        let used = self.ids_used.get(collection).copied().unwrap_or_default();
        let ids = &self.world.collections[collection].ids;
        let mut free =
            (used..).map(|index| ids.nth(index)).filter(|id| self.state.get(collection, id).is_none());
        free.next().expect("the sequence has no end")
    }

    pub(crate) fn require_version(
        &self,
        collection: &str,
        id: &str,
        given: Option<&Value>,
    ) -> Result<(), ToolError> {
        let (Some(given), Some(field)) = (given, &self.world.collections[collection].version) else {
            return Ok(());
        };
        // A record that does not exist yet is at version 0.
        let current =
            self.state.get(collection, id).and_then(|record| record.get(field)?.as_u64()).unwrap_or(0);
        if crate::state::plain(given) == current.to_string() {
            return Ok(());
        }
        Err(ToolError::new("conflict", format!("`{id}` is at version {current}, not {given}.")))
    }

    /// Sets fields of a record, which is created if need be, and returns it as it is stored.
    pub(crate) fn put(&mut self, collection: &str, id: &str, assigned: Fields) -> Record {
        let version = self.world.collections[collection].version.as_ref();
        let is_content = |(field, value): &(&String, &Value)| {
            *field != "id" && Some(*field) != version && **value != *self.now
        };
        let fields: Vec<String> =
            assigned.iter().filter(is_content).map(|(field, _)| field.clone()).collect();
        let before = self.state.get(collection, id).cloned();
        let after = match &before {
            Some(old) if fields.iter().all(|field| old.get(field) == assigned.get(field)) => old.clone(),
            _ => {
                let mut record = before
                    .as_deref()
                    .cloned()
                    .unwrap_or_else(|| Fields::from_iter([("id".to_owned(), id.into())]));
                let next_version = version.map(|field| {
                    (field.clone(), (record.get(field).and_then(Value::as_u64).unwrap_or(0) + 1).into())
                });
                record.extend(assigned.into_iter().chain(next_version));
                Arc::new(record)
            }
        };
        let shown = before
            .clone()
            .filter(|_| self.malfunction == Malfunction::DropsWrites)
            .unwrap_or_else(|| after.clone());
        self.changes.push(Change {
            collection: collection.to_owned(),
            id: id.to_owned(),
            before,
            after: Some(after),
            fields,
            at: 0,
        });
        shown
    }

    pub(crate) fn delete(&mut self, collection: &str, id: &str) -> Result<(), ToolError> {
        let before = self.existing(collection, id)?.clone();
        let fields = before.keys().filter(|field| *field != "id").cloned().collect();
        self.changes.push(Change {
            collection: collection.to_owned(),
            id: id.to_owned(),
            before: Some(before),
            after: None,
            fields,
            at: 0,
        });
        Ok(())
    }

    /// Whether a dependency can be reached. If not, what the action has done so far stands.
    pub(crate) fn reaches(&mut self, dependency: &str) -> bool {
        let denied = self.malfunction == Malfunction::Denies(dependency);
        if denied {
            self.kept = self.changes.len();
        }
        !denied
    }
}
