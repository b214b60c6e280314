//! Decides which of a case's faults are tried on a call to an upstream.

use std::sync::Arc;
use std::time::Duration;

use crate::case::Case;
use crate::fault::{Course, Crossing, Relayed, Target};
use crate::journal::Call;
use crate::mention;
use crate::session::Tally;
use crate::state::{leaves, plain};
use crate::world::Tool;

pub(super) struct Aim {
    case: Arc<Case>,
    /// One for each of the case's injections.
    tallies: Vec<Tally>,
}

/// The injections that concern one call, by index.
#[derive(Default)]
pub(super) struct Aimed {
    matched: Vec<usize>,
    pub(super) due: Vec<usize>,
    /// The one that takes the place of the ordinary handling.
    pub(super) course: Option<(usize, Course)>,
}

impl Aim {
    pub(super) fn new(case: Arc<Case>) -> Self {
        Self { tallies: vec![Tally::default(); case.injections.len()], case }
    }

    pub(super) fn at(&mut self, tool: &Tool, call: &Call, workdir: &str, now: Duration) -> Aimed {
        let mut aimed = Aimed::default();
        for (index, (injection, tally)) in self.case.injections.iter().zip(&mut self.tallies).enumerate() {
            if injection.tool != tool.name || !is_target(&injection.target, tool, call, workdir) {
                continue;
            }
            aimed.matched.push(index);
            let is_lasting = now < tally.lasts_until;
            if !tally.admits(injection, now) {
                continue;
            }
            aimed.due.push(index);
            if let (None, Relayed::Instead(relay)) = (&aimed.course, &injection.fault.relayed) {
                let lasts_until = &mut tally.lasts_until;
                let course = relay(&mut Crossing {
                    tool,
                    args: &call.args,
                    number: injection.number,
                    now,
                    lasts_until,
                });
                // Counted at once, so that a call which arrives meanwhile is not struck too.
                tally.fired += usize::from(course.is_some() && !is_lasting);
                aimed.course = course.map(|course| (index, course));
            }
        }
        aimed
    }

    /// The fault that had a call could not bite, and stays armed.
    pub(super) fn miss(&mut self, index: usize) {
        self.tallies[index].fired -= 1;
    }

    pub(super) fn hit(&mut self, index: usize) {
        self.tallies[index].fired += 1;
    }

    pub(super) fn has_strikes_left(&self, index: usize) -> bool {
        self.tallies[index].fired < self.case.injections[index].times
    }

    /// The call will come again with more input, and counts then.
    pub(super) fn forget(&mut self, aimed: &Aimed) {
        aimed.matched.iter().for_each(|index| self.tallies[*index].matched -= 1);
    }

    pub(super) fn fired(&self) -> Vec<usize> {
        self.tallies.iter().map(|tally| tally.fired).collect()
    }
}

/// Where a tool has no declared target, any argument will do.
fn is_target(target: &Target, tool: &Tool, call: &Call, workdir: &str) -> bool {
    let Target::Value(pattern) = target else { return true };
    let fits = |text: &str| pattern.matches(text) || pattern.matches(mention::relative(text, workdir));
    match tool.roles.target {
        Some(_) => call.targets.iter().any(|target| fits(target)),
        None => leaves(&call.args).any(|leaf| fits(&plain(leaf))),
    }
}
