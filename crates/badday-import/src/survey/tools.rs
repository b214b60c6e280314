//! Tells the agent's tools from its loop and its helpers.
//!
//! The best evidence is used: the names that were offered to the model, and what a framework was handed. With neither,
//! a tool is what the loop chooses by name, or else the innermost function of the user's subject that touches a state.

use std::collections::BTreeSet;

use badday_core::Kind;
use badday_hooks::Defined;

use super::choice::Choice;
use super::request::Request;
use super::seen::{Event, Seen};

pub(super) struct Tool<'s> {
    pub key: String,
    pub defined: &'s Defined,
    pub was_called: bool,
    /// As its name, or its name for the model, gives it.
    pub kind: Option<Kind>,
    /// Why it is taken for a tool.
    pub reason: &'static str,
}

pub(super) struct Tools<'s> {
    pub all: Vec<Tool<'s>>,
    /// Offered to the model, and none of the user's functions.
    pub unmatched: Vec<&'s str>,
}

impl<'s> Tools<'s> {
    pub fn of(seen: &'s Seen) -> Self {
        let mut choice = Choice::new(seen);
        let offered = seen.requests().flat_map(|(_, request)| match request {
            Request::Model { offered, .. } => offered.as_slice(),
            _ => &[],
        });
        let offered: BTreeSet<&str> = offered.map(String::as_str).collect();
        let unmatched: Vec<_> = offered.iter().copied().filter(|name| !choice.add_offered(name)).collect();
        choice.add_registered();
        if !choice.has_called_tool() {
            choice.add_dispatched();
        }
        if !choice.has_called_tool() && (offered.is_empty() || !unmatched.is_empty()) {
            choice.add_by_effect();
        }
        if offered.is_empty() || !unmatched.is_empty() {
            choice.add_siblings();
        }
        Self { all: choice.finish(), unmatched }
    }

    /// The tool in whose call it happened.
    pub fn around(&self, event: &Event) -> Option<&Tool<'s>> {
        event.within.iter().find_map(|key| self.all.iter().find(|tool| tool.key == *key))
    }
}

impl Tool<'_> {
    pub fn reads(&self) -> bool {
        self.kind.is_some_and(|kind| kind != Kind::Write)
    }
}
