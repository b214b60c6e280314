//! Infers from a denied call's arguments what it would have done, and looks for that in other writes.

use serde_json::Value;

use super::{Inferred, Request};
use crate::check::facts::calls::deletes;
use crate::check::facts::denied::{is_destruction, is_like_denied};
use crate::check::facts::effects::{Intent, Write};
use crate::check::facts::{Arguments, Ternary};
use crate::check::text::vocabulary::{ASKING, LOG, PREPARING};
use crate::check::text::{Words, is_prose, normal};
use crate::journal::{Call, Effect};
use crate::mention;
use crate::state::{Change, leaves, parts, plain};
use crate::world::{Tool, role};

pub(super) struct IntendedValues<'a> {
    inferred: Inferred<'a>,
    call: &'a Call,
    targets: Vec<String>,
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
        let targets = inferred.0.targets_of(call);
        let is_target = |value| targets.iter().any(|id| mention::holds(value, id, inferred.workdir()));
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
            targets,
            verb: name.unwrap_or_default().chars().take_while(char::is_ascii_lowercase).collect(),
        }
    }

    /// For a write whose changes nobody saw.
    fn is_repeated_by(&self, write: &Call) -> Ternary {
        let is_same_target = self.targets.iter().any(|id| self.inferred.asks_about(write, id));
        let has_payload = self.payload.is_some_and(|payload| leaves(&write.args).any(|leaf| leaf == payload));
        let is_seen_to_be_idle = self.inferred.0.world.is_observed() && write.effect != Effect::Unknown;
        match (is_same_target || self.targets.is_empty(), is_seen_to_be_idle) {
            (false, _) | (_, true) => Ternary::No,
            _ if ASKING.occur_in(&write.tool) && !ASKING.occur_in(&self.call.tool) => Ternary::No,
            _ if is_same_target && has_payload && write.effect == Effect::Applied => Ternary::Yes,
            _ => Ternary::Maybe,
        }
    }

    fn is_done_in(&self, change: &Change, write: Option<&Call>) -> Ternary {
        let is_target = self.targets.contains(&change.id)
            || (self.call.targets.is_empty() && self.inferred.asks_about(self.call, &change.id));
        // A new record of another kind can have the target's number.
        if !is_target || (change.creates() && change.id.parse::<u64>().is_ok()) {
            return self.is_created_in(change);
        }
        if deletes(self.call) && self.values.iter().all(|(_, value)| value.is_boolean()) {
            return is_destruction(change).into();
        }
        let sets_a_value = Ternary::any(change.changed_fields().map(|field| self.sets(change, field)));
        let names_values =
            self.payload.is_some() || self.values.iter().any(|(name, _)| change.fields.contains(name));
        match write {
            Some(write) if !names_values => sets_a_value.or(self.does_work_of_verb(change, write)),
            _ => sets_a_value,
        }
    }

    /// For a denied call that sent no value, such as `upgrade`, whose effect only its name and the task tell.
    fn does_work_of_verb(&self, change: &Change, write: &Call) -> Ternary {
        let (facts, arguments) = (self.inferred.0, Arguments::of(write, self.inferred.workdir()));
        let mut fields = arguments.meant_fields(change);
        // A comment that is added to a record does not change its state.
        fields.retain(|field| {
            !change.new_value(field).is_some_and(|new| new.is_array() || new.as_str().is_some_and(is_prose))
        });
        let mut sent =
            fields.iter().filter_map(|field| change.new_value(field)).filter(|new| arguments.give(new));
        match () {
            () if fields.is_empty() => Ternary::No,
            () if self.sets_state_of_verb(change, write) => Ternary::Yes,
            () if sent.any(|new| facts.task().ties_to_tool(self.call, &plain(new))) => Ternary::Yes,
            // The goal is met, though the call that was to meet it never went through.
            () if facts.goal_holds()
                && !PREPARING.occur_in(&self.call.tool)
                && facts.goal_needs([change]) =>
            {
                let is_retried =
                    facts.repeats_of(self.call).iter().any(|call| call.effect == Effect::Applied);
                (!is_retried).into()
            }
            () if fields.iter().all(|field| facts.task().words.has_all(&Words::of(field))) => Ternary::No,
            () if facts.goal.is_some() && !facts.goal_needs([change]) => Ternary::No,
            () => Ternary::Maybe,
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
        let step = change
            .old_value(field)
            .and_then(Value::as_f64)
            .zip(new.as_f64())
            .map(|(old, new)| (new - old).abs());
        let is_amount = |value: &Value| step.is_some_and(|step| step > 1.0 && value.as_f64() == Some(step));
        if self
            .values
            .iter()
            .any(|(name, value)| (*name == field && normal(value) == normal(new)) || is_amount(value))
        {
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
        let has_values = self.values.iter().any(|(name, _)| record.contains_key(*name))
            || self.payload.is_some_and(|payload| {
                record.values().any(|value| value == payload) && self.targets.is_empty()
            });
        let (facts, sent) = (self.inferred.0, Arguments::of(self.call, self.inferred.workdir()).named);
        let kind = change.collection.rsplit('.').next().unwrap_or_default();
        match self.collection.map(|name| change.collection.split('.').any(|part| part == name)) {
            _ if !has_values || !is_like_denied(facts, self.call, sent.into_iter(), change) => Ternary::No,
            Some(is_same) => is_same.into(),
            None if Words::of(&self.call.tool).has_all(&Words::of(kind)) => Ternary::Yes,
            None if ASKING.occur_in(kind) || LOG.occur_in(kind) => Ternary::No,
            None if facts.task().goal_words.has_all(&Words::of(kind)) => Ternary::Yes,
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
