//! Changed records, line by line.

use std::time::Duration;

use badday_core::Change;
use badday_files::terminal::{brief, count};
use serde::Serialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::brief_value;
use super::calls::fields_summary;

/// How much of a diff a report shows.
#[derive(Clone, Copy)]
pub(crate) struct DiffLimits {
    pub records: usize,
    pub text_lines: usize,
    pub chars: usize,
    /// Whether each field of a new record gets a line.
    pub lists_fields: bool,
}

#[derive(Serialize)]
pub(crate) struct Line {
    pub mark: Mark,
    /// Whether it is about a field, and not a record.
    pub is_inner: bool,
    pub text: String,
    /// Follows the text, unmarked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Added,
    Removed,
    Changed,
    Plain,
    Omitted,
}

impl DiffLimits {
    pub(crate) fn lines(self, diff: &[Change]) -> Vec<Line> {
        let shown = diff.iter().take(self.records).flat_map(|change| self.record_lines(change));
        let omitted = more(diff.len(), self.records, "more record").map(|text| outer(Mark::Omitted, text));
        shown.chain(omitted).collect()
    }

    fn record_lines(self, change: &Change) -> Vec<Line> {
        let name = brief(&format!("{}/{}", change.collection, change.id), self.chars);
        match (&change.before, &change.after) {
            (_, None) => vec![outer(Mark::Removed, format!("- {name}"))],
            (None, Some(record)) => {
                let fields = change.fields.iter().filter_map(|field| Some((field, record.get(field)?)));
                let head = outer(Mark::Added, format!("+ {name}"));
                if !self.lists_fields {
                    return vec![Line {
                        rest: Some(fields_summary(fields.collect::<Vec<_>>().into_iter())),
                        ..head
                    }];
                }
                let line = |(field, value)| {
                    inner(Mark::Plain, brief_value(format_args!("{field}: {value}"), self.chars))
                };
                [head].into_iter().chain(fields.map(line).take(self.text_lines)).collect()
            }
            _ => {
                let fields = change.changed_fields().flat_map(|field| self.field_lines(change, field));
                [outer(Mark::Changed, format!("~ {name}"))].into_iter().chain(fields).collect()
            }
        }
    }

    fn field_lines(self, change: &Change, field: &str) -> Vec<Line> {
        let [old, new] =
            [change.old_value(field), change.new_value(field)].map(|value| value.unwrap_or(&Value::Null));
        let name = brief(field, self.chars);
        match old.as_str().zip(new.as_str()).filter(|(old, new)| old.contains('\n') || new.contains('\n')) {
            Some((old, new)) => {
                let head = inner(Mark::Plain, format!("{name}: {} → {} bytes", old.len(), new.len()));
                [head].into_iter().chain(self.text_lines(old, new)).collect()
            }
            None => {
                let [old, new] = [old, new].map(|value| brief_value(value, self.chars / 2));
                vec![inner(Mark::Plain, format!("{name}: {old} → {new}"))]
            }
        }
    }

    fn text_lines(self, old: &str, new: &str) -> Vec<Line> {
        let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old, new);
        let changed: Vec<_> = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal).collect();
        let shown = changed.iter().take(self.text_lines).map(|line| {
            let mark = if line.tag() == ChangeTag::Insert { Mark::Added } else { Mark::Removed };
            inner(
                mark,
                format!(
                    "{} {}",
                    line.tag(),
                    brief(line.value().replace('\t', "    ").trim_end(), self.chars)
                ),
            )
        });
        shown
            .chain(more(changed.len(), self.text_lines, "more line").map(|text| inner(Mark::Omitted, text)))
            .collect()
    }
}

fn outer(mark: Mark, text: String) -> Line {
    Line { mark, is_inner: false, text, rest: None }
}

fn inner(mark: Mark, text: String) -> Line {
    Line { is_inner: true, ..outer(mark, text) }
}

fn more(total: usize, shown: usize, noun: &str) -> Option<String> {
    (total > shown).then(|| format!("… {}", count(total - shown, noun)))
}
