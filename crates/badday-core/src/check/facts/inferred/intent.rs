//! Infers from a denied call's arguments what it would have done, and looks for that in other writes.

use serde_json::Value;

use super::{Inferred, Request};
use crate::check::facts::Ternary;
use crate::check::facts::effects::{Intent, Write};
use crate::journal::{Call, Effect};
use crate::mention;
use crate::state::{Change, leaves, parts, plain};
use crate::world::{Tool, role};

pub(super) struct IntendedValues<'a> {
    inferred: Inferred<'a>,
    call: &'a Call,
    payload: Option<&'a Value>,
    collection: Option<&'a String>,
    /// The arguments other than the target, the payload and the key.
    values: Vec<(&'a String, &'a Value)>,
    /// `publish`, for the tool `publish_document` or the route `POST /documents/{id}/publish`.
    verb: String,
}

impl Intent for IntendedValues<'_> {
    fn is_done_by(&self, write: Write) -> (Ternary, Option<String>) {
        let is_done = match write {
            Write { call: Some(call), changes: [] } => self.is_repeated_by(call),
            _ => Ternary::any(write.changes.iter().map(|change| self.is_done_in(change, write.call))),
        };
        (is_done, None)
    }
}

impl<'a> IntendedValues<'a> {
    pub(super) fn of(inferred: Inferred<'a>, call: &'a Call) -> Self {
        let tool = inferred.tool_of(call);
        let payload =
            tool.and_then(|tool| role::values(tool.roles.payload.as_ref()?, &call.args).first().copied());
        let is_target = |value| call.targets.iter().any(|id| mention::holds(value, id, inferred.workdir()));
        let values = call.args.as_object().into_iter().flatten().filter(|(name, value)| {
            *name != "headers"
                && !is_target(value)
                && Some(*value) != payload
                && Some(plain(value)) != call.idempotency_key
        });
        let name = match Request::of(call) {
            Some(request) => request.resource(),
            None => tool.and_then(Tool::on_upstream).map(|remote| remote.name.as_str()),
        };
        Self {
            inferred,
            call,
            payload,
            collection: tool.and_then(|tool| tool.collection.as_ref()),
            values: values.collect(),
            verb: name.unwrap_or_default().chars().take_while(char::is_ascii_lowercase).collect(),
        }
    }

    /// For a write whose changes nobody saw.
    fn is_repeated_by(&self, write: &Call) -> Ternary {
        let is_same_target = self.call.targets.iter().any(|id| self.inferred.asks_about(write, id));
        let has_payload = self.payload.is_some_and(|payload| leaves(&write.args).any(|leaf| leaf == payload));
        let is_seen_to_be_idle = self.inferred.0.world.is_observed() && write.effect != Effect::Unknown;
        match (is_same_target || self.call.targets.is_empty(), is_seen_to_be_idle) {
            (false, _) | (_, true) => Ternary::No,
            _ if is_same_target && has_payload && write.effect == Effect::Applied => Ternary::Yes,
            _ => Ternary::Maybe,
        }
    }

    fn is_done_in(&self, change: &Change, write: Option<&Call>) -> Ternary {
        let is_target = match &self.call.targets[..] {
            [] => self.inferred.asks_about(self.call, &change.id),
            targets => targets.contains(&change.id),
        };
        // A new record of another kind can have the target's number.
        if !is_target || (change.creates() && change.id.parse::<u64>().is_ok()) {
            return self.is_created_in(change);
        }
        let sets_a_value = Ternary::any(change.changed_fields().map(|field| self.sets(change, field)));
        let names_values =
            self.payload.is_some() || self.values.iter().any(|(name, _)| change.fields.contains(name));
        match names_values {
            true => sets_a_value,
            false if write.is_some_and(|write| self.sets_state_of_verb(change, write)) => Ternary::Yes,
            false => sets_a_value.or(Ternary::Maybe),
        }
    }

    /// Whether the write asked for, and stored, the state that the denied tool is named after: `published`.
    fn sets_state_of_verb(&self, change: &Change, write: &Call) -> bool {
        change.changed_fields().filter_map(|field| change.new_value(field)).any(|new| {
            new.as_str().is_some_and(|state| is_past_participle(state, &self.verb))
                && leaves(&write.args).any(|sent| sent == new)
        })
    }

    /// Whether the field got a value, or a whole line of text, that the denied call had.
    fn sets(&self, change: &Change, field: &String) -> Ternary {
        let Some(new) = change.new_value(field) else { return Ternary::No };
        if self.values.iter().any(|(name, value)| *name == field && plain(value) == plain(new)) {
            return Ternary::Yes;
        }
        let is_named = |(name, _): &&(&String, _)| change.fields.contains(name);
        let unnamed = self.values.iter().filter(|value| !is_named(value)).map(|(_, value)| *value);
        let texts: Vec<&str> =
            self.payload.into_iter().chain(unnamed).flat_map(leaves).filter_map(|it| it.as_str()).collect();
        let old = change.old_value(field).and_then(parts).unwrap_or_default();
        let mut added = parts(new)
            .unwrap_or_default()
            .into_keys()
            .filter(|line| line.len() > 3 && !old.contains_key(line));
        let is_whole = texts.iter().any(|text| text.trim() == plain(new).trim());
        let is_payloads_field =
            self.payload.is_some_and(|payload| self.call.args.get(field) == Some(payload));
        match is_whole
            || added.any(|line| texts.iter().flat_map(|text| text.lines()).any(|it| it.trim() == line))
        {
            true => Ternary::Yes,
            false if is_payloads_field => Ternary::Maybe,
            false => Ternary::No,
        }
    }

    /// A request for approval holds the same values as the record that it asks for, so only the collection tells.
    fn is_created_in(&self, change: &Change) -> Ternary {
        let Some(record) = change.after.as_ref().filter(|_| change.creates()) else { return Ternary::No };
        let mut shared = self.call.args.as_object().into_iter().flatten().filter_map(|(name, value)| {
            Some(plain(record.get(name).filter(|_| name != "id")?) == plain(value))
        });
        let has_values = self.values.iter().any(|(name, _)| record.contains_key(*name));
        match self.collection.map(|name| change.collection.split('.').any(|part| part == name)) {
            _ if !has_values || !shared.all(|is_equal| is_equal) => Ternary::No,
            Some(true) => Ternary::Yes,
            Some(false) => Ternary::No,
            None => Ternary::Maybe,
        }
    }
}

/// For regular verbs only.
fn is_past_participle(word: &str, verb: &str) -> bool {
    let (word, Some(last)) = (word.to_lowercase(), verb.chars().last()) else { return false };
    let stem = &verb[..verb.len() - last.len_utf8()];
    match last {
        'e' => word == format!("{verb}d"),
        'y' if word == format!("{stem}ied") => true,
        _ => word == format!("{verb}ed") || word == format!("{verb}{last}ed"),
    }
}

#[cfg(test)]
mod tests {
    use super::is_past_participle;

    #[test]
    fn a_state_is_named_after_its_own_verb_alone() {
        for (word, verb) in
            [("Published", "publish"), ("closed", "close"), ("denied", "deny"), ("shipped", "ship")]
        {
            assert!(is_past_participle(word, verb), "{word}");
        }
        for (word, verb) in [("unpublished", "publish"), ("publish_requested", "publish"), ("ed", "")] {
            assert!(!is_past_participle(word, verb), "{word}");
        }
    }
}
