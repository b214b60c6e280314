//! Puts each change that an observer sees down to a write, or to none.
//!
//! Most readings have one write before them, or none. With a slow observer or a queue there can be several `suspects`.
//! Once the trial is over, what is known to be `background` is taken back from the writes.

mod background;
mod suspects;
mod write;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use background::Background;
use suspects::{Owner, Suspect, share_out};
pub(super) use write::Write;

use super::answer::Answer;
use crate::state::{Change, State, net_changes};

/// It bounds the work for one change.
const MOST_SUSPECTS: usize = 256;
/// A queued write may come in steps, so the state has to stay as it is for this long.
const QUIET: Duration = Duration::from_millis(500);
/// A reading that is older than this when a write is sent may lack what has happened meanwhile.
const FRESH: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Ledger {
    /// In the order of their replies.
    writes: Vec<Write>,
    first_of_call: HashMap<usize, usize>,
    /// The latest writes that may take effect after their reply.
    lingering: VecDeque<usize>,
    /// How long a queued write is waited for.
    settle_limit: Duration,
    /// Each observer's latest.
    readings: HashMap<usize, Reading>,
    readings_taken: usize,
    background: Background,
    outside: Vec<Change>,
    /// Each with the writes among which it could not be placed.
    unclear: Vec<(Change, Range<usize>)>,
}

struct Reading {
    state: State,
    /// How many writes came before it.
    writes: usize,
    time: Duration,
}

/// What is known once the trial is over.
pub(super) struct Account {
    pub(super) writes: Vec<Write>,
    pub(super) outside: Vec<Change>,
    /// The calls of which one or another made a change that may matter, and that is in `outside`.
    pub(super) entangled: BTreeSet<usize>,
}

impl Ledger {
    pub(super) fn new(settle_limit: Duration) -> Self {
        Self { settle_limit, ..Self::default() }
    }

    pub(super) fn add(&mut self, write: Write) {
        if write.may_commit_later || matches!(write.answer, Answer::Queued | Answer::Failed | Answer::Lost) {
            self.lingering.push_back(self.writes.len());
            self.lingering.drain(..self.lingering.len().saturating_sub(MOST_SUSPECTS));
        }
        self.background.queued_writes += usize::from(write.answer == Answer::Queued);
        self.first_of_call.entry(write.call).or_insert(self.writes.len());
        self.writes.push(write);
    }

    /// The task that the call's first delivery started is over.
    pub(super) fn end(&mut self, call: usize, answer: Answer, now: Duration) {
        if let Some(index) = self.first_of_call.get(&call) {
            self.writes[*index].ended = Some((answer, now));
        }
    }

    /// Gives the observer's previous state. `ticks` is the trial's counter.
    pub(super) fn read(
        &mut self,
        observer: usize,
        state: State,
        now: Duration,
        ticks: &mut u64,
    ) -> Option<State> {
        let latest = Reading { state: state.clone(), writes: self.writes.len(), time: now };
        let previous = self.readings.insert(observer, latest)?;
        let mut changes = previous.state.changes_to(&state, 0);
        if changes.is_empty() {
            return Some(previous.state);
        }
        let window = previous.writes..self.writes.len();
        let order = self.suspects(&window, previous.time);
        // A change that comes after its write's reply gets a tick of now.
        let at = order.iter().map(|(index, _)| {
            *ticks += u64::from(!window.contains(index));
            (*index, if window.contains(index) { self.writes[*index].tick } else { *ticks })
        });
        let (at, last_tick): (HashMap<usize, u64>, u64) = (at.collect(), *ticks + 1);
        // A record that a reply names is placed first, so that its write does not get a twin of it as well.
        changes.sort_by_cached_key(|it| !order.iter().any(|(index, _)| self.writes[*index].reply_names(it)));
        self.readings_taken += 1;
        for change in changes {
            for (owner, change) in self.steps_of(change, &window, &order, previous.time) {
                *ticks = if matches!(owner, Owner::Write(_)) { *ticks } else { last_tick };
                match owner {
                    Owner::Write(index) => {
                        self.writes[index].may_commit_later &= !window.contains(&index);
                        self.writes[index].take(Change { at: at[&index], ..change }, now);
                    }
                    Owner::Nobody => self.outside.push(Change { at: last_tick, ..change }),
                    Owner::Unclear => {
                        let among = order.iter().map(|(index, _)| *index).chain([window.start]).min();
                        self.unclear
                            .push((Change { at: last_tick, ..change }, among.unwrap_or(0)..window.end));
                    }
                }
            }
        }
        Some(previous.state)
    }

    /// What the call's first delivery is known so far to have changed.
    pub(super) fn changes_of(&self, call: usize) -> Vec<Change> {
        let Some(write) = self.first_of_call.get(&call).map(|index| &self.writes[*index]) else {
            return Vec::new();
        };
        write.changes.iter().filter_map(|change| self.background.split(change.clone(), write).0).collect()
    }

    /// The time until which queued writes are worth waiting for, if there were any.
    pub(super) fn settles_at(&self) -> Option<Duration> {
        let queued =
            self.lingering.iter().map(|index| &self.writes[*index]).filter(|it| it.answer == Answer::Queued);
        let times = queued.map(|write| {
            let (limit, landed) = (self.awaited_until(write), write.landed.filter(|_| !write.is_unsettled()));
            landed.map_or(limit, |landed| limit.min(landed + QUIET))
        });
        times.max()
    }

