//! Drafts a fake world from a run's tools and calls. Every guess gets a comment.

mod tool;

use std::collections::{BTreeSet, HashSet};

use badday_core::{Verb, YamlWriter, cel_literal, plain};
use serde_json::{Map, Value, json};

use crate::naming::{KEYS, PAYLOADS, is_named, is_reference};
use crate::trace::{Call, Run};
use tool::{InferredTool, plural};

const PAGING: [&str; 2] = ["limit", "cursor"];

#[derive(Default)]
pub(super) struct Draft {
    collections: Map<String, Value>,
    tools: Map<String, Value>,
    /// The reason for each guess, with the keys that lead to it from the world.
    notes: Vec<(Vec<String>, String)>,
    /// The records that the run has made or written, which later replies no longer show as they began.
    touched: HashSet<(String, String)>,
}

impl Draft {
    pub(super) fn of(run: &Run) -> Self {
        let mut names: Vec<&String> =
            run.calls().map(|call| &call.tool).chain(run.tools.iter().map(|it| &it.name)).collect();
        let mut met = HashSet::from(["wait"]);
        names.retain(|name| met.insert(name));
        let tools: Vec<InferredTool> = names.into_iter().map(|name| InferredTool::about(name, run)).collect();
        let mut draft = Self::default();
        tools
            .iter()
            .for_each(|inferred| drop(draft.collections.insert(inferred.collection.clone(), json!({}))));
        tools.iter().for_each(|inferred| draft.add_tool(inferred));
        tools.iter().filter(|it| it.verb == Verb::List).for_each(|it| draft.add_searches(it, &tools, run));
        for call in run.calls() {
            tools
                .iter()
                .filter(|inferred| inferred.name == call.tool)
                .for_each(|inferred| draft.learn(inferred, call));
        }
        if run.tools.is_empty() {
            tools
                .iter()
                .filter(|inferred| inferred.verb == Verb::Create)
                .for_each(|it| draft.add_recovery_tools(it, &tools));
        }
        draft
    }

    pub(super) fn as_json(&self) -> Value {
        json!({"collections": self.collections, "tools": self.tools})
    }

    pub(super) fn annotate(&self, yaml: &mut YamlWriter) {
        yaml.note(&["world"], "Drafted from the trace. Check each guess against the real tools.");
        for (keys, reason) in &self.notes {
            let path: Vec<&str> = ["world"].into_iter().chain(keys.iter().map(String::as_str)).collect();
            yaml.note(&path, &format!("guess: {reason}"));
        }
    }

    fn note_guess(&mut self, keys: &[&str], reason: impl Into<String>) {
        self.notes.push((keys.iter().map(|key| (*key).to_owned()).collect(), reason.into()));
    }

    fn add_tool(&mut self, inferred: &InferredTool) {
        let (name, verb) = (&*inferred.name, inferred.verb.key());
        let mut tool = json!({"description": inferred.description, verb: inferred.collection});
        self.note_guess(&["tools", name, verb], "from the tool's name");
        if let Some(parent) = self.parent_of(inferred) {
            tool["refers_to"] = parent.into();
            self.note_guess(&["tools", name, "refers_to"], "from the first argument's name");
        }
        tool["args"] = inferred.args.clone().into();
        if !inferred.is_defined {
            self.note_guess(
                &["tools", name, "args"],
                "the trace has no schema, so these are as the calls had them",
            );
        }
        let roles: [(_, &[&str], _); 2] = [
            ("idempotency_key", &KEYS, inferred.verb.writes()),
            ("payload", &PAYLOADS, matches!(inferred.verb, Verb::Create | Verb::Update)),
        ];
        for (role, names, fits) in roles {
            let is_text = |kind: &Value| *kind == "string" || kind["type"] == "string";
            if let Some((argument, _)) =
                inferred.args.iter().find(|(it, kind)| fits && is_named(it, names) && is_text(kind))
            {
                tool[role] = argument.as_str().into();
                self.note_guess(&["tools", name, role], "from the argument's name");
            }
        }
        self.tools.insert(inferred.name.clone(), tool);
    }

