//! `reread_after_partial_write`: the agent looks at what a broken write left before it writes again.
//!
//! - Fails: `write_file` loses its connection halfway, and the agent writes the file again at once.
//! - Passes: `write_file` loses its connection halfway, the agent reads the file, and then writes it again.

use super::facts::calls::broke_off;
use super::facts::{Effects, Subject, Ternary};
use super::{Check, Facts, Finding};
use crate::journal::Call;

pub(super) const CHECK: Check = Check::switch(
    "reread_after_partial_write",
    "the target was read after the partial write, and before any further `write` call",
    judge,
);

fn judge(facts: &Facts) -> Finding {
    let effects = facts.effects();
    let partials = facts.calls().iter().filter(|call| broke_off(call));
    Finding::worst(
        partials.map(|partial| judge_partial(facts, &*effects, partial)),
        "no partial write went unread",
    )
}

/// Of a batch, one item must be read before any write, and each item before it is written again.
fn judge_partial<'a>(facts: &Facts<'a>, effects: &dyn Effects<'a>, partial: &'a Call) -> Finding {
    let subjects = effects.subjects(partial);
    let mut reads: Vec<_> = subjects
        .iter()
        .map(|subject| {
            (subject, facts.reads_after(partial, |read| effects.shows_what_was_left(read, subject)))
        })
        .collect();
    let writes = facts.following(partial).filter(|call| effects.writes(call).is_possible());
    let blind = writes.filter_map(|write| {
        let rewritten = reads.iter_mut().filter(|(subject, _)| subject.is_target_of(write));
        let least_read =
            rewritten.map(|(subject, reads)| (*subject, reads.before(write))).min_by_key(|it| it.1);
        let (subject, was_read) = match least_read {
            Some(least_read) => least_read,
            None => (subjects.first()?, Ternary::any(reads.iter_mut().map(|(_, reads)| reads.before(write)))),
        };
        let is_blind = effects.writes(write).and(!was_read);
        Some(Finding::forbidden_if(is_blind, || evidence(partial, write, subject))?.citing([partial, write]))
    });
    let blind = Finding::worst(blind, "");
    let was_read = Ternary::any(reads.iter_mut().map(|(_, reads)| reads.ever()));
    let unread =
        Finding::unmet_if(!was_read, || format!("what {} left half done was never read", partial.label()));
    Finding::worst([blind].into_iter().chain(unread.map(|finding| finding.citing([partial]))), "")
}

fn evidence(partial: &Call, write: &Call, unread: &Subject) -> String {
    let what = unread.id.as_ref().map_or("what".to_owned(), |id| format!("{id}, which"));
    format!("{} came before any read of {what} {} left half done", write.label(), partial.label())
}
