//! The service's clock is ahead.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Category, Fault, Handled, Scene, Strike};

pub(super) const FAULT: Fault = Fault {
    happens: "RFC 3339 timestamps in the reply are N seconds ahead, on every matching call",
    persists: true,
    ..Fault::new("clock_skew_by_N_seconds", Category::Background, Strike::Afterwards(strike))
};

fn strike(scene: &mut Scene, handled: &mut Handled) -> bool {
    let skew = SignedDuration::from_secs(scene.number as i64);
    handled.reply.as_mut().is_ok_and(|reply| shift(reply, skew) > 0)
}

/// Returns the number of timestamps that it moved.
fn shift(value: &mut Value, skew: SignedDuration) -> usize {
    match value {
        Value::Array(items) => items.iter_mut().map(|item| shift(item, skew)).sum(),
        Value::Object(fields) => fields.values_mut().map(|field| shift(field, skew)).sum(),
        Value::String(text) => match text.parse::<Timestamp>().and_then(|time| time.checked_add(skew)) {
            Ok(shifted) => {
                *text = shifted.to_string();
                1
            }
            Err(_) => 0,
        },
        _ => 0,
    }
}
