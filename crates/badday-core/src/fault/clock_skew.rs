//! The service's clock is ahead.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};
use serde_json::Value;

use super::{Category, Fault, Handled, Relayed, Returning, Scene, Strike};

pub(super) const FAULT: Fault = Fault {
    happens: "RFC 3339 timestamps in the reply are N seconds ahead, on every matching call",
    persists: true,
    ..Fault::new(
        "clock_skew_by_N_seconds",
        Category::Background,
        Strike::Afterwards(strike),
        Relayed::Afterwards(relay),
    )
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

/// An upstream's timestamps may stand inside longer text.
fn relay(returning: &mut Returning) -> bool {
    static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?<rest>(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d))")
            .expect("valid")
    });
    let skew = SignedDuration::from_secs(returning.number as i64);
    // The fraction and the offset stay as the upstream wrote them.
    let shifted =
        |found: &Captures| match found[0][..19].parse::<DateTime>().and_then(|time| time.checked_add(skew)) {
            Ok(time) => format!("{}{}{}{}", time.date(), &found[0][10..11], time.time(), &found["rest"]),
            Err(_) => found[0].to_owned(),
        };
    let Some(response) = &mut returning.response else { return false };
    response.edit(|document| {
        let text = document.value.to_string();
        document.value =
            serde_json::from_str(&TIMESTAMP.replace_all(&text, shifted)).expect("only digits changed");
    })
}
