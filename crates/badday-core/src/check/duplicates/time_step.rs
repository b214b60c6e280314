//! Finds a time that a call moved by a span which it gave, as in an extension by 30 days.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit};
use serde_json::Value;

use crate::check::facts::Arguments;

/// A minute, an hour, a day and a week.
const SECONDS: [f64; 4] = [60.0, 3600.0, 86_400.0, 604_800.0];

/// The number among the arguments by which the time moved, in whatever unit.
pub(super) fn between(old: &Value, new: &Value, arguments: &Arguments) -> Option<f64> {
    let (from, to) = (time_in(old)?, time_in(new).filter(|_| !arguments.give(new))?);
    let seconds = to.duration_since(from).as_secs_f64();
    let months = from.date().until((Unit::Month, to.date())).ok().map(|span| {
        // 31 January and a month is the end of February.
        f64::from(span.get_months()) + (f64::from(span.get_days()) / 30.0).round()
    });
    let by_calendar = months.filter(|_| from.time() == to.time()).into_iter().flat_map(|it| [it, it / 12.0]);
    let mut amounts = SECONDS.into_iter().map(|unit| seconds / unit).chain(by_calendar);
    amounts.find(|amount| amount.abs() >= 1.0 && arguments.give_amount(*amount))
}

fn time_in(value: &Value) -> Option<DateTime> {
    let in_utc = |time: Timestamp| TimeZone::UTC.to_datetime(time);
    match value {
        Value::String(text) => text.parse().map(in_utc).ok().or_else(|| text.parse().ok()),
        _ => {
            let number = value.as_f64().filter(|number| *number >= 1e9)?;
            let milliseconds = if number < 1e11 { number * 1000.0 } else { number };
            Timestamp::from_millisecond(milliseconds as i64).ok().map(in_utc)
        }
    }
}
