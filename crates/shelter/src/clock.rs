//! Time, as milliseconds since 1970.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn after(wait: Duration) -> i64 {
    now().saturating_add(wait.as_millis().try_into().unwrap_or(i64::MAX))
}

/// RFC 3339, in UTC.
pub fn text(time: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(time).unwrap_or(Timestamp::MAX))
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a length of time such as `30s`, `15m`, `8h` or `30d`")]
pub struct InvalidDuration(String);

/// Reads `30s`, `15m`, `8h` or `30d`.
pub fn duration(text: &str) -> Result<Duration, InvalidDuration> {
    let span = text.trim().parse::<Span>().ok();
    let signed: Option<SignedDuration> =
        span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let duration = signed.and_then(|signed| Duration::try_from(signed).ok()).filter(|it| !it.is_zero());
    duration.ok_or_else(|| InvalidDuration(text.to_owned()))
}
