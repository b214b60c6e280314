//! Decides when a call is sent, and what is then known. It sends again only where that cannot make a second effect.

use std::time::Duration;

use super::outcome::Outcome;

const MAX_SENDS: i64 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// One read may be stale or wrongly empty. So this many in a row must agree, unless the upstream has said the same.
const AGREEING_READS: usize = 2;

/// What one request came to.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Sent {
    Success,
    /// The upstream took it, and did not say that it is done.
    Deferred,
    /// This request had no effect.
    NoEffect(Outcome),
    Unclear(Outcome),
}

/// Why another request cannot make a second effect.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Grounds {
    IdempotencyKey,
    Absent,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Safeguards {
    pub(super) has_key: bool,
    /// How long the check looks for the change. None with no check.
    pub(super) wait: Option<Duration>,
    pub(super) repeat_if_absent: bool,
}

/// The world as the decisions see it.
pub(super) trait Attempt {
    async fn send(&mut self) -> Sent;
    /// Whether the check shows the change. None if it cannot tell.
    async fn look(&mut self) -> Option<bool>;
    /// Whether the state is still the one that was approved.
    async fn is_unchanged(&mut self) -> bool;
    /// Records that it is about to be sent again. False if the approval no longer covers that.
    async fn announce_repeat(&mut self, grounds: Grounds) -> bool;
    async fn pause(&mut self, time: Duration);
}

/// `last` is what the latest of the `sends` so far came to.
pub(super) async fn conclude(
    attempt: &mut impl Attempt,
    safeguards: Safeguards,
    mut last: Sent,
    mut sends: i64,
) -> Outcome {
    // Whether an earlier request may have had its effect.
    let mut doubt = None;
    loop {
        let (unclear, may_use_key) = match (last, doubt.take()) {
            (Sent::Success, _) if safeguards.wait.is_none() => return Outcome::Acknowledged,
            (Sent::Success | Sent::Deferred, _) => {
                let is_there = watch(attempt, safeguards.wait, 1).await == Some(true);
                return if is_there { Outcome::Confirmed } else { Outcome::NotConfirmed };
            }
            (Sent::NoEffect(outcome), None) => return outcome,
            (Sent::NoEffect(outcome), Some(unclear)) => (unclear, outcome == Outcome::NotSent),
            (Sent::Unclear(unclear), _) => (unclear, true),
        };
        if safeguards.has_key && may_use_key && sends < MAX_SENDS {
            attempt.pause(FIRST_PAUSE * 4 * sends as u32).await;
            // With no check, the state cannot tell this call's own change from someone else's.
            let may_repeat = (safeguards.wait.is_none() && unclear != Outcome::Interrupted)
                || attempt.is_unchanged().await;
            if may_repeat && attempt.announce_repeat(Grounds::IdempotencyKey).await {
                (last, sends, doubt) = (attempt.send().await, sends + 1, Some(unclear));
                continue;
            }
        }
        match watch(attempt, safeguards.wait, AGREEING_READS).await {
            Some(true) => return Outcome::Confirmed,
            // A state that has moved may hold half of the change.
            Some(false) if safeguards.repeat_if_absent && attempt.is_unchanged().await => {}
            _ => return unclear,
        }
        if sends >= MAX_SENDS || !attempt.announce_repeat(Grounds::Absent).await {
            return Outcome::Absent;
        }
        (last, sends) = (attempt.send().await, sends + 1);
    }
}

