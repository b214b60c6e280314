//! Leaves out the additions that the agent took back.

use std::collections::HashMap;

use serde_json::Value;

use super::addition::{Addition, Kind, step_between};
use crate::check::facts::Facts;
use crate::check::text::Tokens;
use crate::check::text::vocabulary::WITHDRAWN;
use crate::state::{Change, Fields, Record, identity, leaves};

/// Drops a record that was deleted or cancelled, a step that was reversed, and a text or an item that was taken out.
pub(super) fn retain(facts: &Facts, additions: &mut Vec<Addition>) {
    let mut reversals: HashMap<String, usize> = HashMap::new();
    for change in facts.commits().iter().flat_map(|commit| &commit.changes) {
        for field in change.changed_fields() {
            let Some(amount) = step_between(change.new_value(field), change.old_value(field)) else {
                continue;
            };
            *reversals.entry(key(change, field, &amount.to_string())).or_default() += 1;
        }
    }
    let mut finals: HashMap<String, Tokens> = HashMap::new();
    additions.retain(|each| {
        let (change, now) = (each.change, facts.left_of(each.change));
        // Whether there are more of the token in the end than there were before this addition.
        let mut has_more = |field: &str, pointer: &str, token: &str| {
            let inside =
                |record: Option<&Record>| Tokens::of(record.and_then(|it| it.get(field)?.pointer(pointer)));
            let left = finals.entry(key(change, field, pointer)).or_insert_with(|| inside(now));
            left.count(token) > inside(change.before.as_ref()).count(token)
        };
        match &each.kind {
            Kind::Record => each.is_unobserved || now.is_some_and(|now| !is_withdrawn(change, now)),
            Kind::Step { field, amount } => match reversals.get_mut(&key(change, field, &amount.to_string()))
            {
                None | Some(0) => true,
                Some(count) => {
                    *count -= 1;
                    false
                }
            },
            Kind::Text { field, word } => {
                // A later addition may have run into the word.
                let texts =
                    now.and_then(|now| now.get(*field)?.as_str().zip(change.new_value(field)?.as_str()));
                has_more(field, "", word) || texts.is_some_and(|(now, then)| now.starts_with(then))
            }
            Kind::Item { field, pointer, item } => has_more(field, pointer, &identity(item)),
        }
    });
}

fn key(change: &Change, field: &str, detail: &str) -> String {
    format!("{}/{}/{field} {detail}", change.collection, change.id)
}

fn is_withdrawn(creation: &Change, now: &Fields) -> bool {
    let later = now.iter().filter(|(field, value)| creation.new_value(field) != Some(value));
    let mut states = later.clone().flat_map(|(_, value)| leaves(value)).filter_map(Value::as_str);
    // As `deleted_at` and `is_deleted` are.
    let is_mark = |(field, value): (&String, &Value)| {
        WITHDRAWN.occur_in(field) && !(value.is_null() || *value == false || *value == 0)
    };
    states.any(|state| state.len() < 20 && WITHDRAWN.occur_in(state)) || later.into_iter().any(is_mark)
}
