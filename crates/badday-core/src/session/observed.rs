//! What observers add to the journal: each call's changes, and the effect of a call whose reply leaves that open.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use super::Session;
use super::answer::Answer;
use super::ledger::{Account, Write};
use super::side_effects::is_work_of;
use crate::backend::Request;
use crate::journal::{Effect, Kind};
use crate::response::ToolResponse;
use crate::state::State;
use crate::world::{Topic, observer_count};

impl Session {
    /// A backend that reports its own changes is read whole.
    pub(crate) fn observed_whole(&mut self, state: State) {
        self.trial.history.after = state;
    }

    /// No write was under way while the observer read this.
    pub(crate) fn observed(&mut self, observer: usize, state: State, now: Duration) {
        let (previous, history) =
            (self.ledger.read(observer, state.clone(), now, &mut self.ticks), &mut self.trial.history);
        if previous.is_none() {
            history.before.replace_part(&State::default(), &state);
        }
        history.after.replace_part(&previous.unwrap_or_default(), &state);
    }

    /// The next reading of each observer will show what this delivery did.
    pub(crate) fn watched(&mut self, request: &Request, response: &ToolResponse, time: Range<Duration>) {
        // Records have one tick for the reading before a write, and one for its changes.
        self.tick();
        let (when, call) = ((self.tick(), time), &self.journal.calls[request.call - 1]);
        let name = request.tool.as_ref().map_or(&call.tool, |tool| &tool.name);
        self.ledger.add(Write::new(request, name, response, &self.trial.history.workdir, when));
    }

    /// The time until which queued writes are worth waiting for, if there were any.
    pub(crate) fn settles_at(&self) -> Option<Duration> {
        self.ledger.settles_at().filter(|_| self.trial.history.breakdown.is_none())
    }

    pub(super) fn enter_observed_changes(&mut self) {
        let ledger = std::mem::take(&mut self.ledger);
        let writes_seen = ledger.writes_seen(observer_count(&self.trial.case.world));
        let Account { writes, outside, entangled } = ledger.close();
        let changing = writes.iter().filter(|write| !write.is_foreign && !write.changes.is_empty());
        let seen_tools: HashSet<String> =
            changing.map(|it| self.journal.calls[it.call - 1].tool.clone()).collect();
        let observed = Topic::of_collections(&self.trial.history.after);
        writes.iter().for_each(|write| self.journal.call(write.call).changes.clear());
        let mut deliveries: HashMap<usize, usize> = HashMap::new();
        for (index, write) in writes.into_iter().enumerate() {
            let entry = self.journal.call(write.call);
            if write.is_foreign {
                entry.foreign.extend(write.changes);
                continue;
            }
            if matches!(entry.kind, Some(Kind::Read | Kind::List)) {
                if !write.changes.iter().any(|change| is_work_of(entry, change, &self.trial.case.world)) {
                    self.trial.history.by_reads.extend(write.changes);
                    continue;
                }
                entry.kind = Some(Kind::Write);
            }
            // That nothing changed says little, unless the observers look where this tool writes.
            let would_show = || {
                index < writes_seen
                    && !entangled.contains(&entry.number)
                    && (seen_tools.contains(&entry.tool)
                        || Topic::of(entry, &self.trial.case.world).meets(&observed))
            };
            let effect =
                match (write.ended.map_or(write.answer, |(answer, _)| answer), write.changes.is_empty()) {
                    // A tool that says no may have done part of the work first.
                    (Answer::Refused, false) => Some(Effect::Partial),
                    (Answer::Failed | Answer::Lost, false) => {
                        Some(if write.is_part { Effect::Partial } else { Effect::Applied })
                    }
                    (Answer::Failed, true) if would_show() => Some(Effect::NotApplied),
                    _ => None,
                };
            let is_overdue = write.has_landed() || (write.changes.is_empty() && would_show());
            if write.is_unsettled() && write.ended.is_none() && is_overdue {
                self.trial.history.unsettled.push(entry.number);
            }
            let delivery = *deliveries.entry(entry.number).and_modify(|count| *count += 1).or_default();
            if let Some(effect) = effect {
                entry.upstream.get_mut(delivery).into_iter().for_each(|answered| answered.effect = effect);
                entry.effect = if delivery == 0 { effect } else { entry.effect };
            }
            entry.changes.extend(write.changes);
            entry.changes.sort_by_key(|change| change.at);
        }
        (self.trial.history.outside, self.trial.history.entangled) =
            (outside, entangled.into_iter().collect());
        self.set_aside_logs();
        self.find_listings();
    }
}
