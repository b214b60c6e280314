//! Drafts the records that were there before the run, from what its replies showed.

use std::collections::{HashMap, HashSet};

use badday_core::{Verb, leaves, plain};
use serde_json::{Value, json};

use super::replies::{items_of, own_id, unwrapped};
use super::tool::{InferredTool, Purpose};
use super::{WorldFile, filters};
use crate::trace::{Call, Run};

/// A collection and an id.
pub(super) type Key = (String, String);

struct Seeder<'a> {
    file: &'a mut WorldFile,
    /// The records that the run has made or written, which later replies no longer show as they began.
    touched: HashSet<Key>,
    /// What each collection's new records were made of. A listing may show one under an id that the trace never told.
    made: HashMap<String, Vec<Value>>,
    /// The id of each listed record that had none, by its collection and its text.
    unnamed: HashMap<Key, String>,
    /// The reply to the first update of each record.
    updated: HashMap<Key, Value>,
}

/// Gives the records whose first state is known, since a reply showed them before any write.
pub(super) fn seed(file: &mut WorldFile, tools: &[InferredTool], run: &Run) -> HashSet<Key> {
    let mut seeder = Seeder {
        file,
        touched: HashSet::new(),
        made: HashMap::new(),
        unnamed: HashMap::new(),
        updated: HashMap::new(),
    };
    let by_name: HashMap<&String, _> =
        tools.iter().map(|it| (&it.name, (it, filters::to_store(it, run)))).collect();
    for call in run.calls() {
        by_name.get(&call.tool).into_iter().for_each(|(tool, stored)| seeder.learn(tool, stored, call));
    }
    let is_shown = |(collection, id): &Key| {
        seeder.file.collections[collection]["records"][id].as_object().is_some_and(|it| !it.is_empty())
    };
    seeder.touched.iter().filter(|key| is_shown(key)).cloned().collect()
}

impl Seeder<'_> {
    /// `stored` are the arguments of a listing that its records get as fields.
    fn learn(&mut self, tool: &InferredTool, stored: &[String], call: &Call) {
        let args = call.args.clone().unwrap_or_default();
        let target = tool.target.as_ref().map(|name| &args[name]).filter(|target| !target.is_null());
        let ids: Vec<String> = target.into_iter().flat_map(leaves).map(plain).collect();
        let reply = if call.error.is_none() { &call.result } else { &Value::Null };
        if let Some(parent) = self.file.parent_of(tool) {
            ids.iter().for_each(|id| self.seed(&parent, id, &Value::Null));
        }
        match tool.verb {
            Verb::Get => ids.iter().for_each(|id| self.seed(&tool.collection, id, &as_record(reply))),
            Verb::List => items_of(reply).iter().for_each(|item| self.list(tool, stored, &args, item)),
            Verb::Create => {
                let id = own_id(tool, reply).map(|(_, id)| id).or(args.get("id"));
                self.touched.extend(id.map(|id| (tool.collection.clone(), plain(id))));
                self.made.entry(tool.collection.clone()).or_default().push(args);
            }
            Verb::Update | Verb::Batch | Verb::Delete => {
                for id in ids {
                    self.seed(&tool.collection, &id, &Value::Null);
                    self.learn_from_update(&tool.collection, &id, &args, reply);
                    self.touched.insert((tool.collection.clone(), id));
                }
            }
        }
    }

    /// A field that a later update changes is taken to have begun as the first update's reply had it.
    fn learn_from_update(&mut self, collection: &str, id: &str, args: &Value, reply: &Value) {
        let mut shown = unwrapped(reply).as_object().cloned().unwrap_or_default();
        shown.retain(|field, _| args.get(field).is_none());
        let first = self
            .updated
            .entry((collection.to_owned(), id.to_owned()))
            .or_insert_with(|| shown.clone().into());
        let mut changed = first.as_object().cloned().unwrap_or_default();
        changed.retain(|field, was| !was.is_string() && shown.get(field).is_some_and(|now| now != was));
        let was_there = self.file.collections[collection]["records"].get(id).is_some();
        if was_there && !changed.is_empty() {
            self.file.add_record(collection, id, &changed.into());
        }
    }

    fn list(&mut self, tool: &InferredTool, stored: &[String], args: &Value, item: &Value) {
        let is_made_of = |sent: &Value| {
            let fields = sent.as_object().into_iter().flatten();
            let mut shared = fields.filter(|(field, _)| item.get(field).is_some()).peekable();
            shared.peek().is_some() && shared.all(|(field, value)| item[field] == *value)
        };
        if self.made.get(&tool.collection).is_some_and(|all| all.iter().any(is_made_of)) {
            return;
        }
        let mut record = as_record(item);
        for name in
            stored.iter().filter(|name| !args[name].is_null() && record.is_object()).collect::<Vec<_>>()
        {
            record[name] = args[name].clone();
        }
        let id = match own_id(tool, item).filter(|_| tool.purpose == Purpose::Records) {
            Some((_, id)) => plain(id),
            None => {
                // The digits keep a listing in the order of the trace.
                let next = format!("{}_{:03}", tool.thing, self.unnamed.len() + 1);
                self.unnamed.entry((tool.collection.clone(), record.to_string())).or_insert(next).clone()
            }
        };
        self.seed(&tool.collection, &id, &record);
    }

    fn seed(&mut self, collection: &str, id: &str, fields: &Value) {
        if !self.touched.contains(&(collection.to_owned(), id.to_owned())) {
            self.file.add_record(collection, id, fields);
        }
    }
}

impl WorldFile {
    /// A record that is there already keeps its fields, and gains the new ones.
    pub(super) fn add_record(&mut self, collection: &str, id: &str, fields: &Value) {
        if id.trim().is_empty() {
            return;
        }
        let slot = &mut self.collections[collection]["records"][id];
        let (is_new, mut record) = (slot.is_null(), slot.as_object().cloned().unwrap_or_default());
        for (field, value) in
            fields.as_object().into_iter().flatten().filter(|(it, _)| !["id", "truncated"].contains(&&***it))
        {
            // Another tool, or another range of lines, gives another text.
            let is_further_text =
                field == "content" && record.contains_key(field) && record.values().all(|it| it != value);
            let field = if is_further_text { format!("content_{}", record.len() + 1) } else { field.clone() };
            record.entry(field).or_insert_with(|| value.clone());
        }
        *slot = record.into();
        if is_new && fields.is_null() {
            self.note_guess(
                &["collections", collection, "records", id],
                "a call names it before any reply shows it",
            );
        }
    }
}

fn as_record(reply: &Value) -> Value {
    if reply.is_object() || reply.is_null() { reply.clone() } else { json!({"content": reply}) }
}
