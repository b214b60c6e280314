//! `report.html`: one file, which fetches nothing.
//!
//! The page opens on a small index. Trials lie beside it in compressed bundles, and one is unpacked when it is
//! looked at. So the page opens as quickly for many trials as for few.

mod bundles;
mod view;

use std::io::{self, Write};

use badday_files::terminal::clean;
use badday_record::Record;
use badday_record::text::{clean_lines, shell_words};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::overview;
use crate::wording::rate_in_words;

const STYLE: &str = include_str!("../../page/style.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("../../page/data.js"),
    include_str!("../../page/parts.js"),
    include_str!("../../page/grid.js"),
    include_str!("../../page/exploration.js"),
    include_str!("../../page/trial.js"),
    include_str!("../../page/panel.js"),
    include_str!("../../page/main.js"),
);

pub(crate) fn write_page(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    write!(
        out,
        include_str!("../../page/start.html"),
        title = overview::headline(record),
        script_digest = BASE64_STANDARD.encode(Sha256::digest(SCRIPT)),
        style_digest = BASE64_STANDARD.encode(Sha256::digest(STYLE)),
        style = STYLE,
    )?;
    let reasons = bundles::write(record, out)?;
    // No text can end the element, or open a comment in it.
    let index = index(record, &reasons).to_string().replace('<', "\\u003c");
    write!(out, include_str!("../../page/end.html"), index = index, script = SCRIPT)
}

/// `page/data.js` has its types.
fn index(record: &Record, reasons: &[String]) -> Value {
    let (run, summary) = (&record.manifest, record.summary());
    let cases = run.cases.iter().enumerate().map(|(index, case)| {
        let suites = run
            .suites
            .iter()
            .filter(|suite| suite.cases.contains(&index))
            .filter_map(|suite| suite.name.as_ref());
        json!({
            "name": case.name,
            "description": case.description,
            "file": case.file_name(),
            "world": run.worlds[case.world].name,
            "suites": suites.collect::<Vec<_>>(),
            "categories": case.categories,
            "verdict": case.verdict,
            "least_rate": record.results.cases[index].least_rate(),
            "turns": case.turns,
            "statistics": case.statistics,
            "rerun": run.rerun_words(index).map(|words| format!("badday {}", shell_words(&words))),
            "trials": [],
        })
    });
    let suites = run
        .suites
        .iter()
        .map(|suite| json!({"name": suite.name, "gate_results": suite.gate_results, "statistics": suite.statistics}));
    let conditions = overview::conditions(record).into_iter().map(|(name, value)| [clean(&name), value]);
    let mut index = json!({
        "headline": overview::headline(record),
        "totals": overview::totals(record),
        "k": overview::shown_k(record),
        "summary": summary,
        "suites": suites.collect::<Value>(),
        "conditions": conditions.collect::<Vec<_>>(),
        "cases": cases.collect::<Value>(),
        "reasons": reasons,
        "exploration": run.exploration,
        "finding_rates": run.exploration.iter().flat_map(|it| &it.findings).map(rate_in_words).collect::<Vec<_>>(),
    });
    clean_all(&mut index);
    index
}

fn clean_all(value: &mut Value) {
    match value {
        Value::String(text) => *text = clean_lines(text),
        Value::Array(items) => items.iter_mut().for_each(clean_all),
        Value::Object(fields) => fields.values_mut().for_each(clean_all),
        _ => {}
    }
}
