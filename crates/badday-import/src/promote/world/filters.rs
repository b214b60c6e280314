//! Decides what each argument of a listing does, so that each call of the trace finds what it found then.

use std::collections::{BTreeSet, HashMap};

use badday_core::{Verb, plain};
use badday_redact::is_credential;
use serde_json::{Value, json};

use super::WorldFile;
use super::replies::{items_of, own_id};
use super::tool::{InferredTool, Purpose};
use crate::naming::{KEYS, is_named};
use crate::trace::Run;

/// Another agent would put these in other words.
const QUERIES: [&str; 8] = ["query", "q", "search", "keyword", "keywords", "term", "pattern", "prompt"];

#[derive(PartialEq)]
enum Use {
    /// The records have a field of its name and value, or the trace shows nothing else.
    Field,
    /// Its value is somewhere in each record's text.
    Search,
    /// The records are given a field of its name.
    Stored,
    Ignored,
}

/// The arguments that a listing's records get as fields.
pub(super) fn to_store(tool: &InferredTool, run: &Run) -> Vec<String> {
    let names = tool.args.keys().filter(|_| tool.verb == Verb::List);
    names.filter(|name| use_of(tool, name, run) == Use::Stored).cloned().collect()
}

pub(super) fn add(file: &mut WorldFile, tools: &[InferredTool], run: &Run) {
    for lister in tools.iter().filter(|tool| tool.verb == Verb::List) {
        let writers = tools.iter().filter(|it| it.verb.writes() && it.collection == lister.collection);
        let is_text = |kind: &Value| *kind == "string" || kind["type"] == "string";
        let sent = writers.flat_map(|it| &it.args).map(|(name, kind)| (name.clone(), is_text(kind)));
        let shown =
            file.records(&lister.collection).flatten().map(|(name, it)| (name.clone(), it.is_string()));
        let fields: BTreeSet<(String, bool)> = sent.chain(shown).collect();
        let texts = fields.iter().filter(|(field, is_text)| *is_text && !is_named(field, &KEYS));
        let mut texts: BTreeSet<&str> = texts.map(|(field, _)| field.as_str()).collect();
        let mut ignored = Vec::new();
        for name in lister.args.keys() {
            let is_field = name == "limit" || fields.iter().any(|(field, _)| field == name);
            match use_of(lister, name, run) {
                Use::Field if is_field => {}
                Use::Stored if is_field => file.note_guess(
                    &["collections", &lister.collection],
                    format!("`{name}` is there so that `{}` finds the record", lister.name),
                ),
                Use::Search | Use::Field if !texts.is_empty() && searches(lister, name, run) => {
                    texts.insert("id");
                    file.tools[&lister.name]["search"][name] = json!(texts);
                    file.note_guess(
                        &["tools", &lister.name, "search", name],
                        "it is looked for in the records' text",
                    );
                }
                _ => ignored.push(name),
            }
        }
        if !ignored.is_empty() {
            file.tools[&lister.name]["ignore"] = json!(ignored);
            file.note_guess(&["tools", &lister.name, "ignore"], "the trace does not show how these filter");
        }
    }
}

fn searches(tool: &InferredTool, name: &str, run: &Run) -> bool {
    is_named(name, &QUERIES) || use_of(tool, name, run) == Use::Search
}

fn use_of(tool: &InferredTool, name: &str, run: &Run) -> Use {
    let given = tool.calls(run).filter(|(call, args)| call.error.is_none() && !args[name].is_null());
    let found = given.flat_map(|(call, args)| items_of(&call.result).iter().map(|item| (&args[name], item)));
    let contains = |(wanted, item): (&Value, &Value)| {
        let mut texts = item.as_object().into_iter().flat_map(|it| it.values()).filter_map(Value::as_str);
        wanted.as_str().is_some_and(|it| texts.any(|text| text.to_lowercase().contains(&it.to_lowercase())))
    };
    let mut by_id = HashMap::new();
    // A record holds one value for each field.
    let can_hold = |(wanted, item): (&Value, &Value)| {
        item.get(name).is_none_or(|own| own == wanted)
            && own_id(tool, item)
                .is_none_or(|(_, id)| *by_id.entry(plain(id)).or_insert(wanted.clone()) == *wanted)
    };
    let is_command = tool.purpose == Purpose::Command && tool.target.as_deref() == Some(name);
    match () {
        () if is_command => Use::Stored,
        () if tool.purpose != Purpose::Records || is_credential(name) || name == "cursor" => Use::Ignored,
        () if name == "limit" || found.clone().all(|(wanted, item)| item[name] == *wanted) => Use::Field,
        () if found.clone().all(|pair| own_id(tool, pair.1).is_some() && contains(pair)) => Use::Search,
        () if tool.is_required(name) && !is_named(name, &QUERIES) && found.clone().all(can_hold) => {
            Use::Stored
        }
        () => Use::Ignored,
    }
}
