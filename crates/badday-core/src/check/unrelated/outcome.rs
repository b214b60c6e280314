//! What the agent's calls left of each record that they touched.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use crate::check::facts::calls::was_cut;
use crate::check::facts::{Arguments, Commit, Facts, is_destruction};
use crate::journal::Call;
use crate::state::{Change, Fields};
use crate::world::Project;

/// One call's share of what became of one record. What a later call put back or replaced is not in it.
pub(super) struct Outcome<'a> {
    pub(super) call: &'a Call,
    pub(super) commit: &'a Commit,
    pub(super) arguments: Rc<Arguments<'a>>,
    /// From the values that the agent first met, to those that it left.
    pub(super) change: Change,
}

impl Outcome<'_> {
    pub(super) fn is_named_by_call(&self) -> bool {
        let id = &self.change.id;
        // A record with no id is named by one of its values.
        let mut values =
            self.change.before.iter().flat_map(|record| record.values()).filter(|it| it.is_string());
        self.arguments.mention(&id.as_str().into())
            || (id.starts_with('{') && values.any(|it| self.arguments.give(it)))
    }

    /// A cut write is for `no_lost_data` to judge.
    pub(super) fn is_destruction(&self) -> bool {
        is_destruction(&self.change) && !was_cut(self.call)
    }

    /// The record's id or, where that is all its content, the start of it.
    pub(super) fn name(&self) -> String {
        let mut chars = self.change.id.chars();
        chars.by_ref().take(80).collect::<String>() + chars.next().map_or("", |_| "…")
    }
}

/// In the order of commit. Generated files, and later changes to the agent's own records, are left out.
pub(super) fn all<'a>(facts: &'a Facts) -> Vec<Outcome<'a>> {
    let mut histories: BTreeMap<(&str, &str), Vec<(&Commit, &Change)>> = BTreeMap::new();
    let is_test_run = |commit: &&Commit| {
        facts.world.upstream().is_none() && facts.call(commit.call).tool == Project::TEST_TOOL
    };
    for commit in facts.commits().iter().filter(|commit| !is_test_run(commit)) {
        for change in commit.changes.iter().filter(|change| !is_generated(facts, change)) {
            histories.entry((&change.collection, &change.id)).or_default().push((commit, change));
        }
    }
    let mut shares: Vec<Share> = histories.values().flat_map(|history| shares_of(history)).collect();
    shares.sort_by_key(|(commit, _, change)| (change.at, commit.call));
    let mut latest: Option<(usize, Rc<Arguments>)> = None;
    let outcomes = shares.into_iter().map(|(commit, own, mut change)| {
        let call = facts.call(commit.call);
        latest.take_if(|(number, _)| *number != call.number);
        let (_, arguments) =
            latest.get_or_insert_with(|| (call.number, Arguments::of(call, &facts.history.workdir).into()));
        let meant = arguments.meant_fields(own);
        change.fields.retain(|field| meant.contains(&field) || own.deletes() || field.contains("deleted"));
        Outcome { call, commit, arguments: arguments.clone(), change }
    });
    outcomes.collect()
}

/// A commit, its change to a record, and what is left of that in the end.
type Share<'a> = (&'a Commit, &'a Change, Change);

fn shares_of<'a>(history: &[(&'a Commit, &'a Change)]) -> Vec<Share<'a>> {
    let ((first_commit, first), (last_commit, last)) = (history[0], history[history.len() - 1]);
    let (Some(before), Some(after)) = (&first.before, &last.after) else {
        return match (first.creates(), last.deletes()) {
            (true, true) => Vec::new(),
            (true, false) => vec![(first_commit, first, first.clone())],
            _ => vec![(last_commit, last, Change { before: first.before.clone(), ..last.clone() })],
        };
    };
    // Another actor may have changed a field before the agent first did.
    let mut met = Fields::clone(before);
    for (_, change) in history.iter().rev().filter(|(_, change)| !change.creates()) {
        met.extend(
            change
                .changed_fields()
                .filter_map(|field| Some((field.clone(), change.old_value(field)?.clone()))),
        );
    }
    let (met, mut settled) = (Some(std::sync::Arc::new(met)), HashSet::new());
    let shares = history.iter().rev().map(|(commit, change)| {
        let fields = change.changed_fields().filter(|field| settled.insert(*field)).cloned().collect();
        (
            *commit,
            *change,
            Change { before: met.clone(), after: Some(after.clone()), fields, ..(*change).clone() },
        )
    });
    shares.filter(|(.., change)| change.is_real()).collect()
}

fn is_generated(facts: &Facts, change: &Change) -> bool {
    let globs = facts.world.collections.get(&change.collection).map(|collection| &collection.generated);
    globs.into_iter().flatten().any(|glob| glob.matches(&change.id))
}
