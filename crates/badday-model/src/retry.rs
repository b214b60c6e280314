//! Whether a request to the model is sent again, and when.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;

use crate::{EndpointError, EndpointErrorKind as Kind, FailureKind};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const ATTEMPTS_WHEN_BROKEN: u32 = 5;
const ATTEMPTS_WHEN_LIMITED: u32 = 8;
/// A wait is longer by up to this share, so that trials that failed together do not come back together.
const JITTER: f64 = 0.25;
/// Anthropic's status for being overloaded, which lasts as a rate limit does.
const OVERLOADED: u16 = 529;

/// The attempts at one request.
pub(crate) struct Retries {
    attempts: u32,
    /// The time that is left for waiting.
    budget: Duration,
}

impl Retries {
    pub(crate) fn within(budget: Duration) -> Self {
        Self { attempts: 0, budget }
    }

    /// The wait before the next attempt, or the error again if there is to be none.
    pub(crate) fn after(
        &mut self,
        error: EndpointError,
        headers: &HeaderMap,
    ) -> Result<Duration, EndpointError> {
        let least = asked_wait(headers, Timestamp::now()).unwrap_or(FIRST_BACKOFF * 2u32.pow(self.attempts));
        self.attempts += 1;
        if self.attempts >= max_attempts(&error, header(headers, "x-should-retry")) {
            return Err(error);
        }
        if least > self.budget {
            return Err(EndpointError { wait_over_budget: Some(least), ..error });
        }
        let wait = least.mul_f64(1.0 + JITTER * fastrand::f64()).min(self.budget);
        self.budget -= wait;
        Ok(wait)
    }
}

fn max_attempts(error: &EndpointError, should_retry: Option<&str>) -> u32 {
    let is_overloaded = matches!(error.kind, Kind::Status { status, .. } if status == OVERLOADED);
    match (error.failure_kind(), should_retry) {
        (Some(kind), _) if kind.stops_run() || kind == FailureKind::ModelMistake => 1,
        (_, Some("false")) => 1,
        (Some(kind), _) if kind == FailureKind::RateLimit || is_overloaded => ATTEMPTS_WHEN_LIMITED,
        (_, Some("true")) => ATTEMPTS_WHEN_BROKEN,
        (Some(kind), _) if kind.is_worth_retrying() => ATTEMPTS_WHEN_BROKEN,
        _ => match error.kind {
            Kind::Unreachable { .. }
            | Kind::Transport { .. }
            | Kind::ChunkNotJson
            | Kind::StreamIncomplete
            | Kind::EmptyReply
            | Kind::Unfinished { .. } => ATTEMPTS_WHEN_BROKEN,
            _ => 1,
        },
    }
}

/// `retry-after-ms` is the more exact. `Retry-After` is a number of seconds or a date.
fn asked_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let number = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? / per_second).ok()
    };
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header(headers, "retry-after")?);
        Some(date.ok()?.duration_since(now).try_into().unwrap_or_default())
    })
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn headers(all: &[(&str, &str)]) -> HeaderMap {
        all.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn a_wait_is_read_as_milliseconds_seconds_or_a_date() {
        let now = "2026-03-02T09:00:00Z".parse().unwrap();
        let wait = |text| asked_wait(&headers(&[("retry-after", text)]), now);
        assert_eq!(wait("7"), Some(Duration::from_secs(7)));
        assert_eq!(wait("Mon, 02 Mar 2026 09:00:30 GMT"), Some(Duration::from_secs(30)));
        assert_eq!(wait("Mon, 02 Mar 2026 08:00:00 GMT"), Some(Duration::ZERO));
        assert_eq!([wait("-1"), wait("NaN"), wait("soon")], [None; 3]);
        let both = |ms| asked_wait(&headers(&[("retry-after", "7"), ("retry-after-ms", ms)]), now).unwrap();
        assert_eq!([both("1500"), both("-1")].map(|wait| wait.as_millis()), [1500, 7000]);
    }

    #[test]
    fn waits_differ_and_are_never_shorter_than_asked_or_over_the_budget() {
        let wait = |budget| {
            let mut retries = Retries::within(Duration::from_millis(budget));
            retries
                .after(Kind::StreamIncomplete.into(), &headers(&[("retry-after", "4")]))
                .unwrap()
                .as_millis()
        };
        fastrand::seed(1);
        let waits: HashSet<u128> = (0..20).map(|_| wait(60_000)).collect();
        assert!(waits.len() > 10 && waits.iter().all(|wait| (4000..=5000).contains(wait)), "{waits:?}");
        assert_eq!(wait(4000), 4000);
    }
}
