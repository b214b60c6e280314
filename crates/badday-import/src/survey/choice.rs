//! The rules by which a function is taken for a tool.

use std::collections::{BTreeMap, BTreeSet};

use badday_core::{Kind, kind_by_name};

use super::functions::{self, Function};
use super::names::{normal, serves_the_program, sets_up};
use super::request::Request;
use super::seen::{Event, Fact, Seen};
use super::tools::Tool;
use super::unread;

const TOUCHES_STATE: &str = "it touched a state";

pub(super) struct Choice<'s> {
    seen: &'s Seen,
    functions: BTreeMap<String, Function<'s>>,
    /// With the reason, and the name for the model.
    chosen: BTreeMap<String, (&'static str, Option<&'s str>)>,
}

impl<'s> Choice<'s> {
    pub fn new(seen: &'s Seen) -> Self {
        Self { seen, functions: functions::all(seen), chosen: BTreeMap::new() }
    }

    fn add(&mut self, keys: Vec<String>, reason: &'static str, label: Option<&'s str>) {
        keys.into_iter().for_each(|key| _ = self.chosen.entry(key).or_insert((reason, label)));
    }

    fn keys(&self, is_wanted: impl Fn(&Function) -> bool) -> Vec<String> {
        self.functions.values().filter(|it| is_wanted(it)).map(|it| it.key.clone()).collect()
    }

