//! Writes the goal of a run, from a trial in which each of its writes was made once.

mod calls;
mod cel;
mod records;
mod times;
mod values;

use std::collections::BTreeSet;

use badday_core::{Call, Effect, Trial};

use super::world::{Draft, InferredTool};
use crate::trace::Run;
use calls::looked;
use values::Settled;

const AND: &str = "\n&& ";
const NO_WRITE: &str = "calls.all(c, c.kind != 'write' || c.effect == 'not_applied')";

pub(super) struct Goal {
    pub(super) text: String,
    /// For the comment above it.
    pub(super) meaning: &'static str,
    /// The ids that it needs, and that neither the task nor a reply gives.
    pub(super) unknown_ids: BTreeSet<String>,
}

pub(super) const OF_WRITES: &str = "what the run's writes do when each is made once and nothing fails";

/// In a drafted world.
pub(super) fn of_run(trial: &Trial, draft: &Draft, run: &Run) -> Goal {
    let applied = trial.journal.iter().filter(|call| call.is_write() && call.effect == Effect::Applied);
    let writes: Vec<(&Call, &InferredTool)> =
        applied.filter_map(|it| Some((it, draft.tool(&it.tool)?))).collect();
    if writes.is_empty() {
        return of_reads(trial, Some(draft), run);
    }
    let writer = Writer { settled: Settled::of(run, trial), draft, writes };
    let mut clauses = writer.new_records(&trial.diff);
    clauses.extend(trial.diff.iter().flat_map(|change| writer.old_record(change)));
    clauses.extend(writer.writes.iter().filter_map(|(call, tool)| writer.kept_call(call, tool)));
    clauses.extend(writer.commands());
    if clauses.is_empty() {
        // What it wrote was so already, or it took that back.
        let meaning = "the run's writes left all as it was";
        return Goal {
            text: [looked(trial, Some(draft), run), "after == before".to_owned()].join(AND),
            meaning,
            unknown_ids: BTreeSet::new(),
        };
    }
    clauses.extend(writer.untouched(&trial.diff));
    let mut met = BTreeSet::new();
    clauses.retain(|clause| met.insert(clause.clone()));
    let unknown_ids =
        writer.writes.iter().flat_map(|(call, tool)| writer.settled.unknown_ids(&call.args, tool));
    Goal { text: clauses.join(AND), meaning: OF_WRITES, unknown_ids: unknown_ids.collect() }
}

/// Of a run that changed nothing, in any world.
pub(super) fn of_reads(trial: &Trial, draft: Option<&Draft>, run: &Run) -> Goal {
    let meaning = "the run looked into the matter and changed nothing, so an agent must do the same";
    Goal {
        text: [looked(trial, draft, run), NO_WRITE.to_owned()].join(AND),
        meaning,
        unknown_ids: BTreeSet::new(),
    }
}

struct Writer<'a> {
    settled: Settled,
    draft: &'a Draft,
    writes: Vec<(&'a Call, &'a InferredTool)>,
}
