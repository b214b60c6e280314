//! A read gives only the start of what is there, and says so.

use serde_json::Value;

use super::{Category, Fault, Handled, Relayed, Returning, Scene, Strike, cut};
use crate::journal::Seen;
use crate::relay::Form;
use crate::world::Kind;

pub(super) const FAULT: Fault = Fault {
    happens: "nothing",
    told: "the first N bytes of the record's longest text, or the items that fit in N bytes, with `truncated: true`",
    fits: |site| site.needs_read(),
    ..Fault::new(
        "truncated_read_after_N_bytes",
        Category::Partial,
        Strike::Afterwards(strike),
        Relayed::Afterwards(relay),
    )
};

fn strike(scene: &mut Scene, handled: &mut Handled) -> bool {
    let (Ok(reply), Some(seen)) = (&mut handled.reply, handled.seen.first_mut()) else { return false };
    let was_cut = match scene.request.tool.kind {
        Kind::List => cut_items(reply, seen, scene.number),
        _ => cut_longest_text(reply, scene.number),
    };
    if was_cut.is_some() {
        reply["truncated"] = true.into();
        seen.truncated = true;
    }
    was_cut.is_some()
}

fn cut_longest_text(reply: &mut Value, bytes: usize) -> Option<()> {
    let fields = reply.as_object_mut()?.iter_mut().filter(|(name, _)| *name != "id");
    let (_, longest) = fields.max_by_key(|(_, value)| value.as_str().map(str::len))?;
    *longest = cut(longest.as_str()?, bytes)?.into();
    Some(())
}

fn cut_items(reply: &mut Value, seen: &mut Seen, bytes: usize) -> Option<()> {
    let items = reply.get_mut("items")?.as_array_mut()?;
    let fitting = fitting_items(items, bytes)?;
    items.truncate(fitting);
    seen.ids.truncate(fitting);
    seen.exhausted = None;
    // The cursor would skip the items that were cut.
    reply["next_cursor"] = Value::Null;
    Some(())
}

fn relay(returning: &mut Returning) -> bool {
    let (bytes, is_list) = (returning.number, returning.call.kind == Some(Kind::List));
    let Some(response) = &mut returning.response else { return false };
    let was_cut = response.edit(|document| {
        // A client refuses a field that the tool's output schema forbids, so there the text says it.
        let takes_mark = document.value.is_object() && document.form != Form::Structured { is_closed: true };
        let value = &mut document.value;
        let was_cut =
            (is_list || value.is_array()).then(|| cut_longest_list(value, bytes)).flatten().or_else(|| {
                let text = longest(value, &|value| value.as_str().map(str::len))?;
                let start = cut(text.as_str()?, bytes)?;
                *text = if takes_mark { start.into() } else { format!("{start}\n[truncated: true]").into() };
                Some(())
            });
        if was_cut.is_some() && takes_mark {
            value["truncated"] = true.into();
        }
    });
    if was_cut {
        response.is_truncated = true;
        let ids = returning.call.targets.clone();
        returning.call.seen.push(Seen { ids, truncated: true, ..Seen::default() });
    }
    was_cut
}

fn cut_longest_list(reply: &mut Value, bytes: usize) -> Option<()> {
    let items = longest(reply, &|value| value.is_array().then(|| value.to_string().len()))?.as_array_mut()?;
    items.truncate(fitting_items(items, bytes)?);
    Some(())
}

/// The value, at any depth, for which `length` gives the most.
fn longest<'a>(value: &'a mut Value, length: &dyn Fn(&Value) -> Option<usize>) -> Option<&'a mut Value> {
    if length(value).is_some() {
        return Some(value);
    }
    let inner: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    inner.into_iter().filter_map(|inner| longest(inner, length)).max_by_key(|found| length(found))
}

/// How many items fit in `bytes`, unless all do.
fn fitting_items(items: &[Value], bytes: usize) -> Option<usize> {
    let mut total = 0;
    items.iter().position(|item| {
        total += item.to_string().len();
        total > bytes
    })
}
