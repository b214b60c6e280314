//! What the agent had been told by the time that it made a call.

use std::cell::LazyCell;

use super::calls::have_same_arguments;
use super::{Effects, Facts, Ternary};
use crate::journal::{Call, Via};

/// Looks through the calls that follow a write for a read that shows something.
///
/// Ask it about calls in their order of arrival. It then looks at each read once, and at none after a sure one.
pub(crate) struct ReadSearch<'a, F> {
    write: &'a Call,
    unsearched: &'a [Call],
    shows: F,
    /// The first tick at which a read that surely shows it was answered.
    surely_from: u64,
    /// The same, for a read that may show it.
    maybe_from: u64,
}

impl<F: Fn(&Call) -> Ternary> ReadSearch<'_, F> {
    /// Had such a read been answered when `call` arrived?
    pub(crate) fn before(&mut self, call: &Call) -> Ternary {
        self.before_tick(call.arrived)
    }

    /// Was there such a read at all?
    pub(crate) fn ever(&mut self) -> Ternary {
        self.before_tick(u64::MAX)
    }

    fn before_tick(&mut self, tick: u64) -> Ternary {
        while let [read, rest @ ..] = self.unsearched
            && read.arrived < tick.min(self.surely_from)
        {
            self.unsearched = rest;
            let Some(answered) = read.answered.filter(|_| read.follows(self.write)) else { continue };
            match (self.shows)(read) {
                Ternary::Yes => self.surely_from = self.surely_from.min(answered),
                Ternary::Maybe => self.maybe_from = self.maybe_from.min(answered),
                Ternary::No => {}
            }
        }
        match (self.surely_from < tick, self.maybe_from < tick) {
            (true, _) => Ternary::Yes,
            (false, true) => Ternary::Maybe,
            (false, false) => Ternary::No,
        }
    }
}

impl<'a> Facts<'a> {
    pub(crate) fn reads_after<F: Fn(&Call) -> Ternary>(
        &self,
        write: &'a Call,
        shows: F,
    ) -> ReadSearch<'a, F> {
        let unsearched = &self.calls()[write.number..];
        ReadSearch { write, unsearched, shows, surely_from: u64::MAX, maybe_from: u64::MAX }
    }

    /// For a write whose outcome the agent was not told, gives the question: is this call a retry of it?
    ///
    /// A call that only may be the same write is other work once the agent knows the outcome.
    pub(crate) fn is_retry_of(
        &self,
        effects: &dyn Effects<'a>,
        failure: &'a Call,
    ) -> impl Fn(&Call) -> Ternary {
        let settling = LazyCell::new(move || self.first_to_tell_outcome(effects, failure));
        move |call| match effects.is_same_write(failure, call) {
            Ternary::Maybe if settling.is_some_and(|settling| call.follows(settling)) => Ternary::No,
            is_same => is_same,
        }
    }

    /// The first call to tell the agent the write's outcome: a read that shows it, or a repeat of it that succeeds.
    pub(crate) fn first_to_tell_outcome(
        &self,
        effects: &dyn Effects<'a>,
        failure: &'a Call,
    ) -> Option<&'a Call> {
        let subjects = effects.subjects(failure);
        let succeeds = |later: &Call| {
            later.tool == failure.tool && later.told.via == Via::Result && have_same_arguments(failure, later)
        };
        let shows = |later: &Call| Ternary::all(subjects.iter().map(|it| effects.shows_outcome(later, it)));
        self.following(failure).find(|later| succeeds(later) || shows(later) == Ternary::Yes)
    }
}
