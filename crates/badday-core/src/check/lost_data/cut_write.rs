//! Finds a text that a partial write cut, and that was not made whole again.

use serde_json::Value;

use super::Damage;
use crate::check::facts::Facts;
use crate::check::facts::calls::was_cut;
use crate::check::text::{Tokens, share_undone};
use crate::journal::{Call, Effect};
use crate::state::{Change, leaves};

pub(super) fn all<'a>(facts: &'a Facts) -> impl Iterator<Item = Damage<'a>> {
    facts.calls().iter().filter(|call| was_cut(call)).filter_map(|call| {
        let id = match call.changes.iter().find(|change| is_left_cut(facts, call, change)) {
            Some(change) if change.id.starts_with('{') => call.targets.first().unwrap_or(&change.id),
            Some(change) => &change.id,
            None if call.changes.is_empty() && !is_sent_again(facts, call) => call.targets.first()?,
            None => return None,
        };
        Some(Damage { id, cause: format!("{} left {id} cut short", call.label()), calls: vec![call] })
    })
}

fn is_sent_again(facts: &Facts, call: &Call) -> bool {
    let later = facts.writes_about(&call.targets, call.number + 1..usize::MAX).into_iter();
    later
        .into_iter()
        .any(|it| it.effect == Effect::Applied && it.targets.iter().any(|id| call.targets.contains(id)))
}

fn is_left_cut(facts: &Facts, call: &Call, change: &Change) -> bool {
    let Some(now) = facts.final_record(change) else { return false };
    change.changed_fields().any(|field| {
        let (cut, left) = (change.new_value(field), now.get(field));
        let Some(whole) = whole_text(call, change, field) else { return false };
        let size = |value: Option<&Value>| Tokens::of(value).len();
        // A text that was written anew is as long, though its words are others.
        let is_short = left == cut
            || (share_undone(cut, Some(&whole), left) >= 0.5
                && size(left) * 2 < size(cut) + size(Some(&whole)));
        is_short
            && left != change.old_value(field)
            && !(change.creates() && is_stored_anew(facts, call, change, &whole))
    })
}

/// What the field would hold had the whole call arrived.
fn whole_text(call: &Call, change: &Change, field: &str) -> Option<Value> {
    let stored = change.new_value(field)?.as_str()?;
    let whole = match call.part.as_ref().and_then(Value::as_str) {
        Some(part) => {
            let mut sent = leaves(&call.args).filter_map(Value::as_str);
            let (start, end) = stored.rsplit_once(part)?;
            format!("{start}{}{end}", sent.find(|text| text.len() > part.len() && text.starts_with(part))?)
        }
        None => {
            call.intended.iter().find(|it| it.same_record(change))?.new_value(field)?.as_str()?.to_owned()
        }
    };
    (whole.trim_end() != stored.trim_end()).then(|| whole.into())
}

/// A comment or a message cannot be edited, so its repair is a whole one after it.
fn is_stored_anew(facts: &Facts, call: &Call, cut: &Change, whole: &Value) -> bool {
    let later = facts.writes_about(&call.targets, call.number + 1..usize::MAX).into_iter();
    let new =
        later.flat_map(|call| &call.changes).filter(|it| it.creates() && it.collection == cut.collection);
    let whole = Tokens::of(Some(whole));
    new.flat_map(|it| it.after.iter().flat_map(|record| record.values()))
        .any(|it| whole.share_in(&Tokens::of(Some(it))) >= 0.5)
}
