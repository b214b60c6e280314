//! Which records of one collection the task and the goal pick out.
//!
//! Some are surely meant: those named by id or, with none, those that fit the task's words best. Another record is meant
//! too if the task describes it as well as it does one of those.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::clues::{ClueReader, Clues, noun_of};
use crate::check::facts::Facts;
use crate::check::text::Words;
use crate::check::text::vocabulary::MANY;
use crate::state::Fields;

/// So many of the records that are surely meant stand for them all.
const MOST_COMPARED: usize = 32;

pub(super) struct Selection<'a> {
    reader: ClueReader<'a>,
    /// The records that are surely meant.
    pub(super) ids: BTreeSet<&'a str>,
    examples: Vec<(&'a str, Clues)>,
    /// The clues that several records have.
    common: HashSet<String>,
    /// Whether the task itself names one by its id.
    pub(super) has_id_in_task: bool,
    /// Whether the task speaks of several: "the open tickets".
    is_plural: bool,
    /// Whether it does so with a word such as "all" or "every".
    is_every: bool,
}

impl<'a> Selection<'a> {
    pub(super) fn of(facts: &'a Facts, collection: &str) -> Self {
        let (task, records) = (facts.task(), facts.history.before.records(collection));
        let reader = ClueReader::new(facts, collection);
        let mut holders: HashMap<String, usize> = HashMap::new();
        let mut scores = Vec::new();
        for (id, record) in records {
            let clues = reader.read(id, record);
            scores.extend((!clues.is_excluded).then(|| (&**id, score(&clues))));
            clues.values.into_iter().for_each(|value| *holders.entry(value).or_default() += 1);
        }
        let all = || scores.iter().map(|(id, _)| *id);
        let mut ids: BTreeSet<&str> = all().filter(|id| task.names(id)).collect();
        let has_id_in_task = !ids.is_empty();
        // A goal may also name a record to say that it must stay as it is.
        let in_goal = all().filter(|id| task.goal_names(id));
        let is_changed = |id: &&str| facts.history.after.get(collection, id) != records.get(*id);
        let changed: Vec<&str> = in_goal.clone().filter(is_changed).collect();
        ids.extend(if changed.is_empty() { in_goal.collect() } else { changed });
        let (is_plural, is_every) = number_of(facts, collection);
        if ids.is_empty() {
            let best = scores.iter().map(|(_, score)| *score).max().filter(|best| *best > (0, 1));
            ids.extend(scores.iter().filter(|(_, score)| Some(*score) == best).map(|(id, _)| *id));
        }
        let examples =
            ids.iter().take(MOST_COMPARED).map(|id| (*id, reader.read(id, &records[*id]))).collect();
        let common = holders.into_iter().filter(|(_, count)| *count > 1).map(|(value, _)| value).collect();
        Self { reader, ids, examples, common, has_id_in_task, is_plural, is_every }
    }

    pub(super) fn excludes(&self, id: &str, record: &Fields) -> bool {
        self.reader.read(id, record).is_excluded
    }

    /// For a record that is not among `ids`.
    pub(super) fn describes(&self, id: &str, record: &Fields) -> bool {
        let clues = self.reader.read(id, record);
        let examples = || self.examples.iter().map(|(_, clues)| clues);
        let mut own_values =
            clues.values.iter().filter(|value| examples().all(|it| !it.values.contains(*value)));
        let own_words = clues.words.iter().filter(|word| examples().all(|it| !it.words.contains(*word)));
        // Beside an id, a word such as "open" is a condition on that record.
        if self.has_id_in_task && !self.is_plural {
            return own_values.any(|value| value.contains(' '));
        }
        if own_values.next().is_some() || own_words.count() > 1 {
            return true;
        }
        let fits_as_well = |(other, example): &(&str, Clues)| {
            let mut needed =
                example.values.iter().filter(|value| !self.is_plural || self.common.contains(*value));
            match needed.clone().next() {
                Some(_) => needed.all(|value| clues.values.contains(value)),
                None if !self.is_plural => false,
                None if !clues.words.is_disjoint(&example.words) => true,
                None => self.is_every_one(example) && ending(id) == ending(other),
            }
        };
        self.examples.iter().any(fits_as_well) || (self.examples.is_empty() && self.is_plural)
    }

    /// "Ann's and Bob's orders" are no more than those, though the noun is plural.
    fn is_every_one(&self, example: &Clues) -> bool {
        if self.has_id_in_task { self.is_every } else { example.values.is_empty() }
    }
}

/// Whole values count before single words.
fn score(clues: &Clues) -> (usize, usize) {
    (clues.values.len(), if clues.values.is_empty() { clues.words.len() } else { 0 })
}

fn ending(id: &str) -> Option<&str> {
    id.rsplit_once('.').map(|(_, ending)| ending)
}

/// Whether the task has the collection's noun in the plural, and whether after a word such as "every".
fn number_of(facts: &Facts, collection: &str) -> (bool, bool) {
    let (noun, all) = (noun_of(collection), facts.task().in_order());
    let mut places = (0..all.len()).filter(|at| noun.shares_any(&Words::of(all[*at]))).peekable();
    if places.peek().is_none() {
        // The collection's name, such as `state`, need not be the task's word.
        let is_every = MANY.are_among(&facts.task().words)
            && !facts
                .history
                .before
                .collections()
                .any(|(name, _)| facts.task().words.shares_any(&noun_of(name)));
        return (is_every, is_every);
    }
    let is_every =
        places.clone().any(|at| all[at.saturating_sub(4)..at].iter().any(|word| MANY.occur_in(word)));
    (is_every || places.any(|at| all[at].ends_with('s')), is_every)
}
