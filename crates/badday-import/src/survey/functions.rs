//! Each of the user's functions, with what it did in the run and where the source mentions it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use badday_hooks::{Defined, Mention};

use super::names::{is_general, is_statement, last_part, normal, serves_the_program};
use super::request::Request;
use super::seen::{Call, Event, Fact, Seen};

pub(super) struct Function<'s> {
    /// `file:name`
    pub key: String,
    pub defined: &'s Defined,
    pub file: &'s Path,
    pub calls: Vec<(&'s Event, &'s Call)>,
    pub asks_model: bool,
    /// The user's functions that ran inside it.
    pub inner: BTreeSet<&'s str>,
    /// Each with the file that has it.
    pub mentions: Vec<(&'s Path, &'s Mention)>,
}

/// By key.
pub(super) fn all(seen: &Seen) -> BTreeMap<String, Function<'_>> {
    let (mut all, mut by_name) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (file, module) in &seen.modules {
        // A world can name no other.
        let is_plain = |it: &&Defined| it.name.chars().all(|c| c.is_alphanumeric() || "_.$#-".contains(c));
        for defined in module.outline.functions.iter().filter(is_plain) {
            let key = format!("{}:{}", file.display(), defined.name);
            let (calls, inner, mentions) = Default::default();
            by_name.entry(last_part(&defined.name)).or_default().push((file, key.clone()));
            all.insert(
                key.clone(),
                Function { key, defined, file, calls, asks_model: false, inner, mentions },
            );
        }
    }
    for (file, module) in &seen.modules {
        for mention in &module.outline.mentions {
            let named = by_name.get(&*mention.name).map_or(&[][..], Vec::as_slice);
            let is_here = named.iter().any(|(other, _)| *other == file);
            for (_, key) in named.iter().filter(|(other, _)| !is_here || *other == file) {
                all.entry(key.clone()).and_modify(|it| it.mentions.push((file, mention)));
            }
        }
    }
    for event in &seen.events {
        for key in &event.within {
            match (all.get_mut(key), &event.fact) {
                (Some(outer), Fact::Call(call)) if call.function != *key => {
                    _ = outer.inner.insert(&call.function)
                }
                (Some(outer), Fact::Request(Request::Model { .. })) => outer.asks_model = true,
                _ => {}
            }
        }
        if let Fact::Call(call) = &event.fact {
            all.entry(call.function.clone()).and_modify(|it| it.calls.push((event, call)));
        }
    }
    all
}

impl Function<'_> {
    pub fn was_called(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn name(&self) -> &str {
        &self.defined.name
    }

    /// It was handed the name of a function that then ran inside it.
    pub fn dispatches(&self) -> bool {
        let mut texts = self.calls.iter().flat_map(|(_, call)| &call.texts);
        texts.any(|text| self.inner.iter().any(|inner| normal(inner) == normal(text)))
    }

    pub fn may_be_tool(&self) -> bool {
        self.defined.ordinary
            && !(self.asks_model || serves_the_program(self.name()) || self.dispatches())
            && !self.calls.iter().any(|(_, call)| call.callback)
    }

    pub fn is_helper(&self) -> bool {
        is_general(self.name()) || self.is_handed_statements()
    }

    pub fn is_handed_statements(&self) -> bool {
        self.calls.iter().flat_map(|(_, call)| &call.texts).any(|text| is_statement(text))
    }

    pub fn owner(&self) -> Option<(&Path, &str)> {
        self.name().rsplit_once('.').map(|(owner, _)| (self.file, owner))
    }
}
