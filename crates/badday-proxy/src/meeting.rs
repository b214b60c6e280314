//! Has two copies of an agent meet at one write, so that both have read before either writes.
//!
//! The first write waits for the other copy's. Then copy 1's is delivered, then copy 2's, and then both get their reply.
//! Every wait has a limit, since the other copy may be waiting too: for a lock that this one holds.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

/// The other copy gets this long for each new step, and twice the time that the waiting copy took to reach its write.
const LEAST_WAIT: Duration = Duration::from_secs(4);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A copy that makes a call this long after its held write has given up on that write.
const SENT_TOGETHER: Duration = Duration::from_secs(1);
/// A hang-up and the call that follows it come on two connections, and may be noticed in either order.
const HANG_UP_WAIT: Duration = Duration::from_millis(50);
/// For the other copy's write to be delivered. A function may be blocked by this copy's transaction.
const DELIVERY_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct Meeting {
    began: Instant,
    state: watch::Sender<State>,
    hasher: RandomState,
}

/// Each array has the first copy's value, and then the second's.
#[derive(Default)]
struct State {
    /// The number of the copy's write, and when it came.
    writes: [Option<(usize, Instant)>; 2],
    is_delivered: [bool; 2],
    /// When the writes were let go.
    released: Option<Instant>,
    calls: [HashSet<u64>; 2],
    /// Whether the copy's last call was one that it had made before.
    is_polling: [bool; 2],
    /// When it last made a new call, or its model replied.
    last_step: [Option<Instant>; 2],
    model_requests: [usize; 2],
}

/// While this lives, a copy is known to be waiting for its model, and so not for a lock.
pub struct ModelWait {
    meeting: Arc<Meeting>,
    at: usize,
}

impl Drop for ModelWait {
    fn drop(&mut self) {
        self.meeting.state.send_modify(|state| {
            state.model_requests[self.at] -= 1;
            state.note_step(self.at);
        });
    }
}

impl State {
    fn note_step(&mut self, at: usize) {
        if !self.is_polling[at] {
            self.last_step[at] = Some(Instant::now());
        }
    }
}

impl Meeting {
    pub(crate) fn new() -> Self {
        Self { began: Instant::now(), state: watch::Sender::default(), hasher: RandomState::new() }
    }

    /// `at` is 0 for the first copy and 1 for the second.
    pub(crate) fn note_call(&self, at: usize, name: &str, args: &Value) {
        let call = self.hasher.hash_one((name, args));
        self.state.send_modify(|state| {
            state.is_polling[at] = state.released.is_none() && !state.calls[at].insert(call);
            state.note_step(at);
        });
    }

    pub(crate) fn note_model_request(self: Arc<Self>, at: usize) -> ModelWait {
        self.state.send_modify(|state| state.model_requests[at] += 1);
        ModelWait { meeting: self, at }
    }

    pub(crate) fn note_write(&self, at: usize, number: usize) {
        self.state.send_modify(|state| state.writes[at] = Some((number, Instant::now())));
        if self.state.borrow().writes[1 - at].is_some() {
            self.release();
        }
    }

    pub(crate) fn has_write(&self, at: usize) -> bool {
        self.state.borrow().writes[at].is_some()
    }

    /// No write waits from now on.
    pub(crate) fn release(&self) {
        self.state.send_modify(|state| _ = state.released.get_or_insert_with(Instant::now));
    }

    /// An agent that stops waiting for its write must find it done, as after any slow reply.
    pub(crate) fn note_abandoned(&self, number: usize) {
        if self.state.borrow().writes.iter().flatten().any(|(write, _)| *write == number) {
            self.release();
        }
    }

    /// Holds this copy's write until it is its turn, and its reply until the other's has been delivered too.
    pub(crate) async fn around_write<T>(&self, at: usize, delivery: impl Future<Output = T>) -> T {
        let mut state = self.state.subscribe();
        while self.state.borrow().released.is_none() {
            let deadline = self.deadline(at);
            if deadline <= Instant::now() {
                self.release();
            }
            let _ = timeout_at(deadline, state.changed()).await;
        }
        if at == 1 {
            self.await_delivery(0).await;
        }
        let outcome = delivery.await;
        self.state.send_modify(|state| state.is_delivered[at] = true);
        self.await_delivery(1 - at).await;
        outcome
    }

    /// Any other call of a copy that has given up on its held write comes after that write.
    pub(crate) async fn before_other_call(&self, at: usize) {
        let is_not_held = |state: &State| state.writes[at].is_none() || state.released.is_some();
        let _ = timeout(HANG_UP_WAIT, self.state.subscribe().wait_for(is_not_held)).await;
        let (write, is_released) = {
            let state = self.state.borrow();
            (state.writes[at], state.released.is_some())
        };
        if write.is_some_and(|(_, since)| is_released || since.elapsed() > SENT_TOGETHER) {
            self.release();
            self.await_delivery(at).await;
        }
    }

    /// For how long a write has been held.
    pub(crate) fn time_held(&self) -> Duration {
        let state = self.state.borrow();
        let since = state.writes.iter().flatten().map(|(_, since)| *since).min();
        since.map_or(Duration::ZERO, |since| state.released.unwrap_or_else(Instant::now) - since)
    }

    fn deadline(&self, at: usize) -> Instant {
        let state = self.state.borrow();
        let since = state.writes[at].map_or(self.began, |(_, since)| since);
        if state.model_requests[1 - at] > 0 && !state.is_polling[1 - at] {
            return since + LONGEST_WAIT;
        }
        let last_step = state.last_step[1 - at].map_or(since, |step| step.max(since));
        (last_step + LEAST_WAIT + 2 * (since - self.began)).min(since + LONGEST_WAIT)
    }

    /// Ends at once if this copy has sent no write.
    async fn await_delivery(&self, at: usize) {
        let is_over = |state: &State| state.writes[at].is_none() || state.is_delivered[at];
        let _ = timeout(DELIVERY_WAIT, self.state.subscribe().wait_for(is_over)).await;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::Meeting;

    #[tokio::test]
    async fn a_call_that_is_noticed_before_the_hang_up_still_follows_the_write() {
        let (meeting, order) = (Meeting::new(), RefCell::new(Vec::new()));
        meeting.note_write(0, 1);
        let read = async {
            meeting.before_other_call(0).await;
            order.borrow_mut().push("read");
        };
        let write = meeting.around_write(0, async { order.borrow_mut().push("write") });
        tokio::join!(read, write, async { meeting.note_abandoned(1) });
        assert_eq!(*order.borrow(), ["write", "read"]);
    }
}
