//! Tells the work of a call from what comes with it, such as a log, a counter or a mark that a record was seen.

use std::collections::HashSet;

use serde_json::Value;

use super::Session;
use crate::journal::{Call, Kind};
use crate::mention::mentions;
use crate::state::{Change, leaves, number_in, plain};
use crate::tool_name::own_name;
use crate::world::{Tool, Topic, World};

/// Whether a call counts as a read by its name alone. The state is then read around it, as around a write.
pub(super) fn is_doubted_read(name: &str, tool: Option<&Tool>, kind: Option<Kind>) -> bool {
    let last_word = own_name(name).rsplit('/').next().unwrap_or_default().to_lowercase();
    let is_posted = name.starts_with("POST /") && !name.contains(" query ") && kind != Some(Kind::Write);
    tool.is_some_and(Tool::is_assumed_read)
        || (is_posted && ["query", "search", "find", "lookup"].contains(&last_word.trim_start_matches('_')))
}

/// Whether a call that is named as a read made this change on purpose.
pub(super) fn is_work_of(read: &Call, change: &Change, world: &World) -> bool {
    let Some(record) = &change.after else { return true };
    if change.before.is_some() {
        return !change
            .changed_fields()
            .all(|field| is_mark(change.old_value(field), change.new_value(field)));
    }
    let replies = read.deliveries();
    let is_returned =
        !mentions(&read.args, &change.id) && replies.iter().any(|(_, it)| mentions(it, &change.id));
    let name = change.collection.rsplit('.').next().unwrap_or_default();
    // `order_views` holds no orders.
    let thing = Topic::of_names(name.rsplit('_').take(1));
    let is_named = Topic::of(read, world).meets(&thing) || mentions(&read.args, name);
    (is_returned || is_named) && !record.values().any(|value| *value == *own_name(&read.tool))
}

/// A flag that is set, a count that goes up by one, or the time of a visit.
fn is_mark(old: Option<&Value>, new: Option<&Value>) -> bool {
    const EPOCH_TIMES: f64 = 1e9;
    let Some(new) = new else { return false };
    let is_time = new.as_str().is_some_and(|text| text.parse::<jiff::civil::DateTime>().is_ok())
        || new.as_str().is_some_and(|text| text.parse::<jiff::Timestamp>().is_ok())
        || new.as_f64().is_some_and(|number| number >= EPOCH_TIMES);
    let count = old.and_then(number_in).unwrap_or_default();
    *new == true || is_time || new.as_f64() == Some(count + 1.0)
}

impl Session {
    /// A function whose name tells nothing, such as `free_slots`, is a listing if it gives lists and changes nothing.
    pub(super) fn find_listings(&mut self) {
        let history = &self.trial.history;
        let unknown =
            history.added_tools.iter().filter(|it| it.function().is_some() && it.is_assumed_write());
        for tool in unknown.filter(|_| self.trial.case.world.is_observed()) {
            let calls = || self.journal.calls.iter().filter(|call| call.tool == tool.name);
            let lists = |call: &Call| call.deliveries().iter().any(|(_, reply)| reply.is_array());
            if calls().any(lists) && calls().all(|call| call.changes.is_empty()) {
                let own = self.journal.calls.iter_mut().filter(|call| call.tool == tool.name);
                own.for_each(|call| call.kind = Some(Kind::List));
            }
        }
    }

    /// A collection that reads add to, or whose records name the tool, is a log of calls. A write adds to it too, and
    /// does no work by that.
    pub(super) fn set_aside_logs(&mut self) {
        let (history, world) = (&mut self.trial.history, &self.trial.case.world);
        if !world.upstream().is_some_and(|upstream| upstream.needs_hooks()) && history.by_reads.is_empty() {
            return;
        }
        let added = history.by_reads.iter().filter(|change| change.creates());
        let mut logs: HashSet<String> = added.map(|change| change.collection.clone()).collect();
        for call in self.journal.calls.iter().filter(|call| call.changes.len() > 1) {
            let names_tool = |change: &&Change| {
                let values = change.after.iter().flat_map(|record| record.values()).flat_map(leaves);
                change.creates() && values.map(plain).any(|value| value == call.tool)
            };
            logs.extend(call.changes.iter().filter(names_tool).map(|change| change.collection.clone()));
        }
        for call in self.journal.calls.iter_mut().filter(|call| !logs.is_empty() && !call.changes.is_empty())
        {
            let topic = Topic::of(call, world);
            let is_entry = |change: &mut Change| {
                let is_meant = || topic.meets(&Topic::of_names(change.collection.rsplit('.').take(1)));
                change.creates() && logs.contains(&change.collection) && !is_meant()
            };
            history.by_reads.extend(call.changes.extract_if(.., is_entry));
        }
    }
}
