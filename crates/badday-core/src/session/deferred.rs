//! Effects that surface later: commits that are still on their way, and changes that listings miss.

use std::time::Duration;

use crate::fault::Handled;
use crate::journal::{Call, Effect};
use crate::state::Change;
use crate::world::{Request, Store};

/// Everything surfaces by then, so an agent that waits does as well as one that polls.
pub(crate) const LONGEST_LAG: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Deferred {
    commits: Vec<Pending<Request>>,
    unlisted: Vec<Pending<Vec<Change>>>,
}

struct Pending<T> {
    what: T,
    call: usize,
    calls_left: usize,
    deadline: Duration,
}

impl<T> Pending<T> {
    fn new(what: T, call: usize, calls_left: usize, now: Duration) -> Self {
        Self { what, call, calls_left, deadline: now + LONGEST_LAG }
    }
}

impl Deferred {
    pub(super) fn note(&mut self, call: usize, request: &Request, handled: &Handled, now: Duration) {
        self.commits
            .extend(handled.commit_after_calls.map(|calls| Pending::new(request.clone(), call, calls, now)));
        self.unlisted.extend(
            handled.unlisted_for_calls.map(|calls| Pending::new(handled.changes.clone(), call, calls, now)),
        );
    }

    pub(super) fn call_arrives(&mut self, store: &mut Store, journal: &mut [Call]) {
        let now = store.clock;
        self.commit_where(store, journal, |commit| commit.deadline <= now);
        self.unlisted.retain(|changes| changes.calls_left > 0 && now < changes.deadline);
        self.unlisted.iter_mut().for_each(|changes| changes.calls_left -= 1);
        store.unlisted = self.unlisted.iter().flat_map(|changes| changes.what.clone()).collect();
    }

    pub(super) fn call_answered(&mut self, call: usize, store: &mut Store, journal: &mut [Call]) {
        self.commits
            .iter_mut()
            .filter(|commit| commit.call != call)
            .for_each(|commit| commit.calls_left -= 1);
        self.commit_where(store, journal, |commit| commit.calls_left == 0);
    }

    pub(super) fn settle(&mut self, store: &mut Store, journal: &mut [Call]) {
        self.commit_where(store, journal, |_| true);
    }

    /// The request runs against the state of now, so a retry that used its key makes it a no-op.
    fn commit_where(
        &mut self,
        store: &mut Store,
        journal: &mut [Call],
        is_due: impl Fn(&Pending<Request>) -> bool,
    ) {
        for commit in self.commits.extract_if(.., |commit| is_due(commit)) {
            let plan = store.plan(&commit.what);
            let late = Handled::ordinary(store, &commit.what, plan);
            if late.effect == Effect::Applied {
                let call = &mut journal[commit.call - 1];
                (call.effect, call.changes) = (late.effect, late.changes);
            }
        }
    }
}