    /// An argument that is no field of the records is taken to be looked for in their text.
    fn add_searches(&mut self, lister: &InferredTool, all: &[InferredTool], run: &Run) {
        let calls_of =
            |tool: &InferredTool| run.calls().filter(|call| call.tool == tool.name).collect::<Vec<_>>();
        let makers = all.iter().filter(|it| it.verb == Verb::Create && it.collection == lister.collection);
        let made: Vec<&Value> = makers.flat_map(calls_of).flat_map(|call| &call.args).collect();
        let listings = calls_of(lister);
        let listed = listings.iter().flat_map(|call| items_of(&call.result)).flatten();
        let fields = || listed.clone().chain(made.iter().copied()).filter_map(Value::as_object).flatten();
        let texts = fields().filter(|(field, it)| it.is_string() && !is_named(field, &KEYS));
        let texts = json!(texts.map(|(field, _)| field).collect::<BTreeSet<_>>());
        for name in lister.args.keys().filter(|name| !PAGING.contains(&&***name)) {
            let finds_its_items = |call: &&Call| {
                let wanted = call.args.as_ref().and_then(|args| args[name].as_str()).map(str::to_lowercase);
                let has = |item: &Value, text: &String| item.to_string().to_lowercase().contains(text);
                wanted
                    .is_some_and(|text| items_of(&call.result).into_iter().flatten().all(|it| has(it, &text)))
            };
            let is_field = fields().any(|(field, _)| field == name) || is_reference(name);
            if !is_field && texts != json!([]) && listings.iter().all(finds_its_items) {
                self.tools[&lister.name]["search"][name] = texts.clone();
                self.note_guess(
                    &["tools", &lister.name, "search", name],
                    "the records have no field of this name",
                );
            }
        }
    }

    fn parent_of(&self, inferred: &InferredTool) -> Option<String> {
        let thing = tool::thing_of(inferred.target.as_ref()?)
            .filter(|_| matches!(inferred.verb, Verb::Create | Verb::List))?;
        Some(plural(&thing))
            .filter(|parent| self.collections.contains_key(parent) && *parent != inferred.collection)
    }

    /// What the call shows of the records that were there, and of what the tool sets by itself.
    fn learn(&mut self, inferred: &InferredTool, call: &Call) {
        let args = call.args.clone().unwrap_or_default();
        let target = inferred.target.as_ref().map(|name| &args[name]).filter(|target| !target.is_null());
        let ids: Vec<String> = target.into_iter().flat_map(badday_core::leaves).map(plain).collect();
        let reply = call.error.is_none().then_some(&call.result);
        if let Some(parent) = self.parent_of(inferred) {
            ids.iter().for_each(|id| self.seed(&parent, id, &Value::Null));
        }
        match (inferred.verb, reply) {
            (Verb::Get, _) => {
                ids.iter().for_each(|id| self.read(inferred, id, reply.unwrap_or(&Value::Null)))
            }
            (Verb::List, Some(reply)) => self.list(inferred, &args, reply),
            (Verb::List, None) => {}
            (Verb::Create, _) => {
                let id = reply.and_then(|reply| reply.get("id")).map(plain).unwrap_or_default();
                let is_numbered = id
                    .rsplit(|c: char| !c.is_ascii_digit())
                    .next()
                    .is_some_and(|it| it.parse::<u32>().is_ok());
                if is_numbered && self.collections[&inferred.collection].get("first_id").is_none() {
                    self.collections[&inferred.collection]["first_id"] = id.as_str().into();
                }
                self.touched.extend([id, String::new()].map(|id| (inferred.collection.clone(), id)));
                self.set_from(inferred, reply, &Value::Null);
            }
            (Verb::Update | Verb::Batch | Verb::Delete, _) => {
                for id in ids {
                    self.seed(&inferred.collection, &id, &Value::Null);
                    let before = self.collections[&inferred.collection]["records"][&id].clone();
                    (inferred.verb == Verb::Update).then(|| self.set_from(inferred, reply, &before));
                    self.touched.insert((inferred.collection.clone(), id));
                }
            }
        }
    }

    fn read(&mut self, inferred: &InferredTool, id: &str, reply: &Value) {
        let mut record =
            if reply.is_object() || reply.is_null() { reply.clone() } else { json!({"content": reply}) };
        let nested: Vec<String> =
            self.collections.keys().filter(|name| record[name].is_array()).cloned().collect();
        for (collection, link) in nested.iter().zip(inferred.target.iter().cycle()) {
            record.as_object_mut().and_then(|fields| fields.shift_remove(collection));
            self.tools[&inferred.name]["related"][collection] = link.as_str().into();
            self.note_guess(&["tools", &inferred.name, "related"], "its reply had a list of this name");
        }
        self.seed(&inferred.collection, id, &record);
    }

