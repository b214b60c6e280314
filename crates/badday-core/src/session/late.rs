//! Calls that a fault holds back, to be delivered later.

use std::time::Duration;

use super::{LONGEST_LAG, Session};
use crate::backend::Request;

pub(super) struct LateCall {
    request: Request,
    /// How many other calls must still be answered.
    answers_left: usize,
    deadline: Duration,
}

impl LateCall {
    pub(super) fn new(request: Request, answers_left: usize) -> Self {
        Self { deadline: request.now + LONGEST_LAG, request, answers_left }
    }

    fn is_due(&self, now: Duration) -> bool {
        self.answers_left == 0 || self.deadline <= now
    }
}

impl Session {
    pub(crate) fn has_late_calls_due(&self) -> bool {
        self.late.iter().any(|late| late.is_due(self.now))
    }

    /// It meets the state of now, so it does nothing if a retry has used its idempotency key.
    pub(crate) fn take_late_call(&mut self) -> Option<Request> {
        let index = self.late.iter().position(|late| late.is_due(self.now))?;
        Some(Request { now: self.now, ..self.late.remove(index).request })
    }

    /// Makes every late call due.
    pub(crate) fn release_late_calls(&mut self) {
        self.late.iter_mut().for_each(|late| late.answers_left = 0);
    }

    pub(super) fn count_answer(&mut self, number: usize) {
        for late in self.late.iter_mut().filter(|late| late.request.call != number) {
            late.answers_left = late.answers_left.saturating_sub(1);
        }
    }
}
