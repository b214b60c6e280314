//! Guesses what one tool of a trace does, from its name, its description, its arguments and its replies.

use std::cmp::Reverse;

use badday_core::{Kind, Verb, guess_kind, is_among, words_of_tool};
use badday_redact::is_credential;
use serde_json::{Map, Value};

use super::arguments::arguments;
use super::nouns::{plural, singular, thing_of};
use super::replies;
use super::verbs::{GETTERS, MAKERS, SETTERS, adds, is_verb};
use crate::naming::{COMMANDS, REMOVERS, TARGETS, is_named, is_reference};
use crate::promote::commands;
use crate::trace::{Call, Run};

const PATHS: [&str; 4] = ["path", "filepath", "notebookpath", "targetfile"];
const EDITS: [&str; 7] = ["oldstring", "oldstr", "oldtext", "edits", "diff", "newsource", "codeedit"];
/// The arguments of a tool that only keeps the agent's own notes.
const NOTES: [&str; 3] = ["thought", "todos", "plan"];
/// What Claude Code and Codex use to run themselves.
const HARNESS: &str = "Task Agent Skill TaskCreate TaskUpdate TaskOutput TaskStop BashOutput KillShell KillBash \
    AskUserQuestion EnterPlanMode ExitPlanMode ToolSearch write_stdin spawn_agent wait_agent close_agent";

pub(in crate::promote) struct InferredTool {
    pub name: String,
    pub description: String,
    pub verb: Verb,
    pub purpose: Purpose,
    /// What it is about: `refund`.
    pub thing: String,
    pub collection: String,
    /// As a world file has them, with the target first.
    pub args: Map<String, Value>,
    pub target: Option<String>,
    /// Whether the trace has its schema.
    pub is_defined: bool,
}

/// What a tool is for, where its verb does not tell.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::promote) enum Purpose {
    Records,
    /// It thinks, plans or delegates, and touches no service.
    Notes,
    /// It sets or removes something that has no id. The world keeps a record of each call.
    Setting,
    /// It writes the file that is its target.
    File,
    /// Its target is a shell command, a patch, an SQL statement or a URL to request.
    Command,
}

impl InferredTool {
    /// `refused` are the calls that the service itself refused.
    pub(super) fn about(name: &str, run: &Run, refused: &[Call]) -> Self {
        let is_own = |call: &&Call| call.tool == name;
        let mut calls: Vec<&Call> = run.calls().filter(is_own).collect();
        let definition = run.tools.iter().find(|tool| tool.name == name);
        if calls.is_empty() && definition.is_none() {
            calls.extend(refused.iter().filter(is_own));
        }
        let mut tool = Self {
            name: name.to_owned(),
            description: definition.map(|tool| tool.description.clone()).unwrap_or_default(),
            verb: Verb::List,
            purpose: Purpose::Records,
            thing: String::new(),
            collection: String::new(),
            args: arguments(definition.map_or(&Value::Null, |tool| &tool.schema), &calls),
            target: None,
            is_defined: definition.is_some(),
        };
        let mut words = words_of_tool(name);
        // Of `calendar.events.patch`, the last part is only the verb.
        if let Some((things, _)) = name.rsplit_once('.').filter(|_| words.len() == 1) {
            words.splice(..0, words_of_tool(things));
        }
        (tool.verb, tool.purpose, tool.target) = tool.guess_work(&words, &calls);
        tool.thing = tool.guess_thing(&words);
        tool.collection = plural(&tool.thing);
        if let Some((name, kind)) = tool.target.as_ref().and_then(|it| tool.args.shift_remove_entry(it)) {
            tool.args.shift_insert(0, name, kind);
        }
        tool
    }

    /// Whether a second call with the same arguments adds nothing to the first.
    pub fn is_repeatable(&self) -> bool {
        self.verb != Verb::Create || self.purpose != Purpose::Records
    }

    /// Whether the world can only keep a record of each call, and not do what the real tool does.
    pub fn keeps_calls(&self) -> bool {
        self.verb == Verb::Create && self.purpose != Purpose::Records
    }

    /// Whether it counts as a write only because nothing says otherwise.
    pub fn is_assumed_write(&self) -> bool {
        (self.verb, self.purpose) == (Verb::Create, Purpose::Records)
            && guess_kind(&self.name, &self.description).is_none()
            && !words_of_tool(&self.name).iter().any(|word| is_verb(word))
    }

    pub fn is_required(&self, argument: &str) -> bool {
        self.args.get(argument).is_some_and(|kind| kind["optional"] != true)
    }

    fn required(&self, kinds: &'static [&str]) -> impl Iterator<Item = &String> + Clone {
        let fits = |kind: &Value| kinds.iter().any(|it| kind == it || kind["type"] == *it);
        let all = self.args.iter().filter(move |(name, kind)| self.is_required(name) && fits(kind));
        all.map(|(name, _)| name).filter(|name| !is_credential(name))
    }

