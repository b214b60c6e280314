//! A comparison as the HTML page shows it. `page/types.js` has the types.

use badday_record::text::listing;
use serde_json::{Value, json};

use super::Comparison;
use super::words::{change_in_words, overall_table, p_value};
use crate::document::{Block, Cell};

impl Comparison {
    pub(crate) fn for_page(&self) -> Value {
        let edited: Vec<_> = self.cases.iter().filter(|case| case.is_edited).map(|case| &case.name).collect();
        let edits = (!edited.is_empty()).then(|| {
            format!(
                "The case or its world was edited, so a change may not be the agent's: {}.",
                listing(edited)
            )
        });
        let unmoved = self.cases.iter().filter(|case| !case.has_moved());
        let shifts = self.moved().into_iter().chain(unmoved).map(|case| {
            json!({
                "name": case.name,
                "before": case.pair.before,
                "after": case.pair.after,
                "change": change_in_words(case),
                "p": p_value(case.evidence(), ""),
                "reading": case.reading(),
                "is_edited": case.is_edited,
            })
        });
        json!({
            "verdict": self.verdict,
            "headline": self.headline(),
            "conclusion": self.sentences(),
            "flags": edits.iter().chain(&self.flags).collect::<Vec<_>>(),
            "differences": table(self.conditions_table(usize::MAX)),
            "overall": table(self.overall.as_ref().and_then(overall_table)),
            "shifts": shifts.collect::<Value>(),
        })
    }
}

fn table(block: Option<Block>) -> Value {
    let Some(Block::Table { head, rows }) = block else { return Value::Null };
    let rows = rows.iter().map(|row| row.iter().map(Cell::text).collect::<Value>());
    json!({"head": head, "rows": rows.collect::<Value>()})
}
