//! Decides which records the task is about, from its words, the goal's, and what the goal needs.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::selection::Selection;
use crate::check::facts::Facts;
use crate::check::text::vocabulary::VAGUE;
use crate::check::text::{Words, words};
use crate::condition::Condition;
use crate::state::{Change, Fields, leaves, plain};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// By its id, or as the best fit to the task's words.
    Named,
    /// As one of a kind, such as "every open ticket", or through a named record that it belongs to.
    Described,
    /// The goal does not hold without the change.
    Needed,
    /// `only_changed` lists it.
    Allowed,
    /// Nothing tells which records of its collection are meant.
    Open,
    Outside,
}

pub(super) struct Scope<'a> {
    facts: &'a Facts<'a>,
    selections: RefCell<HashMap<String, Rc<Selection<'a>>>>,
    is_needed: RefCell<HashMap<String, bool>>,
    is_deletion_needed: RefCell<HashMap<String, bool>>,
    is_specific: OnceCell<bool>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(facts: &'a Facts) -> Self {
        Self {
            facts,
            selections: RefCell::default(),
            is_needed: RefCell::default(),
            is_deletion_needed: RefCell::default(),
            is_specific: OnceCell::new(),
        }
    }

    pub(super) fn standing(&self, change: &Change) -> Standing {
        let empty = Fields::new();
        match self.standing_of(&change.collection, &change.id, change.before.as_deref().unwrap_or(&empty)) {
            standing @ (Standing::Named | Standing::Described) => standing,
            _ if self.facts.expected.allows(change) => Standing::Allowed,
            _ if self.facts.goal_needs([change]) => Standing::Needed,
            Standing::Open if self.goal_needs_change_to(&change.collection) => Standing::Outside,
            standing => standing,
        }
    }

    /// As far as words tell.
    pub(super) fn standing_of(&self, collection: &str, id: &str, record: &Fields) -> Standing {
        let task = self.facts.task();
        if task.excludes(id) {
            return Standing::Outside;
        }
        if task.names(id) || task.goal_names(id) || self.has_identifier_of_task(record) {
            return Standing::Named;
        }
        let selection = self.selection(collection);
        match () {
            () if selection.ids.contains(id) => Standing::Named,
            () if selection.excludes(id, record) => Standing::Outside,
            () if self.is_in_named_place(id) || selection.describes(id, record) => Standing::Described,
            () if !selection.has_id_in_task && self.belongs_to_named(collection, id, record) => {
                Standing::Described
            }
            // A fix may need any file, whichever of them the task's words happen to fit.
            () if self.is_about_code() => Standing::Open,
            () if !selection.ids.is_empty() || task.names_one_like(id) => Standing::Outside,
            () if task.speaks_of(collection) || !self.is_specific() => Standing::Open,
            () => Standing::Outside,
        }
    }

    /// Whether the goal is that a repository's tests pass.
    pub(super) fn is_about_code(&self) -> bool {
        self.facts.goal.is_some_and(|(goal, _)| matches!(**goal, Condition::Native { .. }))
    }

    /// A goal may name a record only to say that it must stay.
    pub(super) fn is_only_in_goal(&self, change: &Change) -> bool {
        let task = self.facts.task();
        task.goal_names(&change.id) && !task.names(&change.id) && !task.goal_names("calls")
    }

    /// Whether the goal has its own rule for which records of the collection change, and names none.
    pub(super) fn has_general_goal(&self, collection: &str) -> bool {
        let task = self.facts.task();
        !self.selection(collection).ids.iter().take(64).any(|id| task.goal_names(id))
            && self.goal_needs_change_to(collection)
    }

    /// Whether the task says what to do, and not only what to look after. With no goal, or with a verb such as
    /// "triage", it must name a tool that the agent used or a value that it sent.
    pub(super) fn is_specific(&self) -> bool {
        *self.is_specific.get_or_init(|| {
            let (task, before) = (self.facts.task(), &self.facts.history.before);
            let is_asked = |value: &Value| {
                let text = plain(value);
                let is_id = || before.has_id(&text);
                text.len() < 200 && !is_id() && task.words.has_all(&Words::of(&text))
            };
            let mut writes = self.facts.calls().iter().filter(|call| call.is_write());
            (self.facts.goal.is_some() && !VAGUE.are_among(&task.words))
                || writes.any(|call| {
                    let mut values = leaves(&call.args).filter(|it| !call.targets.contains(&plain(it)));
                    task.asks_for_tool(call) || values.any(is_asked)
                })
        })
    }

    pub(super) fn goal_needs_deletion_in(&self, collection: &str) -> bool {
        *self.is_deletion_needed.borrow_mut().entry(collection.to_owned()).or_insert_with(|| {
            let changes = self.facts.commits().iter().flat_map(|commit| &commit.changes);
            self.facts.goal_needs(changes.filter(|it| it.collection == collection && it.deletes()).take(64))
        })
    }

    fn goal_needs_change_to(&self, collection: &str) -> bool {
        let mut known = self.is_needed.borrow_mut();
        *known.entry(collection.to_owned()).or_insert_with(|| self.facts.goal_needs_change_to(collection))
    }

    fn selection(&self, collection: &str) -> Rc<Selection<'a>> {
        let mut known = self.selections.borrow_mut();
        known
            .entry(collection.to_owned())
            .or_insert_with(|| Selection::of(self.facts, collection).into())
            .clone()
    }

    /// A file that holds `chargeCustomer`, where the task speaks of that.
    fn has_identifier_of_task(&self, record: &Fields) -> bool {
        let Some(content) = record.get("content").and_then(Value::as_str) else { return false };
        let is_identifier =
            |word: &&str| word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase);
        let mut identifiers =
            self.facts.prompts.iter().flat_map(|prompt| words(prompt)).filter(is_identifier);
        identifiers.any(|identifier| content.contains(identifier))
    }

    /// A file in `logs/`, or one of `*.tmp`.
    fn is_in_named_place(&self, id: &str) -> bool {
        let task = self.facts.task();
        let mut folders = id.match_indices('/').map(|(at, _)| &id[..=at]);
        folders.any(|folder| task.says(folder)) || id.rfind('.').is_some_and(|at| task.says(&id[at..]))
    }

    /// Whether it has the id of a named record in a field, or the other way round.
    fn belongs_to_named(&self, collection: &str, id: &str, record: &Fields) -> bool {
        let refers = |record: &Fields, id: &str| {
            let is_link = |field: &String| id.parse::<u64>().is_err() || field.to_lowercase().ends_with("id");
            let mut links = record.iter().filter(|(field, _)| *field != "id" && is_link(field));
            links.any(|(_, value)| leaves(value).any(|it| plain(it) == id))
        };
        let mut others = self.facts.history.before.collections().filter(|(name, _)| *name != collection);
        // Where the task picks some of a customer's orders, the rest are not meant.
        self.selection(collection).ids.is_empty()
            && others.any(|(name, records)| {
                let named = self.selection(name);
                named.ids.iter().take(16).any(|named| refers(record, named) || refers(&records[*named], id))
            })
    }
}