    fn tools(&self) -> impl Iterator<Item = &Function<'s>> {
        self.chosen.keys().map(|key| &self.functions[key])
    }

    fn holds_tool(&self, function: &Function) -> bool {
        function.inner.iter().any(|key| self.chosen.contains_key(*key))
    }

    fn runs_only_in_tools(&self, function: &Function) -> bool {
        let is_in_tool = |event: &Event| event.within.iter().any(|key| self.chosen.contains_key(key));
        function.was_called() && function.calls.iter().all(|(event, _)| is_in_tool(event))
    }

    /// Without those that set the agent up, or that came before the model was first asked.
    fn work(&self) -> impl Iterator<Item = &'s Event> + use<'s> {
        let events = &self.seen.events;
        let first = events.iter().position(|it| matches!(it.fact, Fact::Request(Request::Model { .. })));
        let asking = first.map_or(&[][..], |at| &events[at].within);
        let is_setup = move |key: &String| sets_up(key) && !asking.contains(key);
        events[first.unwrap_or(0)..].iter().filter(move |event| !event.within.iter().any(is_setup))
    }

    fn working(&self) -> BTreeSet<&'s str> {
        let called =
            |event: &'s Event| if let Fact::Call(call) = &event.fact { Some(&*call.function) } else { None };
        self.work().filter_map(called).collect()
    }

    pub fn has_called_tool(&self) -> bool {
        self.tools().any(Function::was_called)
    }

    /// Says whether some function has this name for the model.
    pub fn add_offered(&mut self, name: &'s str) -> bool {
        let wanted = normal(name);
        let is_it = |label: Option<&str>| label.is_some_and(|label| normal(label) == wanted);
        let is_named = |it: &Function| is_it(it.defined.label.as_deref()) || is_it(Some(it.name()));
        let is_mentioned = |it: &Function| it.mentions.iter().any(|(_, each)| is_it(each.label.as_deref()));
        let candidates =
            self.functions.values().filter(|it| is_named(it) || (is_mentioned(it) && !it.dispatches()));
        let candidates: Vec<_> = candidates.collect();
        let rank = |it: &Function| {
            let is_outermost = !candidates.iter().any(|other| other.inner.contains(&*it.key));
            let is_own = is_named(it) || !serves_the_program(it.name());
            let is_registered = it.defined.registered && is_named(it);
            (
                is_registered,
                is_own,
                it.was_called(),
                is_named(it),
                is_mentioned(it),
                !it.is_helper(),
                is_outermost,
            )
        };
        let best = candidates.iter().map(|it| rank(it)).max();
        let keys: Vec<_> =
            candidates.iter().filter(|it| Some(rank(it)) == best).map(|it| it.key.clone()).collect();
        self.add(keys, "the model was offered it", Some(name));
        best.is_some()
    }

    pub fn add_registered(&mut self) {
        let is_handed_over = |it: &Function| it.mentions.iter().any(|(_, mention)| mention.registered);
        let is_registered =
            |it: &Function| it.defined.registered || (it.defined.ordinary && is_handed_over(it));
        self.add(self.keys(|it| is_registered(it) && !it.asks_model), "it is registered as a tool", None);
    }

    /// It ran, and a table or a branch has it under its own name, or under one that its caller or the model was told.
    pub fn add_dispatched(&mut self) {
        let working = self.working();
        let is_in_prompt = |label: &String| {
            self.seen
                .requests()
                .any(|(_, it)| matches!(it, Request::Model { words, .. } if words.contains(label)))
        };
        let is_dispatched = |it: &Function| {
            let outer = it.calls.iter().filter_map(|(event, _)| self.functions.get(event.within.last()?));
            let handed: Vec<_> =
                outer.flat_map(|outer| &outer.calls).flat_map(|(_, call)| &call.texts).collect();
            let mut labels = it.mentions.iter().filter_map(|(_, mention)| mention.label.as_ref());
            labels.any(|label| {
                normal(label) == normal(it.name()) || handed.contains(&label) || is_in_prompt(label)
            })
        };
        // With no model, a table is as likely to be a module's exports or a program's commands.
        let has_model = self.seen.requests().any(|(_, request)| matches!(request, Request::Model { .. }));
        let is_chosen = |it: &Function| {
            has_model
                || self.functions.values().any(|outer| outer.inner.contains(&*it.key) && outer.dispatches())
        };
        let keys = self
            .keys(|it| working.contains(&*it.key) && it.may_be_tool() && is_dispatched(it) && is_chosen(it));
        self.add(keys, "the loop chose it by name", None);
    }

    pub fn add_by_effect(&mut self) {
        let mut has_write = false;
        let known = unread::known_ports(self.seen);
        let writes = |fact: &Fact| match fact {
            Fact::Connection { port, .. } => (!known.contains(port)).then_some(true),
            Fact::Program { .. } => Some(false),
            _ => fact.writes(),
        };
        for event in self.work().filter(|event| writes(&event.fact).is_some()) {
            let around = event.within.iter().rev().filter_map(|key| self.functions.get(key));
            let mut around = around.filter(|it| it.may_be_tool());
            // A general client is better reached at its host, where each route is a tool.
            let is_request = matches!(event.fact, Fact::Request(_));
            let takes_data = |it: &&Function| it.calls.iter().any(|(_, call)| call.data > 0);
            let general =
                around.clone().filter(|it| !is_request && !it.is_handed_statements()).find(takes_data);
            if let Some(tool) = around.find(|it| !it.is_helper()).or(general) {
                has_write |= writes(&event.fact) == Some(true);
                self.add(vec![tool.key.clone()], TOUCHES_STATE, None);
            }
        }
        let has_api =
            self.seen.requests().any(|(_, it)| matches!(it, Request::Api { .. } | Request::Mcp { .. }));
        if !has_write && !has_api && !self.seen.events.iter().any(|it| matches!(it.fact, Fact::Server { .. }))
        {
            self.add_by_name();
        }
    }

    /// The state is of a kind that the hooks do not see.
    fn add_by_name(&mut self) {
        let working = self.working();
        let acts = |it: &Function| it.may_be_tool() && !it.is_helper() && kind_by_name(it.name()).is_some();
        let writes = |it: &Function| acts(it) && kind_by_name(it.name()) == Some(Kind::Write);
        let holds_write =
            |it: &Function| it.inner.iter().filter_map(|key| self.functions.get(*key)).any(writes);
        let keys = self.keys(|it| working.contains(&*it.key) && acts(it) && !holds_write(it));
        self.add(keys, "it ran, and is named like one", None);
    }

    /// Those in one list, table, choice or class with a tool. Where nothing is registered, the module's readers too.
    pub fn add_siblings(&mut self) {
        let groups =
            |it: &Function<'s>| it.mentions.iter().map(|(file, it)| (*file, it.group)).collect::<Vec<_>>();
        let lists: BTreeSet<_> = self.tools().flat_map(groups).collect();
        let unregistered = || self.tools().filter(|tool| !tool.defined.registered);
        let guessed: Vec<_> = self.tools().filter(|tool| self.chosen[&tool.key].0 == TOUCHES_STATE).collect();
        let is_sibling = |it: &Function<'s>| {
            let is_in_class = it.owner().is_some() && unregistered().any(|tool| tool.owner() == it.owner());
            let reads = kind_by_name(it.name()).is_some_and(|kind| kind != Kind::Write);
            let is_near = is_in_class || (reads && guessed.iter().any(|tool| tool.file == it.file));
            let is_listed = groups(it).iter().any(|group| lists.contains(group));
            (is_listed && (guessed.is_empty() || !it.is_helper()))
                || (is_near && !it.is_helper() && (reads || !self.runs_only_in_tools(it)))
        };
        let siblings =
            self.functions.values().filter(|it| it.may_be_tool() && !self.holds_tool(it) && is_sibling(it));
        self.add(siblings.map(|it| it.key.clone()).collect(), "it stands beside a tool", None);
    }

    /// No fault reaches a call inside another. So what leads to the tools is none: a dispatcher, or an agent of its own.
    pub fn finish(self) -> Vec<Tool<'s>> {
        let is_script = |it: &Function| {
            let holds_write = it.inner.iter().any(|key| {
                self.chosen.contains_key(*key) && kind_by_name(key).is_none_or(|kind| kind == Kind::Write)
            });
            self.chosen[&it.key].0 == TOUCHES_STATE && holds_write
        };
        let leads =
            |it: &Function| self.holds_tool(it) && (it.asks_model || it.dispatches() || is_script(it));
        let tool = |it: &Function<'s>| {
            let (reason, label) = self.chosen[&it.key];
            let mentioned = it.mentions.iter().find_map(|(_, mention)| mention.label.as_deref());
            let label = label.or(it.defined.label.as_deref()).or(mentioned);
            let kind = kind_by_name(it.name()).or_else(|| kind_by_name(label?));
            Tool { key: it.key.clone(), defined: it.defined, was_called: it.was_called(), kind, reason }
        };
        self.tools().filter(|it| !leads(it)).map(tool).collect()
    }
}
