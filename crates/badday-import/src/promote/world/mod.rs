//! Drafts a fake world from a run's tools and calls. Every guess gets a comment.

mod arguments;
mod filters;
mod guards;
mod links;
mod nouns;
mod records;
mod replies;
mod results;
mod tool;
mod verbs;

use std::collections::HashSet;

use badday_core::{Verb, YamlWriter};
use badday_record::text::listing;
use serde_json::{Map, Value, json};

use crate::naming::{KEYS, PAYLOADS, is_named};
use crate::trace::{Call, Run};
pub(super) use results::is_status;
pub(super) use tool::{InferredTool, Purpose};

pub(super) struct Draft {
    pub(super) tools: Vec<InferredTool>,
    file: WorldFile,
}

#[derive(Default)]
struct WorldFile {
    collections: Map<String, Value>,
    tools: Map<String, Value>,
    /// The reason for each guess, with the keys that lead to it from the world.
    notes: Vec<(Vec<String>, String)>,
}

impl Draft {
    /// `refused` are the calls that the service itself refused, which the run no longer has.
    pub(super) fn of(run: &Run, refused: &[Call]) -> Self {
        let called = run.calls().chain(refused).map(|call| &call.tool);
        let mut met = HashSet::from(["wait"]);
        let names = called.chain(run.tools.iter().map(|it| &it.name)).filter(|name| met.insert(name));
        let mut tools: Vec<InferredTool> =
            names.map(|name| InferredTool::about(name, run, refused)).collect();
        links::share_collections(&mut tools, run);
        let mut file = WorldFile::default();
        file.collections.extend(tools.iter().map(|tool| (tool.collection.clone(), json!({}))));
        tools.iter().for_each(|tool| file.add_tool(tool));
        let shown_before = records::seed(&mut file, &tools, run);
        for tool in &tools {
            results::add(&mut file, tool, run, &shown_before);
            guards::add(&mut file, tool, run, refused);
        }
        links::relate(&mut file, &tools, run);
        filters::add(&mut file, &tools, run);
        if run.tools.is_empty() {
            let makers = tools.iter().filter(|tool| !tool.is_repeatable());
            makers.for_each(|maker| file.add_recovery_tools(maker, &tools));
        }
        Self { tools, file }
    }

    pub(super) fn tool(&self, name: &str) -> Option<&InferredTool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// What the user has to know of the tools that the run used.
    pub(super) fn doubts(&self, run: &Run) -> Vec<String> {
        let used = || self.tools.iter().filter(|tool| tool.calls(run).next().is_some());
        let unknown: Vec<&String> =
            used().filter(|tool| tool.is_assumed_write()).map(|it| &it.name).collect();
        let codes = used()
            .any(|it| it.purpose == Purpose::Command || (it.purpose == Purpose::File && it.keeps_calls()));
        let of_code = "a drafted world runs no command and applies no edit, so the goal asks only for the same \
            files and commands; a `repo` world can judge the code";
        let of_kinds = || {
            format!(
                "the goal takes each call of {} for a write, as nothing says otherwise",
                listing(&unknown)
            )
        };
        (!unknown.is_empty()).then(of_kinds).into_iter().chain(codes.then(|| of_code.to_owned())).collect()
    }

    pub(super) fn count_records(&self, collection: &str) -> usize {
        self.file.records(collection).count()
    }

    pub(super) fn as_json(&self) -> Value {
        json!({"collections": self.file.collections, "tools": self.file.tools})
    }

    pub(super) fn annotate(&self, yaml: &mut YamlWriter) {
        yaml.note(&["world"], "Drafted from the trace. Check each guess against the real tools.");
        for (keys, reason) in &self.file.notes {
            let path: Vec<&str> = ["world"].into_iter().chain(keys.iter().map(String::as_str)).collect();
            yaml.note(&path, &format!("guess: {reason}"));
        }
    }
}

impl InferredTool {
    /// Each call with its arguments.
    fn calls<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = (&'a Call, &'a Value)> + Clone {
        run.calls().filter(|call| call.tool == self.name).filter_map(|call| Some((call, call.args.as_ref()?)))
    }
}

impl WorldFile {
    fn note_guess(&mut self, keys: &[&str], reason: impl Into<String>) {
        self.notes.push((keys.iter().map(|key| (*key).to_owned()).collect(), reason.into()));
    }

    fn add_tool(&mut self, inferred: &InferredTool) {
        let (name, verb) = (&*inferred.name, inferred.verb.key());
        let mut tool = json!({"description": inferred.description, verb: inferred.collection});
        let why = match (inferred.purpose, inferred.verb) {
            (Purpose::Notes, _) => "it serves the agent itself, and changes nothing",
            (Purpose::Command, _) => "no command is run here; one from the trace gets its reply",
            (Purpose::File, Verb::Create) => "an edit is kept beside its file, and is not applied",
            (Purpose::Setting, _) => "what it changes has no id, so each call is kept",
            _ => "from the tool's name, description and replies",
        };
        self.note_guess(&["tools", name, verb], why);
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

    fn parent_of(&self, inferred: &InferredTool) -> Option<String> {
        let thing = nouns::thing_of(inferred.target.as_ref()?)
            .filter(|_| matches!(inferred.verb, Verb::Create | Verb::List))?;
        Some(nouns::plural(&thing))
            .filter(|parent| self.collections.contains_key(parent) && *parent != inferred.collection)
    }

    fn records(&self, collection: &str) -> impl Iterator<Item = &Map<String, Value>> + Clone {
        let records = self.collections[collection]["records"].as_object();
        records.into_iter().flat_map(Map::values).filter_map(Value::as_object)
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
            .filter(|(name, _)| maker.target.as_ref() == Some(name) && nouns::thing_of(name).is_some())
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
