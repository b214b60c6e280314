//! Decides which records the task is about, from its words, the goal's, and what the goal needs.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use serde_json::Value;

use crate::check::facts::Facts;
use crate::check::text::vocabulary::{GENERIC, MANY, VAGUE};
use crate::check::text::{Words, words};
use crate::condition::Condition;
use crate::state::{Change, Fields, leaves, plain};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// By its id, or by a value that only it has, such as its title.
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

/// What the task and the goal say of one collection.
#[derive(Default)]
struct Mentions {
    /// The records that they name.
    ids: Vec<String>,
    /// If the task speaks of many of its records, the words before the noun: `open`, in "every open ticket".
    adjectives: Option<Vec<String>>,
}

pub(super) struct Scope<'a> {
    facts: &'a Facts<'a>,
    mentions: RefCell<HashMap<String, std::rc::Rc<Mentions>>>,
    is_needed: RefCell<HashMap<String, bool>>,
    is_specific: OnceCell<bool>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(facts: &'a Facts) -> Self {
        Self {
            facts,
            mentions: RefCell::default(),
            is_needed: RefCell::default(),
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
        if task.names(id) || task.goal_names(id) {
            return Standing::Named;
        }
        let mentions = self.mentions(collection);
        match () {
            () if mentions.ids.binary_search_by(|named| named.as_str().cmp(id)).is_ok() => Standing::Named,
            () if self.is_one_of_many(&mentions, collection, id, record)
                || self.belongs_to_named(collection, id, record) =>
            {
                Standing::Described
            }
            () if !mentions.ids.is_empty() || mentions.adjectives.is_some() || task.names_one_like(id) => {
                Standing::Outside
            }
            () if self.is_about_code() || task.speaks_of(collection) || !self.is_specific() => Standing::Open,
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
        let is_told = |record: &Fields| self.is_told_by_value(&change.id, record);
        task.goal_names(&change.id)
            && !task.names(&change.id)
            && !change.before.as_deref().is_some_and(is_told)
            && !task.goal_names("calls")
    }

    /// Whether the goal has its own rule for which records change, and this is none of them.
    pub(super) fn is_left_by_general_goal(&self, change: &Change) -> bool {
        let task = self.facts.task();
        !self.mentions(&change.collection).ids.iter().any(|id| task.goal_names(id))
            && self.goal_needs_change_to(&change.collection)
    }

    /// Whether the task says what to do, and not only what to look after. With no goal, or with a verb such as "triage",
    /// it must name a tool that the agent used or a value that it sent.
    pub(super) fn is_specific(&self) -> bool {
        *self.is_specific.get_or_init(|| {
            let task = self.facts.task();
            if self.facts.goal.is_some() && !VAGUE.are_among(&task.words) {
                return true;
            }
            let is_asked = |value: &Value| {
                let text = plain(value);
                text.len() < 200
                    && self.facts.history.before.collections().all(|(_, all)| !all.contains_key(&text))
                    && task.words.has_all(&Words::of(&text))
            };
            self.facts.calls().iter().filter(|call| call.is_write()).any(|call| {
                task.asks_for_tool(call)
                    || leaves(&call.args).filter(|it| !call.targets.contains(&plain(it))).any(is_asked)
            })
        })
    }

    fn goal_needs_change_to(&self, collection: &str) -> bool {
        let mut known = self.is_needed.borrow_mut();
        *known.entry(collection.to_owned()).or_insert_with(|| self.facts.goal_needs_change_to(collection))
    }

    fn mentions(&self, collection: &str) -> std::rc::Rc<Mentions> {
        let mut known = self.mentions.borrow_mut();
        let read =
            || Mentions { ids: self.named_ids(collection), adjectives: self.adjectives(collection) }.into();
        known.entry(collection.to_owned()).or_insert_with(read).clone()
    }

    fn named_ids(&self, collection: &str) -> Vec<String> {
        let (task, records) = (self.facts.task(), self.facts.history.before.records(collection));
        let by_id = |id: &&String| task.names(id) || task.goal_names(id);
        let has_id_in_task = records.keys().any(|id| task.names(id));
        // Beside an id or a title, a word such as "high" is the new value, and no way to pick records.
        let mut holders: HashMap<&str, Vec<&String>> = HashMap::new();
        for (id, record) in records {
            let values =
                record.values().filter_map(Value::as_str).filter(|it| !has_id_in_task || it.contains(' '));
            values
                .filter(|value| self.is_in_task(value))
                .for_each(|value| holders.entry(value).or_default().push(id));
        }
        let is_singled_out =
            has_id_in_task || holders.iter().any(|(value, ids)| ids.len() == 1 && value.contains(' '));
        let by_value = holders.into_values().filter(|ids| ids.len() == 1 || !is_singled_out).flatten();
        let in_code =
            records.iter().filter(|(id, record)| self.is_file_of_task(id, record)).map(|(id, _)| id);
        let mut ids: Vec<String> =
            records.keys().filter(by_id).chain(by_value).chain(in_code).cloned().collect();
        ids.sort();
        ids
    }

    fn is_in_task(&self, value: &str) -> bool {
        (3..200).contains(&value.len()) && self.facts.task().says(value)
    }

    fn is_told_by_value(&self, id: &str, record: &Fields) -> bool {
        record.values().filter_map(Value::as_str).any(|value| self.is_in_task(value))
            || self.is_file_of_task(id, record)
    }

    /// By its name without the ending, or by an identifier of the task's that is in it.
    fn is_file_of_task(&self, id: &str, record: &Fields) -> bool {
        let (task, Some(content)) = (self.facts.task(), record.get("content").and_then(Value::as_str)) else {
            return false;
        };
        let name = id.rsplit('/').next().unwrap_or(id).split('.').next().unwrap_or_default();
        let is_identifier =
            |word: &&str| word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
        let mut identifiers =
            self.facts.prompts.iter().flat_map(|prompt| words(prompt)).filter(is_identifier);
        // The tests that an agent is to run are not what it is to change.
        (name.len() > 2 && !name.starts_with("test") && task.words.has_all(&Words::of(name)))
            || identifiers.any(|identifier| content.contains(identifier))
    }

    fn adjectives(&self, collection: &str) -> Option<Vec<String>> {
        let noun = Words::of(collection.rsplit('.').next().unwrap_or(collection));
        let all = self.facts.task().in_order();
        let is_noun = |at: &usize| noun.shares_any(&Words::of(all[*at]));
        let lead = |at: usize| &all[at.saturating_sub(3)..at];
        let is_plural =
            |at: &usize| all[*at].ends_with('s') || lead(*at).iter().any(|word| MANY.occur_in(word));
        let Some(at) = (0..all.len()).filter(is_noun).find(is_plural) else {
            // The observer's name, such as `state`, need not be the task's word.
            let is_unnamed = !(0..all.len()).any(|at| is_noun(&at)) && self.facts.world.upstream().is_some();
            return (is_unnamed && MANY.are_among(&self.facts.task().words)).then(Vec::new);
        };
        let ends_phrase = |word: &str| {
            MANY.occur_in(word)
                || GENERIC.occur_in(word)
                || ["the", "of", "my", "our", "their", "these", "those", "to", "in", "for"].contains(&word)
        };
        // The first word of a task is its verb.
        let words =
            lead(at).iter().rev().take(at.saturating_sub(1).min(2)).take_while(|word| !ends_phrase(word));
        Some(words.map(|word| (*word).to_owned()).collect())
    }

    fn is_one_of_many(&self, mentions: &Mentions, collection: &str, id: &str, record: &Fields) -> bool {
        let task = self.facts.task();
        let folder = id.rsplit_once('/').map(|(folder, _)| folder);
        let ending = id.rsplit_once('.').map(|(_, ending)| format!("*.{ending}"));
        if folder
            .is_some_and(|folder| task.says(&format!("{folder}/")) || task.says(&format!("{folder} folder")))
            || ending.as_ref().is_some_and(|ending| task.says(ending) || task.says(&ending[1..]))
        {
            return true;
        }
        let Some(adjectives) = &mentions.adjectives else { return false };
        let has = |id: &str, record: &Fields, word: &str| {
            let word = Words::of(word);
            let mut values = record.values().filter_map(Value::as_str).filter(|value| !value.contains(' '));
            Words::of(id).has_all(&word) || values.any(|value| Words::of(value).has_all(&word))
        };
        let mut records = self.facts.history.before.records(collection).iter().take(500);
        // A word that no record has, such as "old", says nothing that can be checked.
        let fits = adjectives
            .iter()
            .all(|word| has(id, record, word) || !records.clone().any(|(id, it)| has(id, it, word)));
        let is_checked = adjectives.iter().any(|word| records.any(|(id, it)| has(id, it, word)));
        let is_like_named =
            |named: &String| named.rsplit_once('.').map(|it| it.1) == id.rsplit_once('.').map(|it| it.1);
        fits && (is_checked
            || mentions.ids.is_empty()
            || (!mentions.ids.iter().all(|id| task.names(id)) && mentions.ids.iter().any(is_like_named))
            || adjectives.is_empty() && MANY.are_among(&task.words))
    }

    /// Whether it has the id of a named record in a field, or the other way round. Beside a named record of its own
    /// collection, that is not enough.
    fn belongs_to_named(&self, collection: &str, id: &str, record: &Fields) -> bool {
        let task = self.facts.task();
        if self.mentions(collection).ids.iter().any(|id| task.names(id)) {
            return false;
        }
        let is_id =
            |text: &&str| !text.contains(' ') && text.contains(|c: char| c.is_ascii_digit() || c == '@');
        let refers = |record: &Fields, id: &str| {
            record.iter().any(|(field, value)| field != "id" && leaves(value).any(|it| plain(it) == id))
        };
        let others = self.facts.history.before.collections().filter(|(name, _)| *name != collection);
        record
            .iter()
            .filter(|(field, _)| *field != "id")
            .filter_map(|(_, it)| it.as_str())
            .filter(is_id)
            .any(|it| task.names(it))
            || others.into_iter().any(|(name, records)| {
                let named = self.mentions(name);
                named.ids.iter().take(16).any(|named| refers(record, named) || refers(&records[named], id))
            })
    }
}