    /// How many of the first writes every one of the `observers` has had a look at.
    pub(super) fn writes_seen(&self, observers: usize) -> usize {
        (0..observers).map(|index| self.readings.get(&index).map_or(0, |it| it.writes)).min().unwrap_or(0)
    }

    pub(super) fn close(self) -> Account {
        let Self { mut writes, mut outside, background, unclear, .. } = self;
        for write in &mut writes {
            for change in std::mem::take(&mut write.changes) {
                let (own, other) = background.split(change, write);
                write.changes.extend(own);
                outside.extend(other);
            }
        }
        let mut doubtful = Vec::new();
        for (change, among) in unclear {
            let suspects = || writes[among.clone()].iter().take(MOST_SUSPECTS);
            let is_background = suspects().all(|write| background.split(change.clone(), write).0.is_none());
            // Beside writes that each have their own change, a line of a log or a total is no harm of its own.
            let is_by_product = (change.creates() || change.id == change.collection)
                && suspects().all(|write| write.answer == Answer::Refused || !write.changes.is_empty());
            if !is_background && !is_by_product && doubtful.last() != Some(&among) {
                doubtful.push(among);
            }
            outside.push(change);
        }
        let entangled = doubtful.into_iter().flatten().map(|index| writes[index].call).collect();
        outside.sort_by_key(|change| change.at);
        join_steps(&mut writes, &outside);
        Account { writes, outside, entangled }
    }

    fn awaited_until(&self, write: &Write) -> Duration {
        write.ended.map_or(write.time.end + self.settle_limit, |(_, time)| time)
    }

    /// The writes that may be behind a reading's changes, in the order of their ticks, each with whether it is awaited.
    fn suspects(&self, window: &Range<usize>, previous_reading: Duration) -> Vec<(usize, bool)> {
        let is_awaited =
            |write: &Write| write.is_unsettled() && previous_reading <= self.awaited_until(write);
        let described = |index: usize| (index, is_awaited(&self.writes[index]));
        let earlier =
            self.lingering.iter().filter(|index| **index < window.start).map(|index| described(*index));
        let earlier = earlier.filter_map(|(index, is_awaited)| match &self.writes[index] {
            write if write.answer == Answer::Done => {
                (write.may_commit_later && window.is_empty()).then_some((index, write.changes.is_empty()))
            }
            _ => (is_awaited || window.is_empty()).then_some((index, is_awaited)),
        });
        match window.len() > MOST_SUSPECTS {
            true => Vec::new(),
            false => window.clone().map(described).chain(earlier).collect(),
        }
    }

    fn steps_of(
        &mut self,
        change: Change,
        window: &Range<usize>,
        order: &[(usize, bool)],
        previous_reading: Duration,
    ) -> Vec<(Owner, Change)> {
        let suspects = order.iter().map(|&(index, is_awaited)| {
            let write = &self.writes[index];
            Suspect {
                index,
                write,
                is_direct: window.contains(&index) && write.answer != Answer::Queued,
                is_awaited,
            }
        });
        let suspects: Vec<Suspect> = suspects.collect();
        match &suspects[..] {
            [] if !window.is_empty() => return vec![(Owner::Unclear, change)],
            [Suspect { index, write, .. }] if !window.is_empty() => {
                let is_in_doubt =
                    write.time.start > previous_reading + FRESH && write.is_stranger_to(&change);
                return vec![(if is_in_doubt { Owner::Unclear } else { Owner::Write(*index) }, change)];
            }
            _ => {}
        }
        if window.is_empty() && suspects.iter().all(|it| it.write.closeness(&change) == 0) {
            self.background.saw(&change, self.readings_taken, suspects.iter().all(|it| !it.is_awaited));
        }
        share_out(change, &suspects)
    }
}

/// Checks count a call's deliveries by their ticks. So a write that came in steps gets one tick, unless that would move
/// it past another's change to the same record.
fn join_steps(writes: &mut [Write], outside: &[Change]) {
    let has_steps = |write: &Write| write.changes.iter().any(|change| change.at != write.changes[0].at);
    if !writes.iter().any(has_steps) {
        return;
    }
    let by_writes =
        writes.iter().enumerate().flat_map(|(index, it)| it.changes.iter().map(move |it| (it, Some(index))));
    let mut all: Vec<_> = by_writes.chain(outside.iter().map(|change| (change, None))).collect();
    all.sort_by_key(|(change, _)| change.at);
    let (mut owners, mut overtaken) = (HashMap::new(), BTreeSet::new());
    for (change, owner) in all {
        let earlier = owners.insert((&change.collection, &change.id), owner);
        overtaken.extend(earlier.filter(|earlier| *earlier != owner).flatten());
    }
    for (_, write) in
        writes.iter_mut().enumerate().filter(|(index, it)| has_steps(it) && !overtaken.contains(index))
    {
        let at = write.changes.iter().map(|change| change.at).max().expect("it has steps");
        write.changes =
            net_changes(&write.changes).into_iter().map(|change| Change { at, ..change }).collect();
    }
}