    fn guess_work(&self, words: &[String], calls: &[&Call]) -> (Verb, Purpose, Option<String>) {
        let argument = |names: &[&str]| self.args.keys().find(|name| is_named(name, names));
        let says = |verbs: &str| words.iter().any(|word| is_among(word, verbs));
        let (id, path) =
            (self.id_argument(words), self.required(&["string"]).find(|it| is_named(it, &PATHS)));
        let command = argument(&COMMANDS).filter(|_| says("bash shell powershell terminal exec command cmd"));
        let patch = argument(&["patch", "input"]).filter(|_| says("patch") && id.is_none());
        let mut given = calls.iter().flat_map(|call| &call.args);
        let holds_sql = |name: &&String| {
            is_named(name, &["sql"])
                || given.clone().any(|args| args[*name].as_str().is_some_and(commands::is_sql))
        };
        let sql = argument(&["sql", "query", "statement"]).filter(holds_sql);
        let url = argument(&["url", "endpoint"])
            .filter(|_| self.args.contains_key("method") && !says("webhook hook create add"));
        if let Some(text) = command.or(patch).or(sql).or(url) {
            let writes = patch.is_some() || given.any(|args| !commands::actions(args, text).is_empty());
            return (if writes { Verb::Create } else { Verb::List }, Purpose::Command, Some(text.clone()));
        }
        let keeps_notes = self.args.len() <= 2
            && argument(&NOTES).is_some_and(|it| self.args[it] != "string" || it != "plan");
        if (keeps_notes && id.is_none()) || is_among(&self.name, HARNESS) {
            return (Verb::List, Purpose::Notes, None);
        }
        let verb = words.iter().find(|word| is_verb(word)).map_or("", String::as_str);
        let mut answered = calls.iter().filter(|call| call.error.is_none()).peekable();
        let only_tells = answered.peek().is_some() && answered.all(|call| replies::is_data(&call.result));
        let by_replies = if only_tells && verb.is_empty() { Kind::List } else { Kind::Write };
        let mut only = self.required(&["string", "integer"]);
        let only = only.next().filter(|_| self.args.keys().filter(|it| !is_credential(it)).count() == 1);
        let ids = self.required(&["array"]).find(|name| thing_of(name).is_some());
        let (is_setter, is_remover) = (is_among(verb, SETTERS), REMOVERS.contains(&verb));
        let is_echoed = |call: &&Call| {
            let sent = id.zip(call.args.as_ref()).map(|(id, args)| (id, &args[id]));
            sent.is_some_and(|(id, sent)| {
                let is_its_subject = thing_of(id).is_some_and(|thing| words.contains(&thing));
                *sent == call.result["id"] || (is_its_subject && *sent == call.result[id])
            })
        };
        let (verb, purpose, target) = match guess_kind(&self.name, &self.description).unwrap_or(by_replies) {
            Kind::Read if id.is_some() => (Verb::Get, Purpose::Records, id),
            Kind::Read if only.is_some() && is_among(verb, GETTERS) => (Verb::Get, Purpose::Records, only),
            Kind::Write => match (id, ids) {
                _ if path.is_some() && argument(&EDITS).is_some() => (Verb::Create, Purpose::File, path),
                _ if path.is_some() && is_setter => (Verb::Update, Purpose::File, path),
                (Some(name), _) if is_remover && removes_its_target(words, name) => {
                    (Verb::Delete, Purpose::Records, id)
                }
                (None, Some(_)) if is_setter => (Verb::Batch, Purpose::Records, ids),
                (Some(_), _) if is_setter || (!adds(verb) && !is_remover && calls.iter().any(is_echoed)) => {
                    (Verb::Update, Purpose::Records, id)
                }
                _ if is_setter || is_remover => (Verb::Create, Purpose::Setting, id),
                _ => (Verb::Create, Purpose::Records, id),
            },
            _ => (Verb::List, Purpose::Records, id),
        };
        (verb, purpose, target.cloned())
    }

    fn id_argument(&self, words: &[String]) -> Option<&String> {
        let ids = || self.required(&["string", "integer"]);
        // Of `calendar_id` and `event_id`, the second is what `get_calendar_event` is about.
        let named_last = |argument: &&String| {
            Reverse(
                thing_of(argument).and_then(|thing| words.iter().rposition(|word| singular(word) == thing)),
            )
        };
        let is_number_of_it = |argument: &&String| match &words_of_tool(argument)[..] {
            [thing, last] => words.contains(thing) && is_among(last, "number key code ref"),
            _ => false,
        };
        let by_name = || ids().find(|it| is_named(it, &TARGETS));
        ids()
            .find(is_number_of_it)
            .or(ids().filter(|it| is_reference(it)).min_by_key(named_last))
            .or_else(by_name)
    }

    fn guess_thing(&self, words: &[String]) -> String {
        let place = words.iter().position(|word| is_verb(word));
        let noun = match place {
            Some(place) if place + 1 < words.len() => words[place + 1..]
                .split(|word| is_among(word, "by for to"))
                .next()
                .unwrap_or_default()
                .join("_"),
            Some(place @ 1..) => words[place - 1].clone(),
            _ => words.join("_"),
        };
        let (noun, of_target) = (singular(&noun), self.target.as_deref().and_then(thing_of));
        let verb = place.map_or("record", |place| &words[place]);
        match (self.purpose, self.verb) {
            (Purpose::File, Verb::Create) => "edit".to_owned(),
            (Purpose::Command | Purpose::Setting | Purpose::Notes, _) => format!("{}_call", words.join("_")),
            // `refund_order` makes a refund, and no order.
            (_, Verb::Create) if of_target.as_ref() == Some(&noun) && !MAKERS.contains(&verb) => {
                verb.to_owned()
            }
            (_, Verb::Create | Verb::List) if !noun.is_empty() => noun,
            (_, Verb::Create | Verb::List) => verb.to_owned(),
            _ if self.target.as_ref().is_some_and(|it| is_named(it, &PATHS)) && words.len() == 1 => {
                "file".to_owned()
            }
            _ => of_target.unwrap_or(if noun.is_empty() { "record".to_owned() } else { noun }),
        }
    }
}

/// `delete_message(receiver_id)` deletes no receiver, and `remove_user_from_group(user_id)` no user.
fn removes_its_target(words: &[String], id: &str) -> bool {
    let is_named =
        |thing: String| thing.split('_').any(|part| words.iter().any(|word| singular(word) == part));
    !words.iter().any(|word| word == "from") && (words.len() == 1 || thing_of(id).is_none_or(is_named))
}
