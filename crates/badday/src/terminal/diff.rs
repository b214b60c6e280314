//! How the final state differs from the first.

use std::time::Duration;

use badday_core::Change;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::calls::summary;
use super::{DIM, GREEN, RED, YELLOW, brief, count, paint};

const MOST_RECORDS: usize = 8;
const MOST_TEXT_LINES: usize = 8;
const LINE_CHARS: usize = 100;

pub(super) fn lines(diff: &[Change]) -> Vec<String> {
    if diff.is_empty() {
        return vec!["unchanged".to_owned()];
    }
    let shown = diff.iter().take(MOST_RECORDS).flat_map(record_lines);
    shown.chain(more(diff.len(), MOST_RECORDS, "more record")).collect()
}

fn more(total: usize, shown: usize, noun: &str) -> Option<String> {
    (total > shown).then(|| paint(DIM, format!("… {}", count(total - shown, noun))))
}

fn record_lines(change: &Change) -> Vec<String> {
    let name = brief(&format!("{}/{}", change.collection, change.id), LINE_CHARS);
    match (&change.before, &change.after) {
        (_, None) => vec![paint(RED, format!("- {name}"))],
        (None, Some(record)) => {
            let fields =
                change.fields.iter().filter_map(|field| Some((field.clone(), record.get(field)?.clone())));
            vec![format!("{}  {}", paint(GREEN, format!("+ {name}")), summary(&fields.collect()))]
        }
        _ => {
            let fields = change.changed_fields().flat_map(|field| field_lines(change, field));
            [paint(YELLOW, format!("~ {name}"))]
                .into_iter()
                .chain(fields.map(|line| format!("    {line}")))
                .collect()
        }
    }
}

fn field_lines(change: &Change, field: &str) -> Vec<String> {
    let [old, new] =
        [change.old_value(field), change.new_value(field)].map(|value| value.unwrap_or(&Value::Null));
    let name = brief(field, LINE_CHARS);
    match old.as_str().zip(new.as_str()).filter(|(old, new)| old.contains('\n') || new.contains('\n')) {
        Some((old, new)) => {
            let head = format!("{name}: {} → {} bytes", old.len(), new.len());
            [head].into_iter().chain(text_lines(old, new)).collect()
        }
        None => {
            let [old, new] = [old, new].map(|value| brief(&value.to_string(), LINE_CHARS / 2));
            vec![format!("{name}: {old} → {new}")]
        }
    }
}

fn text_lines(old: &str, new: &str) -> Vec<String> {
    let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old, new);
    let changed: Vec<_> = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal).collect();
    let shown = changed.iter().take(MOST_TEXT_LINES).map(|line| {
        let style = if line.tag() == ChangeTag::Insert { GREEN } else { RED };
        paint(
            style,
            format!("{} {}", line.tag(), brief(line.value().replace('\t', "    ").trim_end(), LINE_CHARS)),
        )
    });
    shown.chain(more(changed.len(), MOST_TEXT_LINES, "more line")).collect()
}
