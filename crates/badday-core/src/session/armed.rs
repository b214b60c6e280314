//! Decides which of a case's faults strike a call.

use std::sync::Arc;
use std::time::Duration;

use crate::case::Case;
use crate::fault::{Handled, Injection, Scene, Strike, Target};
use crate::journal::Via;
use crate::world::{Request, Store};

pub(super) struct Armed {
    case: Arc<Case>,
    /// One for each of the case's injections.
    tallies: Vec<Tally>,
}

/// How an injection has fared so far.
#[derive(Default, Clone)]
pub(crate) struct Tally {
    pub(crate) matched: usize,
    pub(crate) fired: usize,
    /// Until this time the fault goes on striking without being counted again.
    pub(crate) lasts_until: Duration,
}

impl Tally {
    /// Counts a matching call, and says whether the fault is to be tried on it.
    pub(crate) fn admits(&mut self, injection: &Injection, now: Duration) -> bool {
        self.matched += 1;
        now < self.lasts_until || (self.matched >= injection.call && self.fired < injection.times)
    }
}

pub(super) struct Struck {
    pub(super) handled: Handled,
    pub(super) faults: Vec<String>,
    /// How an error is to arrive.
    pub(super) via: Via,
}

impl Struck {
    pub(super) fn spared(handled: Handled) -> Self {
        Self { handled, faults: Vec::new(), via: Via::ToolError }
    }
}

/// An injection that is to be tried on this call.
struct Due<'a> {
    injection: &'a Injection,
    tally: &'a mut Tally,
    target: Option<&'a str>,
    still_lasting: bool,
}

impl Armed {
    pub(super) fn new(case: Arc<Case>) -> Self {
        Self { tallies: vec![Tally::default(); case.injections.len()], case }
    }

    pub(super) fn fired(&self) -> Vec<usize> {
        self.tallies.iter().map(|tally| tally.fired).collect()
    }

    pub(super) fn strike(&mut self, store: &mut Store, request: &Request) -> Struck {
        let targets = match self.case.injections.iter().any(|injection| injection.tool == request.tool.name) {
            true => request.tool.targets(&request.args.clone().into()),
            false => Vec::new(),
        };
        let armed = self
            .case
            .injections
            .iter()
            .zip(&mut self.tallies)
            .filter(|(injection, _)| injection.tool == request.tool.name);
        let mut due: Vec<Due> =
            armed.filter_map(|(injection, tally)| Due::on(injection, tally, &targets, store.clock)).collect();
        let instead = due.iter_mut().find_map(|due| {
            let Strike::Instead(strike) = due.injection.fault.strike else { return None };
            let mut handled = strike(&mut due.scene(store, request))?;
            if let (Err(error), Some(message)) = (&mut handled.reply, &due.injection.message) {
                error.message.clone_from(message);
            }
            Some(Struck { handled, faults: vec![due.count()], via: due.injection.via })
        });
        let mut struck = instead.unwrap_or_else(|| {
            let plan = store.plan(request);
            Struck::spared(Handled::ordinary(store, request, plan))
        });
        for due in &mut due {
            if let Strike::Afterwards(strike) = due.injection.fault.strike
                && strike(&mut due.scene(store, request), &mut struck.handled)
            {
                struck.faults.push(due.count());
            }
        }
        struck
    }
}

impl<'a> Due<'a> {
    fn on(
        injection: &'a Injection,
        tally: &'a mut Tally,
        targets: &'a [String],
        now: Duration,
    ) -> Option<Self> {
        let target = match &injection.target {
            Target::Value(pattern) => Some(targets.iter().find(|target| pattern.matches(target))?),
            Target::Any | Target::Dependency(_) => targets.first(),
        };
        let (still_lasting, is_due) = (now < tally.lasts_until, tally.admits(injection, now));
        is_due.then_some(Self { injection, tally, target: target.map(String::as_str), still_lasting })
    }

    fn scene<'s>(&'s mut self, store: &'s mut Store, request: &'s Request) -> Scene<'s> {
        let dependency =
            if let Target::Dependency(name) = &self.injection.target { Some(name.as_str()) } else { None };
        Scene {
            store,
            request,
            number: self.injection.number,
            target: self.target,
            dependency,
            with: self.injection.with.as_ref(),
            lasts_until: &mut self.tally.lasts_until,
        }
    }

    /// Counts a strike, and returns the fault's name for the journal.
    fn count(&mut self) -> String {
        self.tally.fired += usize::from(!self.still_lasting);
        self.injection.name.clone()
    }
}
