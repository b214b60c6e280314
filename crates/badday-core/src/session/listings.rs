//! Writes that listings do not show yet.

use std::time::Duration;

use serde_json::Value;

use super::LONGEST_LAG;
use crate::journal::{Call, Effect};
use crate::mention;
use crate::response::ToolResponse;
use crate::state::Change;
use crate::world::resource_of;

/// What one call wrote, while listings miss it.
pub(super) struct Lag {
    /// For a backend that can undo them in a listing.
    pub(super) changes: Vec<Change>,
    /// For any other, the new records to take out of its replies. An update cannot be hidden that way.
    ids: Vec<String>,
    tool: String,
    calls_left: usize,
    deadline: Duration,
}

impl Lag {
    /// `None` if the call wrote nothing that can be hidden.
    pub(super) fn of(call: &Call, is_exact: bool, calls_left: usize, now: Duration) -> Option<Self> {
        let (changes, ids) =
            if is_exact { (call.changes.clone(), Vec::new()) } else { (Vec::new(), new_ids(call)) };
        let lag = Self { changes, ids, tool: call.tool.clone(), calls_left, deadline: now + LONGEST_LAG };
        (!lag.changes.is_empty() || !lag.ids.is_empty()).then_some(lag)
    }

    /// Counts a call that arrives, and says whether the lag lasts for it.
    pub(super) fn lasts_for_next_call(&mut self, now: Duration) -> bool {
        self.calls_left.checked_sub(1).map(|left| self.calls_left = left).is_some() && now < self.deadline
    }

    /// Records of different kinds can have the same number.
    pub(super) fn ids_missing_from(&self, listing: &str) -> impl Iterator<Item = &String> + use<'_> {
        let is_other_kind = resource_of(listing).zip(resource_of(&self.tool)).is_some_and(|(a, b)| a != b);
        self.ids.iter().filter(move |id| !is_other_kind || id.parse::<u64>().is_err())
    }
}

fn new_ids(call: &Call) -> Vec<String> {
    let observed = call.changes.iter().filter(|change| change.creates()).map(|change| change.id.clone());
    let replies = call.deliveries().into_iter().filter(|(effect, _)| *effect == Effect::Applied);
    let told = replies.filter_map(|(_, reply)| mention::id_in(reply)).filter(|id| !call.targets.contains(id));
    observed.chain(told).collect()
}

/// Takes the records with these ids out of a listing.
pub(super) fn leave_out(listing: &mut ToolResponse, ids: &[String]) {
    if !ids.is_empty() {
        listing.edit(|document| leave_out_of_value(&mut document.value, ids));
    }
}

fn leave_out_of_value(value: &mut Value, ids: &[String]) {
    let is_hidden = |value: &Value| ids.iter().any(|id| crate::state::identity(value) == *id);
    match value {
        Value::Array(items) => {
            items.retain(|item| !is_hidden(item));
            items.iter_mut().filter(|item| item.is_object()).for_each(|item| leave_out_nested(item, ids));
        }
        Value::Object(fields) => {
            fields.retain(|key, inner| !(inner.is_object() && ids.contains(key)));
            fields.values_mut().for_each(|inner| leave_out_of_value(inner, ids));
        }
        Value::String(text) => leave_out_of_text(text, ids),
        _ => {}
    }
}

/// The text of an item that stays is its own, whatever it mentions.
fn leave_out_nested(item: &mut Value, ids: &[String]) {
    let fields = item.as_object_mut().into_iter().flat_map(|fields| fields.values_mut());
    fields.filter(|field| !field.is_string()).for_each(|field| leave_out_of_value(field, ids));
}

fn leave_out_of_text(text: &mut String, ids: &[String]) {
    let names =
        |line: &str| ids.iter().any(|id| mention::has_word(line, id.rsplit('/').next().unwrap_or(id)));
    if !names(text) {
        return;
    }
    *text = match serde_json::from_str::<Value>(text) {
        Ok(mut json) => {
            leave_out_of_value(&mut json, ids);
            format!("{json:#}")
        }
        Err(_) => text.lines().filter(|line| !names(line)).collect::<Vec<_>>().join("\n"),
    };
}
