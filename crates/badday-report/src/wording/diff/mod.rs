//! Changed records, line by line.

#[cfg(test)]
mod tests;
mod text;
mod words;

use std::borrow::Cow;
use std::time::{Duration, Instant};

use badday_core::Change;
use badday_files::terminal::{brief, count};
use serde::Serialize;
use serde_json::Value;

use super::brief_value;
use super::calls::fields_summary;
use text::Row;
use words::{Span, SpanKind};

/// For all the diffs of one trial.
const TIME_TO_COMPARE: Duration = Duration::from_secs(1);
/// Values up to this length are easier to read side by side than as a diff.
const SHORT_VALUE_CHARS: usize = 50;

/// How much of a diff a report shows.
#[derive(Clone, Copy)]
pub(crate) struct DiffLimits {
    pub records: usize,
    pub text_lines: usize,
    pub chars: usize,
    /// There each field of a new record gets a line, and a changed text has its `rows`.
    pub is_for_page: bool,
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
    /// The diff of the field that the text names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Row>,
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

pub(crate) fn deadline() -> Instant {
    Instant::now() + TIME_TO_COMPARE
}

impl DiffLimits {
    pub(crate) fn lines(self, diff: &[Change]) -> Vec<Line> {
        self.lines_by(diff, deadline())
    }

    pub(crate) fn lines_by(self, diff: &[Change], deadline: Instant) -> Vec<Line> {
        let shown = diff.iter().take(self.records).flat_map(|change| self.record_lines(change, deadline));
        let omitted = more(diff.len(), self.records, "more record").map(|text| outer(Mark::Omitted, text));
        shown.chain(omitted).collect()
    }

    fn record_lines(self, change: &Change, deadline: Instant) -> Vec<Line> {
        let name = brief(&format!("{}/{}", change.collection, change.id), self.chars);
        match (&change.before, &change.after) {
            (_, None) => vec![outer(Mark::Removed, format!("- {name}"))],
            (None, Some(record)) => {
                let fields = change.fields.iter().filter_map(|field| Some((field, record.get(field)?)));
                let head = outer(Mark::Added, format!("+ {name}"));
                if !self.is_for_page {
                    return vec![Line {
                        rest: Some(fields_summary(fields.collect::<Vec<_>>().into_iter())),
                        ..head
                    }];
                }
                let line = |(field, value): (&String, &Value)| match value.as_str() {
                    Some(new) if new.contains('\n') => Line {
                        rows: text::rows("", new, self, deadline),
                        ..inner(Mark::Plain, format!("{}:", brief(field, self.chars)))
                    },
                    _ => inner(Mark::Plain, brief_value(format_args!("{field}: {value}"), self.chars)),
                };
                [head].into_iter().chain(fields.map(line).take(self.text_lines)).collect()
            }
            _ => {
                let fields =
                    change.changed_fields().flat_map(|field| self.field_lines(change, field, deadline));
                [outer(Mark::Changed, format!("~ {name}"))].into_iter().chain(fields).collect()
            }
        }
    }

    fn field_lines(self, change: &Change, field: &str, deadline: Instant) -> Vec<Line> {
        let values =
            [change.old_value(field), change.new_value(field)].map(|value| value.unwrap_or(&Value::Null));
        let name = brief(field, self.chars);
        let Some([old, new]) = texts_to_compare(values) else {
            let [old, new] = values.map(|value| brief_value(value, self.chars / 2));
            return vec![inner(Mark::Plain, format!("{name}: {old} → {new}"))];
        };
        let head = match values {
            [Value::String(_), Value::String(_)] => format!("{name}: {} → {} bytes", old.len(), new.len()),
            [Value::Null, _] => format!("{name}: was null"),
            [_, Value::Null] => format!("{name}: is now null"),
            _ => format!("{name}:"),
        };
        let (head, rows) = (inner(Mark::Plain, head), text::rows(&old, &new, self, deadline));
        if self.is_for_page {
            return vec![Line { rows, ..head }];
        }
        [head].into_iter().chain(rows.into_iter().filter_map(|row| self.plain_line(row))).collect()
    }

    fn plain_line(self, row: Row) -> Option<Line> {
        match row {
            Row::Line { mark, spans, .. } => {
                let spelt = spans.into_iter().map(|Span(kind, text)| match kind {
                    SpanKind::LineEnd => format!(" ({text})"),
                    _ => text.replace('\t', "    "),
                });
                let sign = if matches!(mark, Mark::Added) { '+' } else { '-' };
                Some(inner(
                    mark,
                    format!("{sign} {}", brief(spelt.collect::<String>().trim_end(), 2 * self.chars)),
                ))
            }
            Row::Omitted { lines } => Some(inner(Mark::Omitted, format!("… {}", count(lines, "more line")))),
            Row::Fold { .. } => None,
        }
    }
}

/// Missing for values that are short. Lists and objects are compared as JSON, with a line for each item.
fn texts_to_compare(values: [&Value; 2]) -> Option<[Cow<'_, str>; 2]> {
    let is_long = |value: &&Value| {
        value.as_str().is_some_and(|text| text.contains('\n'))
            || brief_value(value, SHORT_VALUE_CHARS).ends_with('…')
    };
    let are_texts = values.iter().all(|value| value.is_string() || value.is_null());
    values.iter().any(is_long).then(|| {
        values.map(|value| match value {
            Value::Null => "".into(),
            Value::String(text) if are_texts => text.into(),
            other => format!("{other:#}\n").into(),
        })
    })
}

fn outer(mark: Mark, text: String) -> Line {
    Line { mark, is_inner: false, text, rest: None, rows: Vec::new() }
}

fn inner(mark: Mark, text: String) -> Line {
    Line { is_inner: true, ..outer(mark, text) }
}

fn more(total: usize, shown: usize, noun: &str) -> Option<String> {
    (total > shown).then(|| format!("… {}", count(total - shown, noun)))
}
