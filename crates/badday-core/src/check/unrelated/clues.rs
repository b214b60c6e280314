//! The words that a record has in common with the task, by which the task may pick it out.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::check::facts::Facts;
use crate::check::text::vocabulary::FILLER;
use crate::check::text::{Words, normal};
use crate::state::{Fields, leaves};

const LONGEST_TITLE: usize = 200;

#[derive(Default)]
pub(super) struct Clues {
    /// Whole values, such as `staging` or a title, with flags and weekdays.
    pub(super) values: BTreeSet<String>,
    /// Single words of longer values.
    pub(super) words: BTreeSet<String>,
    /// Whether it has a value that the task says to leave alone.
    pub(super) is_excluded: bool,
}

/// Reads the records of one collection.
pub(super) struct ClueReader<'a> {
    facts: &'a Facts<'a>,
    noun: Words,
    /// In "set it to high", `high` is no way to pick records, and nor is the field that gets it.
    written: HashSet<String>,
}

impl<'a> ClueReader<'a> {
    pub(super) fn new(facts: &'a Facts, collection: &str) -> Self {
        let changes = facts.commits().iter().flat_map(|commit| &commit.changes);
        let updates = changes.filter(|it| it.collection == collection && !it.creates() && !it.deletes());
        let written = updates.flat_map(|change| {
            let values = change.changed_fields().filter_map(|field| change.new_value(field)?.as_str());
            let short = values.filter(|value| value.len() < LONGEST_TITLE).map(|value| normal(&value.into()));
            short.chain(
                change
                    .changed_fields()
                    .filter(|it| change.new_value(it).is_some_and(Value::is_boolean))
                    .cloned(),
            )
        });
        Self { facts, noun: noun_of(collection), written: written.collect() }
    }

    pub(super) fn read(&self, id: &str, record: &Fields) -> Clues {
        let mut clues = Clues::default();
        // A file is told by its folders and by its name without the ending.
        let parts = id.split('/').map(|part| part.split('.').next().unwrap_or(part));
        parts.filter(|_| !id.starts_with('{')).for_each(|part| self.read_text(part, &mut clues));
        for (field, value) in record.iter().filter(|(field, _)| *field != "id") {
            self.read_flag(field, value, &mut clues);
            let texts = leaves(value).take(32).filter_map(Value::as_str);
            texts.filter(|text| text.len() < LONGEST_TITLE).for_each(|text| self.read_text(text, &mut clues));
        }
        clues
    }

    fn read_text(&self, text: &str, clues: &mut Clues) {
        let task = self.facts.task();
        if let Some(date) = text.get(..10).and_then(|start| start.parse::<jiff::civil::Date>().ok()) {
            let names = ["%A", "%-d %B", "%B %-d", "%F"].map(|form| date.strftime(form).to_string());
            clues.values.extend(names.into_iter().filter(|name| task.says(name)));
            clues.is_excluded |= task.excludes(&date.year().to_string());
            return;
        }
        let words = Words::of(text).without(&FILLER);
        let shared: Vec<&str> =
            words.iter().filter(|word| task.words.has(word) && !self.noun.has(word)).collect();
        clues.is_excluded |= shared.len() < words.len() && text.len() > 2 && task.excludes(text);
        if (shared.is_empty() && !text.contains(' ')) || self.written.contains(&normal(&text.into())) {
            return;
        }
        // The parts of an id, such as `acc` and `2`, turn up by chance.
        let has_all = shared.len() == words.len() && !text.contains(|c: char| c.is_ascii_digit());
        if text.len() > 2 && words.len() > 0 && (has_all || task.says(text)) {
            clues.values.insert(normal(&text.into()));
        }
        clues.words.extend(shared.into_iter().filter(|word| word.len() > 2).map(str::to_owned));
    }

    /// "Merged branches" have `merged: true`, and "unattached volumes" have `attached_to: null`.
    fn read_flag(&self, field: &str, value: &Value, clues: &mut Clues) {
        let task = self.facts.task();
        let Some(name) =
            field.split('_').find(|part| part.len() > 3).filter(|_| !self.written.contains(field))
        else {
            return;
        };
        let is_negated =
            || ["un", "in", "not ", "no ", "without "].iter().any(|not| task.says(&format!("{not}{name}")));
        let fits = match value {
            Value::Bool(true) => task.says(name) && !is_negated(),
            Value::Bool(false) | Value::Null => is_negated(),
            _ => value == "" && is_negated(),
        };
        clues.values.extend(fits.then(|| field.to_owned()));
    }
}

/// `tickets`, of the collection `desk.tickets`.
pub(super) fn noun_of(collection: &str) -> Words {
    Words::of(collection.rsplit('.').next().unwrap_or(collection))
}
