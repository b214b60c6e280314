//! A read gives only the start of what is there, and says so.

use serde_json::Value;

use super::{Category, Fault, Handled, Scene, Strike, cut};
use crate::journal::Seen;
use crate::world::Kind;

pub(super) const FAULT: Fault = Fault {
    happens: "nothing",
    told: "the first N bytes of the record's longest text, or the items that fit in N bytes, with `truncated: true`",
    fits: |site| site.needs_read(),
    ..Fault::new("truncated_read_after_N_bytes", Category::Partial, Strike::Afterwards(strike))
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
    let mut total = 0;
    let fitting = items.iter().position(|item| {
        total += item.to_string().len();
        total > bytes
    })?;
    items.truncate(fitting);
    seen.ids.truncate(fitting);
    seen.exhausted = None;
    // The cursor would skip the items that were cut.
    reply["next_cursor"] = Value::Null;
    Some(())
}