/// True once `needed` reads in a row show the change. False if none ever did, and the last ones after `wait` clearly do not.
async fn watch(attempt: &mut impl Attempt, wait: Option<Duration>, needed: usize) -> Option<bool> {
    let (mut left, mut pause, mut seen, mut late_reads) = (wait?, FIRST_PAUSE, Vec::new(), 0);
    loop {
        seen.push(attempt.look().await);
        let ends_with = |verdict, count| seen.ends_with(&vec![Some(verdict); count]);
        late_reads += usize::from(left.is_zero());
        if ends_with(true, needed) {
            return Some(true);
        } else if late_reads >= AGREEING_READS && ends_with(false, AGREEING_READS) {
            return (!seen.contains(&Some(true))).then_some(false);
        } else if late_reads > 2 * AGREEING_READS {
            return None;
        }
        let time = if left.is_zero() || ends_with(true, 1) { FIRST_PAUSE } else { pause.min(left) };
        attempt.pause(time).await;
        (left, pause) = (left.saturating_sub(time), LONGEST_PAUSE.min(pause * 2));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::protocol::Status;

    const WAIT: Duration = Duration::from_secs(3);

    /// An upstream that keeps the file's promises, and fails in every other way.
    struct World {
        safeguards: Safeguards,
        /// For each request: what it is told, and after how many milliseconds it takes effect, if it does.
        requests: Vec<(Sent, Option<u64>)>,
        /// The reads that fail, and the one that is wrongly empty.
        failing: Vec<usize>,
        empty: usize,
        reads: usize,
        now: Duration,
        effects: Vec<Duration>,
    }

    impl World {
        fn is_there(&self) -> bool {
            self.effects.iter().any(|at| *at <= self.now)
        }
    }

    impl Attempt for World {
        async fn send(&mut self) -> Sent {
            let (told, delay) = self.requests.pop().expect("it is sent three times at most");
            if !self.safeguards.has_key || self.effects.is_empty() {
                self.effects.extend(delay.map(|delay| self.now + Duration::from_millis(delay)));
            }
            told
        }

        async fn look(&mut self) -> Option<bool> {
            self.reads += 1;
            (!self.failing.contains(&self.reads)).then(|| self.is_there() && self.reads != self.empty)
        }

        async fn is_unchanged(&mut self) -> bool {
            true
        }

        async fn announce_repeat(&mut self, _: Grounds) -> bool {
            true
        }

        async fn pause(&mut self, time: Duration) {
            self.now += time;
        }
    }

    fn request() -> impl Strategy<Value = (Sent, Option<u64>)> {
        let maybe = || prop::option::of(prop_oneof![Just(0), 0..=3000u64, 0..60_000u64]);
        prop_oneof![
            1 => maybe().prop_map(|delay| (Sent::Success, delay)),
            1 => maybe().prop_map(|delay| (Sent::Deferred, delay)),
            1 => Just((Sent::NoEffect(Outcome::NotSent), None)),
            1 => Just((Sent::NoEffect(Outcome::Refused(None)), None)),
            4 => maybe().prop_map(|delay| (Sent::Unclear(Outcome::NoAnswer), delay)),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_failure_makes_a_second_effect_or_a_false_status(
            mut requests in prop::collection::vec(request(), 3),
            [has_key, has_check, repeat_if_absent] in any::<[bool; 3]>(),
            failing in prop::collection::vec(1..20usize, 0..6),
            empty in 0..20usize,
        ) {
            for (told, delay) in &mut requests {
                *delay = delay.map(|delay| if repeat_if_absent { delay.min(3000) } else { delay });
                // With no check, the upstream's word is all that there is.
                *delay = delay.or((*told == Sent::Success && !has_check).then_some(0));
            }
            let safeguards = Safeguards { has_key, wait: has_check.then_some(WAIT), repeat_if_absent };
            let mut world = World { safeguards, requests, failing, empty, reads: 0, now: Duration::ZERO, effects: Vec::new() };
            let first = world.send().now_or_never().unwrap();
            let outcome = conclude(&mut world, safeguards, first, 1).now_or_never().unwrap();
            match outcome.describe().0 {
                Status::Applied => prop_assert_eq!(world.effects.len(), 1),
                Status::Failed => prop_assert_eq!(world.effects.len(), 0),
                _ => prop_assert!(world.effects.len() <= 1),
            }
        }
    }
}