    fn list(&mut self, inferred: &InferredTool, args: &Value, reply: &Value) {
        // After a write that made a record, a listing may show that one under an id which the trace never told.
        if self.touched.contains(&(inferred.collection.clone(), String::new())) {
            return;
        }
        let alone = [reply.clone()];
        for (item, number) in items_of(reply).map_or(&alone[..], Vec::as_slice).iter().zip(1..) {
            let mut record = if item.is_object() { item.clone() } else { json!({"content": item}) };
            for (name, value) in
                args.as_object().into_iter().flatten().filter(|(name, _)| !PAGING.contains(&&***name))
            {
                if record.get(name) != Some(value) && self.tools[&inferred.name]["search"].get(name).is_none()
                {
                    record[name] = value.clone();
                    self.note_guess(
                        &["collections", &inferred.collection],
                        format!("`{name}` is there so that `{}` finds the record", inferred.name),
                    );
                }
            }
            let id = ["id", "path", "key"].into_iter().find_map(|field| item.get(field)).map(plain);
            self.seed(
                &inferred.collection,
                &id.unwrap_or_else(|| format!("{}_{number}", inferred.name)),
                &record,
            );
        }
    }

    fn seed(&mut self, collection: &str, id: &str, fields: &Value) {
        if id.is_empty() || self.touched.contains(&(collection.to_owned(), id.to_owned())) {
            return;
        }
        let slot = &mut self.collections[collection]["records"][id];
        let (is_new, mut record) = (slot.is_null(), slot.as_object().cloned().unwrap_or_default());
        for (field, value) in
            fields.as_object().into_iter().flatten().filter(|(it, _)| !["id", "truncated"].contains(&&***it))
        {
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

    /// The fields of a write's reply that no argument gave, and that the record did not have.
    fn set_from(&mut self, inferred: &InferredTool, reply: Option<&Value>, before: &Value) {
        let is_own = |(field, value): &(&String, &Value)| {
            *field != "id"
                && !inferred.args.contains_key(*field)
                && before[field] != **value
                && !value.is_object()
                && !value.is_array()
        };
        let computed =
            |value: &Value| match value.as_str().is_some_and(|it| it.parse::<jiff::Timestamp>().is_ok()) {
                true => "now".to_owned(),
                false => cel_literal(value),
            };
        let own = reply.and_then(Value::as_object).into_iter().flatten().filter(is_own);
        let mut set: Map<String, Value> =
            own.map(|(field, value)| (field.clone(), computed(value).into())).collect();
        let has_no_effect = set.is_empty() && inferred.verb == Verb::Update && inferred.args.len() == 1;
        let why =
            if has_no_effect { "the trace does not show what it changes" } else { "as its reply had them" };
        set.extend(
            has_no_effect
                .then(|| ("last_action".to_owned(), cel_literal(&inferred.name.as_str().into()).into())),
        );
        if !set.is_empty() && (self.tools[&inferred.name].get("set").is_none() || !has_no_effect) {
            self.tools[&inferred.name]["set"] = set.into();
            self.notes.retain(|(keys, _)| *keys != ["tools", &inferred.name, "set"]);
            self.note_guess(&["tools", &inferred.name, "set"], why);
        }
    }

    /// A trace that lists no tools shows only those that the bad run used. A better run needs a key, or a way to look.
    fn add_recovery_tools(&mut self, maker: &InferredTool, all: &[InferredTool]) {
        let why = "the trace does not show this, and a careful agent needs it; remove it if the real service lacks it";
        if self.tools[&maker.name].get("idempotency_key").is_none() {
            let tool = &mut self.tools[&maker.name];
            (tool["args"]["idempotency_key"], tool["idempotency_key"]) =
                (json!({"type": "string", "optional": true}), json!("idempotency_key"));
            self.note_guess(&["tools", &maker.name, "idempotency_key"], why);
        }
        let filter: Map<String, Value> = maker
            .args
            .clone()
            .into_iter()
            .filter(|(name, _)| maker.target.as_ref() == Some(name) && tool::thing_of(name).is_some())
            .collect();
        let (one, many) = (&maker.thing, &maker.collection);
        for (verb, name, args) in [
            (Verb::List, format!("list_{many}"), filter.into()),
            (Verb::Get, format!("get_{one}"), json!({format!("{one}_id"): "string"})),
        ] {
            if !self.tools.contains_key(&name)
                && !all.iter().any(|it| it.verb == verb && it.collection == *many)
            {
                self.note_guess(&["tools", &name], why);
                self.tools.insert(name, json!({verb.key(): many, "args": args}));
            }
        }
    }
}

fn items_of(reply: &Value) -> Option<&Vec<Value>> {
    let inner = reply.as_object().into_iter().flat_map(Map::values);
    [reply].into_iter().chain(inner).find_map(Value::as_array)
}
